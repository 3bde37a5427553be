-- A vault's tables are dropped like any others, and the catalog stays true.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA dropping;
SET search_path = dropping;

CREATE SCHEMA drop_vault;
CREATE TABLE stage AS SELECT 1 AS id, 'Graz' AS town, 'red' AS colour;
CREATE PROCEDURE build() LANGUAGE sql SET search_path = drop_vault, dropping AS $$
    SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub_id', '{id}'),
        dv.create_hub('hub_town', '{town}');
    SELECT dv.create_link('link', ARRAY['hub_id', 'hub_town']::text[]::regclass[]);
    SELECT dv.map('psa'::text, 'link'::text), dv.create_satellite('sat', 'hub_id'::text, 'psa'::text);
$$;

-- Each table that a row of the catalog or the log names.  A dropped one would show as "gone".
CREATE VIEW named AS
SELECT coalesce(string_agg(DISTINCT coalesce(relname, 'gone'), ', '), '') AS catalog
FROM (SELECT source FROM dv.catalog_source UNION SELECT source FROM dv.catalog_column
      UNION SELECT unnest(target || hubs) FROM dv.catalog_target
      UNION SELECT unnest(ARRAY[source, target]) FROM dv.catalog_mapping
      UNION SELECT unnest(ARRAY[satellite, parent, source]) FROM dv.catalog_satellite
      UNION SELECT owner FROM dv.catalog_part
      UNION SELECT part FROM dv.catalog_part WHERE part NOT IN (SELECT oid FROM pg_class)
      UNION SELECT source FROM dv.load_log) AS n
    LEFT JOIN pg_class c ON c.oid = source
WHERE source IS NOT NULL AND (c.oid IS NULL OR relnamespace::regnamespace::text = 'drop_vault');

SET search_path = dropping, drop_vault;
SET client_min_messages = warning;
CALL build();
CALL dv.load('psa', '2024-01-01');
TABLE named;

-- A hub cannot go before what stands on it, nor a source's own tables before it.
DROP TABLE hub_town;
\echo :SQLSTATE
DROP TABLE link, hub_id;
DROP TABLE psa_dv_snap;

-- A drop that is rolled back changes nothing: the next load feeds the satellite.
BEGIN;
DROP TABLE sat CASCADE;
CALL dv.load('psa', '2024-02-01');
ROLLBACK;
UPDATE stage SET colour = 'blue';
CALL dv.load('psa', '2024-02-01');
SELECT colour FROM sat_history ORDER BY dv_valid_from;

-- A renamed table is still fed, and a reader may be dropped alone.
ALTER TABLE sat RENAME TO renamed;
DROP VIEW sat_history;
UPDATE stage SET colour = 'green';
CALL dv.load('psa', '2024-03-01');
SELECT colour FROM sat_current;

-- Loads go on without a dropped satellite, link and hub.  Their names are free again.
DROP TABLE renamed, link, hub_town CASCADE;
TABLE named;
UPDATE stage SET id = 2;
CALL dv.load('psa', '2024-04-01');
SELECT id FROM hub_id ORDER BY 1;
SELECT dv.create_satellite('drop_vault.sat', 'hub_id', 'psa');

-- A dropped source takes its own tables and its log along.  What it fed stays.
DROP TABLE psa CASCADE;
TABLE named;
SELECT relname FROM pg_class WHERE relnamespace = 'drop_vault'::regnamespace AND relname LIKE 'psa%';
SELECT colour FROM sat_current;

-- A whole schema, and all that a role owns.
DROP SCHEMA drop_vault CASCADE;
TABLE named;
CREATE ROLE regress_dv_dropper;
CREATE SCHEMA drop_vault AUTHORIZATION regress_dv_dropper;
GRANT USAGE ON SCHEMA dropping TO regress_dv_dropper;
GRANT SELECT ON stage TO regress_dv_dropper;
SET ROLE regress_dv_dropper;
CALL build();
CALL dv.load('psa', '2024-01-01');
-- Dropping takes no rights on the catalog, be it a vault's table or any other.
CREATE TABLE drop_vault.unrelated ();
DROP TABLE unrelated, link;
RESET ROLE;
TABLE named;
DROP OWNED BY regress_dv_dropper;
DROP ROLE regress_dv_dropper;
TABLE named;

-- Without the extension its tables stay, but a new one does not know them.
CREATE SCHEMA drop_vault;
CALL build();
CALL dv.load('psa', '2024-01-01');
SET client_min_messages = warning;
DROP EXTENSION datavault CASCADE;
CREATE EXTENSION datavault;
CALL dv.load('psa', '2024-01-02');
SELECT colour FROM sat_current;
DROP SCHEMA drop_vault CASCADE;

SET client_min_messages = warning;
DROP SCHEMA dropping CASCADE;
