-- Marts that grow, and sources that change under them.  The marts are another role's.
\pset footer off
\pset null (null)
\set SHOW_CONTEXT never
SET datestyle = ISO;
SET timezone = UTC;
CREATE ROLE regress_dv_loader;
CREATE ROLE regress_dv_builder;
CREATE ROLE regress_dv_viewer;
CREATE SCHEMA raw AUTHORIZATION regress_dv_loader;
CREATE SCHEMA live AUTHORIZATION regress_dv_builder;
CREATE SCHEMA stored AUTHORIZATION regress_dv_builder;
GRANT USAGE ON SCHEMA raw TO regress_dv_builder;
GRANT USAGE ON SCHEMA live, stored TO regress_dv_viewer;
SET search_path = raw;

SET ROLE regress_dv_loader;
CREATE TABLE stage (id text, label varchar, size int, weight int, zip int, day date);
SELECT dv.create_source('item', 'stage', '{id}'), dv.create_hub('hub_item', '{id}') \gset
SELECT dv.create_satellite('sat_item', 'hub_item', 'item') \gset
INSERT INTO stage VALUES ('a', 'one', 1, 10, 1000, '2024-01-01');
CALL dv.load('item', '2024-01-01');
GRANT SELECT ON hub_item TO regress_dv_builder;

-- Building takes SELECT on every input, and no more.
SET ROLE regress_dv_builder;
SELECT dv.create_dimension('live.dim_item', 'hub_item', '{sat_item}');
SET ROLE regress_dv_loader;
GRANT SELECT ON sat_item TO regress_dv_builder;
SET ROLE regress_dv_builder;
DO $$
DECLARE
    s text;
BEGIN
    FOREACH s IN ARRAY '{live., stored.}'::text[] LOOP
        PERFORM dv.create_dimension(s || 'dim_item', 'hub_item', '{sat_item}', complete => true,
                                    materialized => s = 'stored.', columns => '{label, size, zip}');
        PERFORM dv.create_fact(s || 'stock', 'hub_item', '{sat_item}', '{size}', '{}', 'day', s = 'stored.');
        PERFORM dv.add_dimension(s || 'stock', s || 'dim_item');
        PERFORM dv.create_wide_view(s || 'wide', s || 'stock');
        PERFORM dv.create_aggregate(s || 'total', s || 'stock', '{item_size}', materialized => s = 'stored.');
    END LOOP;
END $$;
CREATE VIEW live.report AS SELECT id, label, zip FROM live.dim_item;
CREATE VIEW stored.report AS SELECT id, label, zip FROM stored.dim_item;
COMMENT ON COLUMN live.dim_item.size IS 'My own words.';
GRANT SELECT ON live.dim_item, stored.dim_item, live.stock, stored.stock, live.wide, live.report
    TO regress_dv_viewer;
RESET ROLE;
CREATE VIEW public.shapes AS
SELECT attrelid::regclass AS mart, string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum) AS columns
FROM pg_attribute JOIN dv.marts ON mart = attrelid
WHERE attnum > 0 AND atttypid <> 'uuid'::regtype AND attname !~ '^dv_' GROUP BY 1 ORDER BY attrelid::regclass::text;
CREATE VIEW public.both_reports AS
SELECT 'live' AS mart, * FROM live.report WHERE id IS NOT NULL
UNION ALL SELECT 'stored', * FROM stored.report WHERE id IS NOT NULL ORDER BY 1, 2, 3, 4;

-- A role with SELECT on a mart reads it, and its _as_of, and nothing behind it.
SET ROLE regress_dv_viewer;
SELECT size, item_label FROM live.wide;
SELECT l.size, s.size FROM live.stock_as_of('2024-01-01') l, stored.stock_as_of('2024-01-01') s;
SELECT FROM raw.sat_item;
SELECT dv.add_measures('live.stock', '{weight}');
CALL dv.refresh('stored.stock');
RESET ROLE;
REVOKE SELECT ON live.stock FROM regress_dv_viewer;
ALTER TABLE stored.stock ENABLE ROW LEVEL SECURITY;
SET ROLE regress_dv_viewer;
SELECT * FROM live.stock_as_of('2024-01-01');
SELECT * FROM stored.stock_as_of('2024-01-01');
RESET ROLE;
GRANT SELECT ON live.stock TO regress_dv_viewer;
ALTER TABLE stored.stock DISABLE ROW LEVEL SECURITY;

-- A materialized star has one owner.
SELECT dv.create_aggregate('stored.mine', 'stored.stock', '{}', materialized => true);

