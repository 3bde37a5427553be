-- The kinds of staging relation.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA stages;
SET search_path = stages;

CREATE VIEW last_load AS
SELECT rows_read AS read, rows_new AS new, rows_changed AS changed, rows_deleted AS deleted,
    rows_unchanged AS unchanged
FROM dv.loads WHERE load_id = dv.last_load_id();

-- A view with a join and a filter.  A row that they drop is deleted, unchanged though it is.
CREATE TABLE person (id int, name text, town int, active boolean);
CREATE TABLE town (town int);
INSERT INTO person VALUES (1, 'Ada', 1, true), (2, 'Bo', 1, true), (3, 'Cem', 2, true),
    (NULL, 'would be a bad row', 3, true);
INSERT INTO town VALUES (1), (2);
CREATE VIEW resident AS SELECT id, name FROM person JOIN town USING (town) WHERE active;
SELECT dv.create_source('psa_resident', 'resident', '{id}');
CALL dv.load('psa_resident', '2024-01-01');
UPDATE person SET active = false WHERE name = 'Bo';
DELETE FROM town WHERE town = 2;
CALL dv.load('psa_resident', '2024-02-01');
TABLE last_load;
SELECT id, name FROM psa_resident_current;

-- Each row is read once, however much it feeds, and under the caller's search_path.
CREATE SEQUENCE reads;
CREATE FUNCTION next_read() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('reads'); END $$;
CREATE VIEW fickle AS SELECT id, next_read() AS read_no FROM generate_series(1, 2) id;
SELECT dv.create_source('psa_fickle', 'fickle', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat_fickle', 'hub', 'psa_fickle');
CALL dv.load('psa_fickle', '2024-01-01');
CALL dv.load('psa_fickle', '2024-02-01');
SELECT id, read_no FROM sat_fickle_history JOIN hub USING (hub_hk) ORDER BY 2;
SELECT currval('reads');

-- A view that fails halfway loads nothing, and one that loads its own source is refused.
CREATE OR REPLACE VIEW fickle AS SELECT id, 1::bigint / (2 - id) AS read_no FROM generate_series(1, 2) id;
\set VERBOSITY terse
CALL dv.load('psa_fickle', '2024-03-01');
CREATE FUNCTION load_again() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    CALL dv.load('psa_fickle');
    RETURN 0;
END $$;
CREATE OR REPLACE VIEW fickle AS SELECT 1 AS id, load_again() AS read_no;
CALL dv.load('psa_fickle', '2024-03-01');
\set VERBOSITY default
SELECT count(*) FROM psa_fickle;

-- Partitions, one with its columns in another order.  A row that moves has not changed.
CREATE TABLE parted (id int, colour text, batch int) PARTITION BY LIST (batch);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 (batch int, colour text, id int);
ALTER TABLE parted ATTACH PARTITION parted_2 FOR VALUES IN (2);
INSERT INTO parted VALUES (1, 'red', 1), (2, 'green', 2);
SELECT dv.create_source('psa_parted', 'parted', '{id}', exclude => '{batch}');
CALL dv.load('psa_parted', '2024-01-01');
UPDATE parted SET batch = 3 - batch;
CALL dv.load('psa_parted', '2024-02-01');
SELECT id, colour, dv_load_ts::date FROM psa_parted ORDER BY 1;

-- A materialized view.
CREATE MATERIALIZED VIEW colours AS SELECT colour FROM parted;
SELECT dv.create_source('psa_colours', 'colours', '{colour}');
CALL dv.load('psa_colours', '2024-01-01');
TABLE last_load;

-- A foreign table.
CREATE EXTENSION file_fdw SCHEMA stages;
CREATE SERVER stages_files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE export (id int, colour text) SERVER stages_files
    OPTIONS (format 'csv', program 'echo 1,red; echo 2,green');
SELECT dv.create_source('psa_export', 'export', '{id}');
CALL dv.load('psa_export', '2024-01-01');
ALTER FOREIGN TABLE export OPTIONS (SET program 'echo 1,red; echo 3,blue');
CALL dv.load('psa_export', '2024-02-01');
SELECT id, colour FROM psa_export_current ORDER BY 1;

-- A stage is remembered by name: it may go, and come back with its columns in another order.
CREATE TABLE daily AS SELECT 1 AS id, 'red' AS colour;
SELECT dv.create_source('psa_daily', 'daily', '{id}');
CALL dv.load('psa_daily', '2024-01-01');
ALTER TABLE daily RENAME TO yesterday;
CALL dv.load('psa_daily', '2024-02-01');
\echo :SQLSTATE
CREATE TABLE daily AS SELECT 'red' AS colour, 0 AS dropped, generate_series(1, 2) AS id;
ALTER TABLE daily DROP dropped;
CALL dv.load('psa_daily', '2024-02-01');
TABLE last_load;
DROP TABLE daily;
CREATE VIEW daily AS SELECT 1 AS id, 'red' AS colour;
CALL dv.load('psa_daily', '2024-03-01');
TABLE last_load;

-- A temporary stage is that of whichever connection loads.
CREATE TEMP TABLE scratch AS SELECT 1 AS id, 'red' AS colour;
SELECT dv.create_source('psa_scratch', 'scratch', '{id}');
CALL dv.load('psa_scratch', '2024-01-01');
\connect
CALL dv.load('stages.psa_scratch', '2024-02-01');
CREATE TEMP TABLE scratch AS SELECT 1 AS id, 'blue' AS colour;
CALL dv.load('stages.psa_scratch', '2024-02-01');
SELECT colour FROM stages.psa_scratch_history ORDER BY dv_valid_from;

SET client_min_messages = warning;
DROP SCHEMA stages CASCADE;
