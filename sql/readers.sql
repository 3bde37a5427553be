-- The _current and _history views and the _as_of function, and how they are planned.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA readers;
SET search_path = readers;

CREATE TABLE stage (id int, colour text);
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');

-- All three hide the ghost.
SELECT (SELECT count(*) FROM sat) AS stored, (SELECT count(*) FROM sat_current) AS current,
    (SELECT count(*) FROM sat_history) AS history,
    (SELECT count(*) FROM sat_as_of('2024-01-01')) AS as_of;

-- 1 is red, blue, gone, and blue again.  2 goes for good.  3 never changes.
INSERT INTO stage VALUES (1, 'red'), (2, 'green'), (3, 'grey');
CALL dv.load('psa', '2024-01-01');
UPDATE stage SET colour = 'blue' WHERE id = 1;
CALL dv.load('psa', '2024-02-01');
DELETE FROM stage WHERE id < 3;
CALL dv.load('psa', '2024-03-01');
INSERT INTO stage VALUES (1, 'blue');
CALL dv.load('psa', '2024-04-01');

SELECT id, colour FROM sat_current JOIN hub USING (hub_hk) ORDER BY 1;
SELECT id, colour, dv_valid_from, dv_valid_to, dv_is_current
FROM sat_history JOIN hub USING (hub_hk) ORDER BY 1, 3;

-- A change counts from its very instant.
SELECT at,
    (SELECT string_agg(id || ' ' || colour, ', ' ORDER BY id)
     FROM sat_as_of(at) JOIN hub USING (hub_hk)) AS satellite,
    (SELECT string_agg(id || ' ' || colour, ', ' ORDER BY id) FROM psa_as_of(at)) AS psa
FROM unnest('{-infinity, 2024-01-01, 2024-01-31 23:59:59.999999, 2024-02-01, 2024-03-01,
              2024-04-01, infinity, NULL}'::timestamptz[]) AS at;

-- The ends of time are the same instants in every time zone.
SET timezone = 'Asia/Tokyo';
SELECT dv.create_satellite('sat_tokyo', 'hub', 'psa');
SET timezone = 'UTC';
SELECT (SELECT min(dv_load_ts) FROM sat_tokyo), (SELECT max(dv_valid_to) FROM sat_tokyo_history);

-- How a query reads each table, on enough rows for an index to pay.
CREATE FUNCTION scans(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN QUERY
        SELECT DISTINCT concat_ws(' of ',
            CASE WHEN node ?| '{Index Cond, Recheck Cond}' THEN 'probe' ELSE node ->> 'Node Type' END,
            coalesce(node ->> 'Relation Name', node ->> 'Function Name'))
        FROM jsonb_path_query(plan, 'strict $.**') AS node
        WHERE node ?| '{Relation Name, Function Name}' ORDER BY 1;
END $$;
INSERT INTO stage SELECT g, 'white' FROM generate_series(4, 5000) g;
CALL dv.load('psa', '2024-05-01');
UPDATE stage SET colour = 'black';
CALL dv.load('psa', '2024-06-01');
ANALYZE hub, sat;

-- One key takes index probes only.  There is no Function Scan: _as_of is inlined.
SELECT reader, scans(format('SELECT * FROM %s WHERE hub_hk = dv.hash_key(7)', reader))
FROM unnest('{sat_current, sat_history, sat_as_of(now())}'::text[]) AS reader;

-- So does a key that comes through a join.
CREATE TABLE wanted AS SELECT dv.hash_key(7) AS hub_hk;
ANALYZE wanted;
SELECT reader, scans(format('SELECT * FROM wanted JOIN %s USING (hub_hk)', reader))
FROM unnest('{sat_current, sat_history, sat_as_of(now())}'::text[]) AS reader;

SET client_min_messages = warning;
DROP SCHEMA readers CASCADE;
