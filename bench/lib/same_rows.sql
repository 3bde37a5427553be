-- Fails unless two queries give the same rows, and some.
CREATE PROCEDURE pg_temp.check_same_rows(ours text, theirs text)
LANGUAGE plpgsql
AS $$
DECLARE
    digest CONSTANT text := 'SELECT ARRAY[count(*), sum(hash_record_extended(r, 0))] FROM (%s) r';
    our_digest numeric[];
    their_digest numeric[];
BEGIN
    EXECUTE format(digest, ours) INTO our_digest;
    EXECUTE format(digest, theirs) INTO their_digest;
    IF our_digest <> their_digest OR our_digest[1] = 0 THEN
        RAISE '"%" and "%" differ (% and % rows)', ours, theirs, our_digest[1], their_digest[1];
    END IF;
END
$$;
