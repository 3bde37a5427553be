-- A late delivery takes its place in the timeline.
\pset null (null)
CREATE SCHEMA late;
SET search_path = late;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id text, v text);
SELECT dv.create_source('item', 'stage', '{id}');
SELECT dv.create_hub('hub_item', '{id}');
SELECT dv.create_satellite('sat_item', 'hub_item', 'item');

-- Each key is named for its values in four snapshots; a dash means that it is absent.
CREATE TABLE plan AS
SELECT id, date '2024-01-01' + day - 1 AS day, substr(id, day, 1) AS v
FROM unnest('{AAAA,ABAA,ABBB,A-AA,-A--,-AAA,AB--,A-BB,--AA,BAAA}'::text[]) id, generate_series(1, 4) day;
CREATE PROCEDURE deliver(VARIADIC days int[]) LANGUAGE plpgsql AS $$
DECLARE
    n int;
BEGIN
    FOREACH n IN ARRAY days LOOP
        DELETE FROM stage;
        INSERT INTO stage SELECT id, v FROM plan WHERE extract(day FROM day) = n AND v <> '-';
        CALL dv.load('item', make_date(2024, 1, n));
    END LOOP;
END $$;
CREATE VIEW stored AS
SELECT id, to_char(h.dv_load_ts, 'FMDD') AS in_hub_since,
       string_agg(coalesce(v, 'gone') || to_char(s.dv_load_ts, ' FMDD'), ', ' ORDER BY s.dv_load_ts) AS rows
FROM hub_item h JOIN sat_item s USING (item_hk) WHERE id IS NOT NULL GROUP BY 1, 2 ORDER BY id COLLATE "C";

-- The second snapshot comes last.  What is stored spells each key's name.
BEGIN;
CALL deliver(1, 3, 4, 2);
TABLE stored;
ROLLBACK;

-- All 24 orders, each followed by a repeat, store the same.
CREATE FUNCTION outcome(days int[], OUT result text) LANGUAGE plpgsql AS $$
BEGIN
    CALL deliver(VARIADIC days);
    SELECT (SELECT array_agg(s)::text FROM stored s)
           || array_agg((id, v, dv_load_ts, dv_deleted) ORDER BY id, dv_load_ts)::text INTO result FROM item;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;
SELECT count(*) AS orders, count(DISTINCT outcome(ARRAY[a, b, c, d, b])) AS outcomes
FROM generate_series(1, 4) a, generate_series(1, 4) b, generate_series(1, 4) c, generate_series(1, 4) d
WHERE ARRAY[a, b, c, d] @> '{1,2,3,4}';

-- Refusals go by the state just before the delivery's time.
CALL deliver(3, 4);
TRUNCATE stage;
CALL dv.load('item', '2024-01-03 12:00');
-- Nothing was live on the 2nd, so this is no delivery, and the real one may follow.
CALL dv.load('item', '2024-01-02');
CALL deliver(2);
-- A second, different snapshot for that time is refused even by force.
UPDATE stage SET v = 'C' WHERE id = 'AAAA';
CALL dv.load('item', '2024-01-02', force => true);

-- 1,000 keys were live on the 1st, so a late snapshot with 499 is refused, though few are live now.
CREATE TABLE stage_many AS SELECT generate_series(1, 1000) AS id;
SELECT dv.create_source('many', 'stage_many', '{id}');
CALL dv.load('many', '2024-01-01');
DELETE FROM stage_many WHERE id > 499;
CALL dv.load('many', '2024-01-03', force => true);
CALL dv.load('many', '2024-01-02');
INSERT INTO stage_many VALUES (500);
CALL dv.load('many', '2024-01-02');
SELECT day, (SELECT count(*) FROM many_as_of(make_date(2024, 1, day))) AS live FROM generate_series(1, 3) day;

-- Hub and link rows move back to the earliest delivery; at one time, the least record source counts.
CREATE TABLE stage_sale (id text, shop text);
SELECT dv.create_hub('hub_shop', '{shop}');
SELECT dv.create_link('link_sale', '{hub_item,hub_shop}');
SELECT dv.map(dv.create_source(name, 'stage_sale', '{id}', 'incremental', record_source => record_source), 'link_sale')
FROM (VALUES ('crm', 'crm'), ('web', 'web'), ('pos', 'POS')) AS v (name, record_source);
CREATE VIEW origin AS
SELECT h.dv_load_ts::date AS hub_since, h.dv_record_source AS hub_source,
       l.dv_load_ts::date AS link_since, l.dv_record_source AS link_source
FROM link_sale l JOIN hub_shop h USING (shop_hk) WHERE shop = 'S';
INSERT INTO stage_sale VALUES ('X', 'S');
CALL dv.load('crm', '2024-01-05');
CALL dv.load('web', '2024-01-03');
TABLE origin;
CALL dv.load('pos', '2024-01-03');
CALL dv.load('crm', '2024-01-03');
TABLE origin;

SET client_min_messages = warning;
DROP SCHEMA late CASCADE;
