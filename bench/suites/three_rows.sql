-- An incremental delivery of three rows into ten times :rows keys, and into a thousandth of that.
-- Waiting for the disk can hide the work done, so it is measured with synchronous_commit off too.
-- Both vaults are read into the system's cache first.  Before that, the large one is timed as its
-- first load left it, when many of its pages must come from the disk.
\if :first_round
CALL measure.start_afresh();
\endif

SELECT :rows * 10 AS large, :rows / 100 AS small \gset
\set delivery incremental
\set narrow true

\set feed small
\set keys :small
\ir ../lib/feed.sql

\set feed large
\set keys :large
\ir ../lib/feed.sql

-- DELETE, since TRUNCATE would have everyone plan again, and that would hide the difference.
CREATE PROCEDURE pg_temp.load_three_rows(feed text, keys int, synchronous boolean, remark text)
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM set_config('search_path', feed, false);
    PERFORM set_config('synchronous_commit', synchronous::text, false);
    FOR delivery IN 1 .. 25 LOOP
        DELETE FROM stage;
        INSERT INTO stage SELECT * FROM bench.next_delivery(keys, 3, false);
        CALL measure.race(format('three rows into %s keys%s', keys, remark),
                          ARRAY[['datavault', $_$CALL dv.load('customer')$_$],
                                ['plain.sql', 'CALL load_one_delivery()']], checkpoint => false);
    END LOOP;
END
$$;

\if :first_round
CHECKPOINT;
CALL pg_temp.load_three_rows('large', :large, true, ', uncached');
CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA public;
\endif
SELECT sum(public.pg_prewarm(oid, 'read'))
FROM pg_class WHERE relkind IN ('r', 'i') AND relnamespace::regnamespace::text ~ '^(small|large)';

CHECKPOINT;
SELECT format('CALL pg_temp.load_three_rows(%L, %s, %L, %L)', feed, keys, synchronous,
              CASE WHEN synchronous THEN '' ELSE ', async' END)
FROM generate_series(1, 4) AS turn, unnest(ARRAY[true, false]) AS synchronous,
     (VALUES ('small', :small), ('large', :large)) AS f (feed, keys)
ORDER BY turn, synchronous, feed
\gexec

\if :last_round
CALL bench.check_agreement('small_dv', 'small', after => bench.day(0));
CALL bench.check_agreement('large_dv', 'large', after => bench.day(0));
\endif

\set small_task 'three rows into ' :small ' keys'
\set large_task 'three rows into ' :large ' keys'
CALL measure.compare(:'large_task', 'datavault', :'small_task', at_most => 2);
CALL measure.compare(:'large_task', 'plain.sql');
CALL measure.compare(:'small_task', 'plain.sql');
CALL measure.compare(:'large_task' || ', uncached', 'datavault', :'small_task');
CALL measure.compare(:'large_task' || ', uncached', 'plain.sql');
CALL measure.compare(:'large_task' || ', async', 'datavault', :'small_task' || ', async');
CALL measure.compare(:'large_task' || ', async', 'plain.sql');
