-- The readers of a satellite with five versions of each of half of :rows keys, against the usual
-- window-function views; and one key from each and from a dimension, there and at a tenth of the keys.
SET search_path = readers;
\ir ../lib/same_rows.sql

\if :first_round
CALL measure.start_afresh();
CREATE SCHEMA readers;
CREATE TABLE stage (LIKE bench.change);

CREATE PROCEDURE create_satellite(size text, keys int)
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM dv.create_satellite(
        size, dv.create_hub(format('hub_%s_customer', size), '{customer_id}'),
        dv.create_source(size || '_source', 'stage', '{customer_id}', 'cdc', 'changed_at', NULL, 'operation'));
    PERFORM dv.create_dimension(size || '_dimension', format('hub_%s_customer', size)::regclass,
                                ARRAY[size::regclass]);
    FOR tick IN 0 .. 4 LOOP
        TRUNCATE stage;
        INSERT INTO stage SELECT c.* FROM generate_series(1, keys) AS i, bench.change(i, tick, 'U') c;
        CALL dv.load((size || '_source')::regclass);
    END LOOP;
END
$$;
CALL create_satellite('large', :rows / 2);
CALL create_satellite('small', :rows / 20);

CREATE VIEW window_history AS
SELECT *, dv_load_ts AS dv_valid_from,
       lead(dv_load_ts, 1, '9999-12-31 00:00+00')
       OVER (PARTITION BY large_customer_hk ORDER BY dv_load_ts) AS dv_valid_to
FROM large WHERE dv_load_ts > '1900-01-01 00:00+00';

CREATE FUNCTION window_as_of(timestamptz) RETURNS SETOF large
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT large_customer_hk, dv_load_ts, dv_record_source, dv_load_id, dv_deleted, dv_hashdiff,
           name, address, nation_id, phone, balance, segment, comment
    FROM (SELECT *, row_number() OVER (PARTITION BY large_customer_hk ORDER BY dv_load_ts DESC) AS n
          FROM large WHERE dv_load_ts <= $1) v
    WHERE n = 1 AND NOT dv_deleted AND dv_load_ts > '1900-01-01 00:00+00';
END;
VACUUM ANALYZE;
\endif

-- An aggregate that needs every column, so that no time goes into sending rows.
CREATE PROCEDURE pg_temp.race_scans(task text, ours text, theirs text, more text = '')
LANGUAGE plpgsql
AS $$
DECLARE
    scan CONSTANT text := 'SELECT count(large_customer_hk) AS n, max(dv_load_ts) AS t, sum(balance) AS b,
                                  sum(nation_id + octet_length(name) + octet_length(address) + octet_length(phone)
                                      + octet_length(segment) + octet_length(comment)) AS l %s FROM %s';
BEGIN
    CALL measure.race(task, ARRAY[['datavault', format(scan, more, ours)],
                                  ['window function', format(scan, more, theirs)]], checkpoint => false);
    CALL pg_temp.check_same_rows(format(scan, more, ours), format(scan, more, theirs));
END
$$;
CALL pg_temp.race_scans('a scan of _current', 'large_current', $$window_as_of('infinity')$$);
CALL pg_temp.race_scans('a scan of _as_of', $$large_as_of('2020-01-01 00:02+00')$$,
                        $$window_as_of('2020-01-01 00:02+00')$$);
CALL pg_temp.race_scans('a scan of _history', 'large_history', 'window_history WHERE NOT dv_deleted',
                        ', sum(date_part(''epoch'', dv_valid_to)::bigint) AS e');

-- A thousand keys, one query each, found through the hub as a user would.
CREATE PROCEDURE pg_temp.look_up(size text, reader text)
LANGUAGE plpgsql
AS $$
BEGIN
    FOR i IN 1 .. 1000 LOOP
        EXECUTE format('SELECT * FROM hub_%1$s_customer JOIN %1$s%2$s USING (%1$s_customer_hk)
                        WHERE %1$s_customer_hk = dv.hash_key($1)', size, reader)
        USING 'C' || lpad(i::text, 9, '0');
    END LOOP;
END
$$;
SELECT format('CALL measure.race(%L, %L, checkpoint => false)', '1000 lookups in ' || name,
              ARRAY[['datavault', format('CALL pg_temp.look_up(%L, %L)', 'large', reader)],
                    ['a tenth of the keys', format('CALL pg_temp.look_up(%L, %L)', 'small', reader)]]),
       format('CALL measure.compare(%L, %L, at_most => 1.1)', '1000 lookups in ' || name, 'a tenth of the keys')
FROM (VALUES ('_current', '_current'), ('_history', '_history'), ('a virtual dimension of it', '_dimension'),
             ('_as_of', $$_as_of('2020-01-01 00:02+00')$$)) AS r (name, reader),
     generate_series(1, 3)
\gexec

CALL measure.compare('a scan of _current', 'window function', times_faster => 2);
CALL measure.compare('a scan of _as_of', 'window function');
CALL measure.compare('a scan of _history', 'window function');
