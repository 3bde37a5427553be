-- Bad rows under on_error => 'fail': one error, and no change.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA bad_rows;
SET search_path = bad_rows;

CREATE TABLE stage (shop text, item int, name text, price numeric, note text);
SELECT dv.create_source('psa', 'stage', '{shop, item}'), dv.create_hub('hub', '{item}');
SELECT dv.create_satellite('sat', 'hub', 'psa', '{name}');
INSERT INTO stage VALUES ('north', 1, 'nail', 2, 'ok'), ('south', 1, 'nail', 3, 'ok');
CALL dv.load('psa', '2024-01-01');

-- All that a load writes, to show at the end that the failed ones changed nothing.
CREATE VIEW everything AS
SELECT psa::text AS line FROM psa UNION ALL SELECT hub::text FROM hub
UNION ALL SELECT sat::text FROM sat
UNION ALL SELECT load_id::text FROM dv.loads WHERE source = 'psa'::regclass AND status = 'done';
CREATE TABLE earlier AS TABLE everything;

-- Each of the next loads has this good new row too.
INSERT INTO stage VALUES ('north', 2, 'bolt', 5, 'ok');

-- NULL in every key column.  Force is for refusals, not for bad rows.
INSERT INTO stage VALUES (NULL, NULL, 'rivet', 1, 'bad');
CALL dv.load('psa', '2024-02-01', force => true);
\echo :SQLSTATE
DELETE FROM stage WHERE note = 'bad';

-- Two rows of a new key disagree in name and price: both are bad.
INSERT INTO stage VALUES ('west', 3, 'nut', 1, 'bad'), ('west', 3, 'Nut', NULL, 'bad');
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE
DELETE FROM stage WHERE note = 'bad';

-- The same when one of them is the loaded row, here twice: three bad rows.
INSERT INTO stage VALUES ('north', 1, 'nail', 2, 'ok'), ('north', 1, 'nail', 2, 'bad');
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE
DELETE FROM stage WHERE note = 'bad';

-- Rows of one parent disagree in the satellite's payload, though one of them has not changed.
UPDATE stage SET name = 'pin' WHERE shop = 'south';
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE

SELECT count(*) AS differences
FROM ((TABLE everything EXCEPT TABLE earlier) UNION (TABLE earlier EXCEPT TABLE everything)) d;

-- Once the data is mended, the same time loads.
UPDATE stage SET name = 'pin' WHERE item = 1;
CALL dv.load('psa', '2024-02-01');
SELECT item, name FROM sat_current JOIN hub USING (hub_hk) ORDER BY 1;

-- Load times, sequences and operations.
CREATE TABLE change_stage (id int, colour text, at date, seq int, op text);
SELECT dv.create_source('change', 'change_stage', '{id}', load_ts_column => 'at',
    sequence_column => 'seq', operation_column => 'op');
INSERT INTO change_stage VALUES (1, 'red', '2024-01-01', 1, 'I');
CALL dv.load('change');

UPDATE change_stage SET at = NULL;
CALL dv.load('change');
\echo :SQLSTATE
UPDATE change_stage SET at = '2024-01-01', seq = NULL;
CALL dv.load('change');
\echo :SQLSTATE
UPDATE change_stage SET seq = 2, op = 'upsert';
CALL dv.load('change');
\echo :SQLSTATE
UPDATE change_stage SET op = NULL;
CALL dv.load('change');
\echo :SQLSTATE

-- Against a loaded row, only the new one is bad.
UPDATE change_stage SET colour = 'blue', seq = 1, op = 'U';
CALL dv.load('change');
\echo :SQLSTATE
SELECT id, colour, dv_load_ts::date, dv_load_seq FROM change;

-- Nothing was set aside.
SELECT count(*) FROM dv.errors WHERE source IN ('psa'::regclass, 'change'::regclass);

-- An empty string is one in a padded column too.
CREATE TABLE stage_padded (code char(3), name char(9));
INSERT INTO stage_padded VALUES ('a', 'Ann'), ('', ''), (NULL, '');
SELECT dv.create_source('padded', 'stage_padded', '{code}');
CALL dv.load('padded');
SELECT rows_new, rows_skipped FROM dv.loads WHERE load_id = dv.last_load_id();

SET client_min_messages = warning;
DROP SCHEMA bad_rows CASCADE;
