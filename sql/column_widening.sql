-- Columns that are added or widened need no call.
\pset null (null)
CREATE SCHEMA column_widening;
SET search_path = column_widening;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, name varchar(4), price numeric(3, 1));
SELECT dv.create_source('item', 'stage', '{id}');
SELECT dv.create_hub('hub_item', '{id}');
SELECT dv.create_satellite('sat_all', 'hub_item', 'item');
SELECT dv.create_satellite('sat_name', 'hub_item', 'item', '{name}');
SELECT dv.create_reference('ref_item', 'item');
SELECT dv.create_tracking_satellite('status', 'hub_item', 'item');
SELECT dv.create_tracking_satellite('seen', 'hub_item', 'item', 'record');
CREATE FUNCTION columns(regclass) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND attname !~ '^dv_|_hk$'
$$;
CREATE VIEW versions AS
SELECT (SELECT count(*) FROM item) AS item, (SELECT count(*) FROM ref_item) AS ref_item,
       (SELECT count(*) - 1 FROM sat_all) AS sat_all, (SELECT count(*) - 1 FROM sat_name) AS sat_name,
       (SELECT count(*) - 1 FROM status) AS status;
INSERT INTO stage VALUES (1, 'oak', 1.5), (2, 'elm', 2.5); CALL dv.load('item', '2024-01-01');

-- The staging table is made anew, in another order, with longer limits and a new column.  Only the
-- row with a value in it has a new version, and only where the payload is the default.
DROP TABLE stage;
CREATE TABLE stage (stock smallint, price numeric(9, 3), name varchar(40), id int);
INSERT INTO stage VALUES (NULL, 1.5, 'oak', 1), (7, 2.5, 'elm', 2); CALL dv.load('item', '2024-01-02');
TABLE versions;
SELECT name, columns(name::regclass)
FROM unnest('{item,item_current,sat_all,sat_all_history,ref_item_current,sat_name}'::text[]) name;
SELECT name, stock FROM sat_all_as_of('2024-01-02') ORDER BY name;

-- A load that fails leaves no new column behind.
ALTER TABLE stage ADD extra text; INSERT INTO stage (name) VALUES ('no key');
\set VERBOSITY terse
CALL dv.load('item', '2024-01-03');
\set VERBOSITY default
SELECT columns('item');
ALTER TABLE stage DROP extra; DELETE FROM stage WHERE id IS NULL;

-- A user's view of a column stands in the way of widening it, and is named.
ALTER TABLE stage ALTER stock TYPE int, ALTER id TYPE bigint;
CREATE VIEW my_report AS SELECT stock FROM sat_all_current;
CALL dv.load('item', '2024-01-03');
DROP VIEW my_report;
CREATE VIEW my_report AS SELECT name FROM sat_all_as_of(now());
CALL dv.load('item', '2024-01-03');
DROP VIEW my_report;
CREATE VIEW my_report AS SELECT stock FROM sat_all;
CALL dv.load('item', '2024-01-03');
DROP VIEW my_report;

-- Grants and comments survive, and so do views of what does not change.
CREATE VIEW my_report AS SELECT name, dv_load_ts FROM sat_name_current UNION ALL SELECT NULL, dv_load_ts FROM seen;
CREATE ROLE regress_dv_analyst;
GRANT SELECT ON sat_all, sat_all_current, seen TO regress_dv_analyst;
GRANT SELECT (stock) ON sat_all_history TO regress_dv_analyst;
REVOKE EXECUTE ON FUNCTION sat_all_as_of FROM PUBLIC;
COMMENT ON VIEW sat_all_current IS 'for the shop';
CALL dv.load('item', '2024-01-03');
TABLE versions;
SELECT name, columns(name::regclass) FROM unnest('{item,item_history,sat_all,sat_all_current,ref_item}'::text[]) name;
SELECT has_table_privilege(r, 'sat_all', 'SELECT') AS "table", has_table_privilege(r, 'sat_all_current', 'SELECT') AS view,
       has_table_privilege(r, 'seen', 'SELECT') AS seen,
       has_column_privilege(r, 'sat_all_history', 'stock', 'SELECT') AS stock,
       has_column_privilege(r, 'sat_all_history', 'name', 'SELECT') AS not_name,
       has_function_privilege(r, 'sat_all_as_of(timestamptz)', 'EXECUTE') AS not_as_of,
       obj_description('sat_all_current'::regclass) AS comment
FROM CAST('regress_dv_analyst' AS name) r;
SELECT count(*) AS two_keys_seen_thrice FROM seen;

-- Each pair of types, alone and as arrays, in the key and the payload.  The same value loads in the
-- narrow type, the wide one, and the narrow one again: the wide type is stored, with one version.
CREATE FUNCTION widen(narrow text, wide text, value text, OUT stored regtype, OUT versions bigint)
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    EXECUTE format('CREATE TABLE pair_stage AS SELECT 1 AS id, %1$L::%2$s AS k, %1$L::%2$s AS v', value, narrow);
    PERFORM dv.create_source('pair', 'pair_stage', '{id,k}');
    PERFORM dv.create_satellite('sat_pair', 'hub_item', 'pair');
    CALL dv.load('pair', '2024-01-01');
    EXECUTE format('ALTER TABLE pair_stage ALTER k TYPE %1$s, ALTER v TYPE %1$s', wide);
    CALL dv.load('pair', '2024-01-02');
    EXECUTE format('ALTER TABLE pair_stage ALTER k TYPE %1$s, ALTER v TYPE %1$s', narrow);
    CALL dv.load('pair', '2024-01-03');
    EXECUTE 'SELECT pg_typeof(s.v), count(*) FROM sat_pair_history s, pair GROUP BY 1' INTO stored, versions;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;
SELECT narrow, wide, one.*, many.*
FROM (VALUES ('smallint', 'integer', '-100'), ('smallint', 'bigint', '-100'), ('smallint', 'numeric', '-100'),
             ('integer', 'bigint', '70000'), ('integer', 'numeric(12,2)', '70000'),
             ('bigint', 'numeric', '9007199254740993'), ('real', 'double precision', '0.1'),
             ('char(5)', 'text', 'oak'), ('char(5)', 'varchar', 'oak'), ('char(5)', 'char(9)', 'oak'),
             ('name', 'text', 'oak'), ('name', 'varchar', 'oak'),
             ('varchar(5)', 'text', 'oak '), ('text', 'varchar', 'oak ')) AS pairs (narrow, wide, value),
     widen(narrow, wide, value) one, widen(narrow || '[]', wide || '[]', format('{"%s",NULL}', value)) many;

-- A type that could lose data stops the load.
\set SHOW_CONTEXT never
SELECT widen('bigint', 'double precision', '1');
\set VERBOSITY terse
SELECT widen('integer', 'text', '1');
SELECT widen('timestamp', 'timestamptz', '2024-01-01');
\set VERBOSITY default

SET client_min_messages = warning;
DROP SCHEMA column_widening CASCADE;
DROP ROLE regress_dv_analyst;
