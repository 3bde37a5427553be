-- dv.change_cursor(), dv.changes_since() and the high-water mark.
\pset tuples_only on
\pset format unaligned
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA changes;
SET search_path = changes;

CREATE TABLE stage (id int, name text, city text);
CREATE TABLE events (id int, at date, n int, op text);
SELECT dv.create_source('crm', 'stage', '{id}');
SELECT dv.create_source('shop', 'events', '{id}', load_ts_column => 'at', sequence_column => 'n',
                        operation_column => 'op');
SELECT dv.create_hub('hub_customer', '{id}');
SELECT dv.create_hub('hub_city', '{city}');
SELECT dv.create_link('link_home', '{hub_customer, hub_city}');
SELECT dv.create_satellite('sat_name', 'hub_customer', 'crm', '{name}');
SELECT dv.create_effectivity_satellite('eff_home', 'link_home', 'crm', '{customer}');

-- A consumer of each table, which shows what is new to it.
CREATE TABLE consumer AS
SELECT t, dv.change_cursor(t) AS seen
FROM unnest('{crm, hub_customer, link_home, sat_name, eff_home}'::regclass[]) t;
CREATE VIEW label (dv_key, label) AS
SELECT dv.hash_key(i), i::text FROM generate_series(1, 500) i UNION ALL
SELECT dv.hash_key(i, c), i || c FROM generate_series(1, 9) i, unnest('{Rome, Oslo}'::text[]) c;
CREATE FUNCTION news() RETURNS SETOF text LANGUAGE sql AS $$
    WITH moved AS (UPDATE consumer SET seen = dv.change_cursor(t))
    SELECT t || ': ' || string_agg(coalesce(label, 'everything') || ' from ' || dv_changed_from::date,
                                   ', ' ORDER BY label)
    FROM consumer, dv.changes_since(t, seen) LEFT JOIN label USING (dv_key)
    GROUP BY t ORDER BY t::text
$$;

SELECT dv.high_water_mark('crm') IS NULL;
INSERT INTO stage VALUES (1, 'Ann', 'Rome'), (2, 'Bob', 'Rome');
CALL dv.load('crm', '2024-01-10');
SELECT news();
SELECT news();

-- Ann moves, which ends one relationship and begins another.  Bob goes.
UPDATE stage SET city = 'Oslo' WHERE id = 1;
DELETE FROM stage WHERE id = 2;
CALL dv.load('crm', '2024-01-20');
SELECT news();

-- An unchanged snapshot moves only the mark.
CALL dv.load('crm', '2024-01-30');
SELECT news();
SELECT dv.high_water_mark('crm'), dv.high_water_sequence('crm');

-- A late one dates Ann's keys back, and removes her first name row of the 10th.
CALL dv.load('crm', '2024-01-05');
SELECT news();
SELECT dv.high_water_mark('crm');

-- The mark counts rows that changed nothing, and no bad ones.
SELECT dv.alter_source('shop', on_error => 'quarantine');
INSERT INTO events VALUES (3, '2024-02-01', 70, 'I'), (3, '2024-02-02', 60, 'U'), (4, '2024-03-01', 99, '?');
CALL dv.load('shop');
SELECT dv.high_water_mark('shop'), dv.high_water_sequence('shop');

-- A backfill is a change, and is still seen after the source is unmapped and renamed.
SELECT dv.map('shop', 'hub_customer');
SELECT dv.unmap('shop', 'hub_customer');
ALTER TABLE shop RENAME TO web;
SELECT news();

-- A source that came and went between two runs took its trace along.
SELECT dv.create_source('brief', 'events', '{id}', 'incremental');
SELECT dv.map('brief', 'hub_customer');
SELECT dv.ingest('brief', '{"id": 5}') > 0;
SET client_min_messages = warning;
DROP TABLE brief CASCADE;
SELECT news();
SELECT news();

-- "until" bounds the answer; many keys take many rows of the trace.
SELECT dv.change_cursor('sat_name') AS first \gset
INSERT INTO stage SELECT i, 'x', 'Rome' FROM generate_series(101, 400) i;
CALL dv.load('crm', '2024-02-10');
SELECT dv.change_cursor('sat_name') AS second \gset
UPDATE stage SET name = 'y' WHERE id > 390;
CALL dv.load('crm', '2024-02-20');
SELECT count(*), min(label), max(label), max(dv_changed_from)
FROM dv.changes_since('sat_name', :'first', :'second') JOIN label USING (dv_key);
SELECT count(*), min(dv_changed_from) FROM dv.changes_since('sat_name', :'second');
SELECT count(*), max(dv_changed_from) FROM dv.changes_since('sat_name', :'first');

-- Everything: no cursor, one of other sources, and a table that is filled in bulk.
SELECT * FROM dv.changes_since('sat_name', NULL);
SELECT * FROM dv.changes_since('sat_name', dv.change_cursor('web'));
CREATE VIEW many AS SELECT generate_series(1, 10000) AS id;
SELECT dv.create_source('bulk', 'many', '{id}');
SELECT dv.change_cursor('bulk') AS empty \gset
CALL dv.load('bulk');
SELECT * FROM dv.changes_since('bulk', :'empty');

-- Refusals.
SELECT dv.change_cursor('stage');
SELECT dv.changes_since('crm', '[1]');
SELECT dv.changes_since('crm', '{"1": "x"}');
SELECT dv.changes_since('crm', '{}', (SELECT jsonb_object_agg(key, 1e15) FROM jsonb_each(:'first')));
SELECT dv.high_water_mark('hub_city');
CALL dv.refresh('hub_city');

-- SELECT on the table is all it takes; under a policy, no keys are shown.
CREATE ROLE regress_dv_consumer;
GRANT USAGE ON SCHEMA changes TO regress_dv_consumer;
GRANT SELECT ON sat_name, eff_home TO regress_dv_consumer;
ALTER TABLE eff_home ENABLE ROW LEVEL SECURITY;
SET ROLE regress_dv_consumer;
SELECT count(*) FROM dv.changes_since('sat_name', :'second');
SELECT * FROM dv.changes_since('eff_home', :'second');
SELECT dv.change_cursor('crm');
SELECT dv.high_water_mark('crm');
RESET ROLE;

DROP SCHEMA changes CASCADE;
DROP ROLE regress_dv_consumer;
SELECT count(*) FROM dv.catalog_feed f WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = f.relation);
