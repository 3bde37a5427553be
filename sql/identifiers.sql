-- Any legal name works, under any search_path.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA identifiers;
SET search_path = identifiers;

CREATE SCHEMA "My ""Vault"" %s {table}";
SET search_path = "My ""Vault"" %s {table}";

CREATE TABLE "it's a stage" ("order" int, "Größe €" text, "100% {key}" text, "a""b\c" text,
    "NULL" text, "$1; --" text, v text, later text, stage text, item text, is_deleted boolean);
SELECT dv.create_source('"select"', '"it''s a stage"', '{order}'),
    dv.create_hub('"hub_Über all"', '{order}'),
    dv.create_hub('"hub_{0}.%I"', ARRAY['100% {key}']);
SELECT dv.create_link('"link_from"', ARRAY['"hub_Über all"', '"hub_{0}.%I"']::regclass[],
    dependent_keys => '{"NULL"}');
SELECT dv.create_satellite('"Sat {payload} $$"', '"hub_Über all"', '"select"'),
    dv.create_satellite('v', 'link_from', '"select"', ARRAY['a"b\c', '$1; --']);

INSERT INTO "it's a stage" VALUES (1, 'XL', 'k', 'q', 'n', 'd', 'v', 'l', 's', 'i', true);
CALL dv.load('"select"', '2024-01-01');
UPDATE "it's a stage" SET "Größe €" = 'S';
CALL dv.load('"select"', '2024-02-01');

SELECT dv_valid_from::date, dv_record_source, "Größe €", "100% {key}", "a""b\c", "NULL", "$1; --",
    v, later, stage, item, is_deleted
FROM "Sat {payload} $$_history" ORDER BY 1;
SELECT "Größe €" FROM "Sat {payload} $$_as_of"('2024-01-15');
SELECT "order", "100% {key}", "NULL", "a""b\c", "$1; --"
FROM v_current JOIN link_from USING (from_hk) JOIN "hub_Über all" USING ("Über all_hk")
    JOIN "hub_{0}.%I" USING ("{0}.%I_hk");

-- Messages show such names as they are.
INSERT INTO "it's a stage" SELECT 1, 'S', '%n', 'q', 'n', 'd', 'v', 'l', 's', 'i', true;
CALL dv.load('"select"', '2024-03-01');
RESET search_path;

-- A table's name is folded as in SQL.  A column's is exact, or else the only one of any case.
SET search_path = identifiers;
CREATE TABLE stage ("ID" int, "Ort" text, "ORT" text, "GRÖSSE" text);
SELECT dv.create_source('IDENTIFIERS . Psa', 'stage', '{id}'), dv.create_hub('Hub_Id', '{Id}');
SELECT dv.create_satellite('sat', 'hub_id', 'psa', '{ORT, grösse}');
INSERT INTO stage VALUES (1, 'mixed', 'upper', 'M');
CALL dv.load('psa', '2024-01-01');
SELECT "Id", "ORT", "GRÖSSE" FROM sat_current JOIN hub_id USING (id_hk);

-- The longest names: 55 bytes leave room for "_history", and a stem of 60 for "_hk".
SELECT repeat('ä', 27) || 'p' AS psa, repeat('ä', 27) || 's' AS sat, repeat('h', 60) AS hub,
    repeat('c', 63) AS col \gset
CREATE TABLE long_stage AS SELECT 1 AS :"col", 'oak' AS tree;
SELECT dv.create_source(:'psa', 'long_stage', ARRAY[:'col']), dv.create_hub(:'hub', ARRAY[:'col']) \gset
SELECT dv.create_satellite(:'sat', :'hub', :'psa') \gset
CALL dv.load(:'psa', '2024-01-01');
\set reader :sat _history
SELECT tree FROM :"reader";
\set reader :psa _as_of
SELECT tree FROM :"reader"('2024-01-01');

-- A search_path on which the usual names mean something else, and temporary tables that shadow.
CREATE SCHEMA identifiers_trap;
SET search_path = identifiers_trap;
CREATE FUNCTION sprung() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'trap sprung'; END $$;
DO $$
DECLARE
    type text;
    operator text;
BEGIN
    FOREACH type IN ARRAY '{uuid, timestamptz, text, int4, int8, oid, regclass, name}'::text[] LOOP
        EXECUTE format('CREATE FUNCTION trap(%1$s, %1$s) RETURNS boolean RETURN sprung()',
            'pg_catalog.' || type);
        FOREACH operator IN ARRAY '{=, <>, <, <=, >, >=}'::text[] LOOP
            EXECUTE format('CREATE OPERATOR %s (FUNCTION = trap, LEFTARG = %2$s, RIGHTARG = %2$s)',
                operator, 'pg_catalog.' || type);
        END LOOP;
        EXECUTE format('CREATE DOMAIN %I AS boolean CHECK (sprung())', type);
    END LOOP;
END $$;
CREATE FUNCTION has_table_privilege(pg_catalog.oid, pg_catalog.text) RETURNS boolean RETURN sprung();
CREATE TEMP TABLE pg_class ();
CREATE TEMP TABLE stage ();
CREATE TEMP TABLE psa2 ();
SET search_path = pg_temp, identifiers_trap, pg_catalog;

SELECT dv.create_source('identifiers.psa2', 'identifiers.stage', '{ID}'),
    dv.create_hub('identifiers.hub_place', '{Ort}');
SELECT dv.create_link('identifiers.link2', '{identifiers.hub_id, identifiers.hub_place}');
SELECT dv.create_satellite('identifiers.sat2', 'identifiers.link2', 'identifiers.psa2');
CALL dv.load('identifiers.psa2', '2024-01-01');
UPDATE identifiers.stage SET "GRÖSSE" = 'L';
CALL dv.load('identifiers.psa2', '2024-02-01', note => 'trapped');
SELECT dv_valid_from::date, "GRÖSSE" FROM identifiers.sat2_history ORDER BY 1;
SELECT "GRÖSSE" FROM identifiers.sat2_as_of('2024-01-15');
SELECT note FROM dv.loads WHERE load_id OPERATOR(pg_catalog.=) dv.last_load_id();

-- And none at all.
SET search_path = '';
UPDATE identifiers.stage SET "GRÖSSE" = 'XL';
CALL dv.load('identifiers.psa2', '2024-03-01');
SELECT "GRÖSSE" FROM identifiers.sat2_current;
DISCARD TEMP;

SET client_min_messages = warning;
DROP SCHEMA identifiers, identifiers_trap, "My ""Vault"" %s {table}" CASCADE;
