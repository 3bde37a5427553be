-- An object made after the loads equals one that was there from the start.
\pset null (null)
CREATE SCHEMA backfill;
SET search_path = backfill;
SET timezone = 'UTC';
SET datestyle = 'ISO';

-- Each kind of source: 60 orders over 12 days, with gaps, moves, missing keys and disagreements.
CREATE TABLE feed AS
SELECT id, 'C' || nullif((id + day / 5) % 17, 0) AS customer,
       'S' || ((id + day / 5) % 17 + day / 4 + ((id + day) % 11 = 0)::int) % 3 AS state,
       'R' || id % 2 AS origin, date '2024-01-01' + day AS ts
FROM generate_series(1, 60) id, generate_series(0, 11) day WHERE (id * 7 + day * day) % 5 <> 0;
CREATE TABLE stage (LIKE feed);
CREATE VIEW stage_cdc AS
SELECT *, id % 3 AS seq, CASE WHEN (id + extract(day FROM ts)) % 4 = 0 THEN 'D' ELSE 'U' END AS op FROM stage;
SELECT dv.create_source('snap', 'stage', '{id}', 'snapshot', 'ts', on_error => 'quarantine', record_source_column => 'origin');
SELECT dv.create_source('incr', 'stage', '{id}', 'incremental', 'ts', on_error => 'quarantine', record_source_column => 'origin');
SELECT dv.create_source('cdc', 'stage_cdc', '{id}', 'cdc', 'ts', 'seq', 'op', on_error => 'quarantine');

-- Every kind of object, in a schema of its own.
CREATE PROCEDURE build(schema text) LANGUAGE plpgsql AS $$
DECLARE
    orders regclass := dv.create_hub(schema || '.hub_order', '{id}');
    customers regclass := dv.create_hub(schema || '.hub_customer', '{customer}');
    link regclass := dv.create_link(schema || '.link_sale', ARRAY[orders, customers]);
    source text;
    name text;
BEGIN
    FOREACH source IN ARRAY '{snap,incr,cdc}'::text[] LOOP
        name := schema || '.' || source;
        PERFORM dv.map(source, link);
        PERFORM dv.create_satellite(name || '_order', orders, source);
        PERFORM dv.create_satellite(name || '_customer', customers, source, '{state}');
        PERFORM dv.create_satellite(name || '_sale', link, source);
        PERFORM dv.create_satellite(name || '_set', customers, source, '{state}', multi_active => true);
        PERFORM dv.create_satellite(name || '_first', orders, source, immutable => true);
        PERFORM dv.create_effectivity_satellite(name || '_held', link, source);
        PERFORM dv.create_effectivity_satellite(name || '_driven', link, source, '{order}');
        PERFORM dv.create_tracking_satellite(name || '_status', customers, source);
        PERFORM dv.create_tracking_satellite(name || '_seen', customers, source, 'record');
        PERFORM dv.create_reference(name || '_ref', source, '{customer}', '{state}');
    END LOOP;
END $$;
CREATE PROCEDURE deliver(VARIADIC days int[]) LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM stage;
    INSERT INTO stage SELECT * FROM feed WHERE extract(day FROM ts) = ANY (days);
    CALL dv.load('snap');
    CALL dv.load('incr');
    CALL dv.load('cdc');
END $$;
CREATE SCHEMA backfill_first;
CREATE SCHEMA backfill_midway;
CREATE SCHEMA backfill_last;

SET client_min_messages = error;
CALL build('backfill_first');
CALL deliver(3);
CALL deliver(4, 9);
CALL deliver(1, 12);
CALL build('backfill_midway');
CALL deliver(7);
CALL deliver(2, 3, 10);
CALL deliver(11, 5, 8);
CALL deliver(6);
CALL build('backfill_last');
RESET client_min_messages;

-- All tables and views agree in every column but dv_load_id, and none is empty.
CREATE FUNCTION content(schema text, name text, OUT result jsonb) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT jsonb_agg(j ORDER BY j)
                      FROM (SELECT to_jsonb(t) - 'dv_load_id' FROM %I.%I t) AS rows (j)$q$, schema, name) INTO result;
END $$;
SELECT count(*) AS relations,
       array_agg(relname) FILTER (WHERE (content('backfill_first', relname) = content('backfill_midway', relname) AND
                                         content('backfill_first', relname) = content('backfill_last', relname))
                                        IS NOT TRUE) AS differing
FROM pg_class WHERE relnamespace = 'backfill_first'::regnamespace AND relkind IN ('r', 'v') AND relname !~ '_dv_';

-- In small: a key that is long gone is in the new hub, since its first delivery.
CREATE TABLE stage_small (id int, city text, zone text);
SELECT dv.create_source('small', 'stage_small', '{id}');
INSERT INTO stage_small VALUES (1, 'Oslo', 'north'), (2, 'Rome', 'south'); CALL dv.load('small', '2024-01-01');
UPDATE stage_small SET city = 'Oslo' WHERE id = 2; CALL dv.load('small', '2024-01-02');
UPDATE stage_small SET zone = 'west'; CALL dv.load('small', '2024-01-03');
DROP TABLE stage_small;
SELECT dv.create_hub('hub_city', '{city}');
SELECT dv.map('small', 'hub_city');
SELECT city, dv_load_ts::date FROM hub_city WHERE city IS NOT NULL ORDER BY 1;

-- Oslo's rows disagreed on the 2nd.  That is quarantined, though the source says 'fail'.
SELECT dv.create_satellite('sat_city', 'hub_city', 'small', '{zone}');
SELECT city, zone, dv_valid_from::date, dv_valid_to::date FROM sat_city_history JOIN hub_city USING (city_hk) ORDER BY 1, 3;
SELECT reason, row_data FROM dv.errors WHERE source = 'small'::regclass ORDER BY row_data->'id';

SET client_min_messages = warning;
DROP SCHEMA backfill, backfill_first, backfill_midway, backfill_last CASCADE;