-- A column is added, and one renamed: no mart changes.
SET ROLE regress_dv_loader;
ALTER TABLE stage ADD colour text;
ALTER TABLE stage RENAME label TO title;
SELECT dv.rename_column('item', 'label', 'title');
UPDATE stage SET title = 'two', colour = 'red';
CALL dv.load('item', '2024-01-02');
RESET ROLE;
CALL dv.refresh('stored.stock');
TABLE public.both_reports;
TABLE public.shapes;

-- Widened.  A varchar holds any text.  An integer must grow, in every mart that shows it.
-- Their owner's loss of the vault's schema holds up nothing.
SET ROLE regress_dv_loader;
REVOKE USAGE ON SCHEMA raw FROM regress_dv_builder;
ALTER TABLE stage ALTER title TYPE text, ALTER size TYPE bigint;
INSERT INTO stage VALUES ('b', 'big', 5000000000, 20, 2000, '2024-01-03');
CALL dv.load('item', '2024-01-03');
GRANT USAGE ON SCHEMA raw TO regress_dv_builder;
RESET ROLE;
CALL dv.refresh('stored.stock');
TABLE public.shapes;
SELECT l.item_size, l.size, s.size FROM live.total l FULL JOIN stored.total s USING (dv_key) ORDER BY 1;

-- Only a user's view of the very column stands in the way.
SET ROLE regress_dv_loader;
ALTER TABLE stage ALTER zip TYPE bigint;
CALL dv.load('item', '2024-01-04');

-- Retyped: new values show where they fit the mart's type.
ALTER TABLE stage ALTER zip TYPE text;
SELECT dv.retype_column('item', 'zip');
UPDATE stage SET zip = CASE id WHEN 'a' THEN '1001' ELSE 'SW1A' END;
CALL dv.load('item', '2024-01-04');
RESET ROLE;
CALL dv.refresh('stored.stock');
TABLE public.both_reports;

-- The owner asks for more.  Grants, comments and users' views stay.
SET ROLE regress_dv_builder;
SELECT count(dv.add_attributes(s || 'dim_item', '{sat_item}', '{zip, colour}', names => '{postcode, colour}')),
       count(dv.add_measures(s || 'stock', '{weight}')),
       count(dv.add_dimension(s || 'stock', s || 'dim_item', 'again'))
FROM unnest('{live., stored.}'::text[]) s;
SELECT dv.extend_wide_view('live.wide');
SET ROLE regress_dv_viewer;
SELECT id, l.zip, l.postcode, s.postcode, s.colour FROM live.dim_item l JOIN stored.dim_item s USING (id, item_key)
WHERE l.dv_is_current ORDER BY id;
SELECT l.size, l.weight, s.weight, s.again_key = s.item_key AS same
FROM live.stock_as_of('2024-01-04') l JOIN stored.stock_as_of('2024-01-04') s USING (item_hk) ORDER BY 1;
SELECT item_id, weight, again_label FROM live.wide ORDER BY 1;
SELECT count(*), col_description('live.dim_item'::regclass, 5) FROM live.report;

-- Any names will do, under any search_path.
RESET ROLE;
CREATE SCHEMA "Odd ""s""";
SET search_path = "Odd ""s""";
CREATE TABLE "st age" ("K.ey" text, "select" json, "{x}" numeric, "dv_row" date, "c1" text, "%I" text);
INSERT INTO "st age" VALUES ('k', '{"a": 1}', 1.5, '2024-01-01', 'c', 'p');
SELECT dv.create_source('"So urce"', '"st age"', '{K.ey}'), dv.create_hub('"hub_H b"', '{K.ey}') \gset
SELECT dv.create_satellite('"S at"', '"hub_H b"', '"So urce"') \gset
SELECT dv.create_dimension('"dim_D im"', '"hub_H b"', '{"\"S at\""}', materialized => true, complete => true),
       dv.create_fact('"F act"', '"hub_H b"', '{"\"S at\""}', '{"{x}"}', '{select}', 'dv_row', true);
SELECT dv.add_dimension('"F act"', '"dim_D im"', 'R"ole') \gset
SELECT dv.create_wide_view('"W ide"', '"F act"'),
       dv.create_aggregate('"A gg"', '"F act"', '{"R\"ole_%I"}', materialized => true);
SET search_path = '';
CALL dv.load('"Odd ""s"""."So urce"', '2024-01-01');
CALL dv.refresh('"Odd ""s"""."F act"');
SELECT "select", "{x}", "R""ole_K.ey", "R""ole_c1" FROM "Odd ""s"""."W ide";
SELECT "R""ole_%I", "{x}" FROM "Odd ""s"""."A gg";

SET client_min_messages = warning;
DROP SCHEMA raw, live, stored, "Odd ""s""" CASCADE;
DROP VIEW public.shapes;
DROP ROLE regress_dv_loader, regress_dv_builder, regress_dv_viewer;
