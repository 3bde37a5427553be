-- Loads that are refused as a whole, and what force changes.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA refusals;
SET search_path = refusals;

CREATE TABLE stage (id int, colour text);
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');

-- While no key is live, an empty snapshot is no delivery, and so leaves its time free.
CALL dv.load('psa', '2024-01-01');
INSERT INTO stage VALUES (1, 'red'), (2, 'green');
CALL dv.load('psa', '2024-01-01');

-- All that a load writes, to show at the end that the failed ones changed nothing.
CREATE VIEW everything AS
SELECT psa::text AS line FROM psa UNION ALL SELECT hub::text FROM hub
UNION ALL SELECT sat::text FROM sat
UNION ALL SELECT load_id::text FROM dv.loads WHERE source = 'psa'::regclass AND status = 'done';
CREATE TABLE earlier AS TABLE everything;

-- A second snapshot for a loaded time: with a changed, a further and a missing row.
UPDATE stage SET colour = 'blue' WHERE id = 1;
CALL dv.load('psa', '2024-01-01', force => true);
\echo :SQLSTATE
\set VERBOSITY terse
TRUNCATE stage;
INSERT INTO stage VALUES (1, 'red'), (2, 'green'), (3, 'grey');
CALL dv.load('psa', '2024-01-01', force => true);
DELETE FROM stage WHERE id > 1;
CALL dv.load('psa', '2024-01-01', force => true);
\set VERBOSITY default

-- Load times not after the ghost's, or with no room before the end of time.
CALL dv.load('psa', '1900-01-01', force => true);
\echo :SQLSTATE
\set VERBOSITY terse
CALL dv.load('psa', '-infinity', force => true);
CALL dv.load('psa', '9999-12-31', force => true);
CALL dv.load('psa', 'infinity', force => true);
\set VERBOSITY default

-- More than a day ahead of the clock.
CALL dv.load('psa', '2999-01-01');
\echo :SQLSTATE
\set VERBOSITY sqlstate
DO $$ BEGIN CALL dv.load('psa', now() + '25 hours'); END $$;
\set VERBOSITY default

-- Loads need READ COMMITTED, and a transaction that may write.
BEGIN ISOLATION LEVEL REPEATABLE READ;
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE
ROLLBACK;
BEGIN ISOLATION LEVEL SERIALIZABLE;
CALL dv.load('psa', '2024-02-01');
ROLLBACK;
BEGIN READ ONLY;
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE
ROLLBACK;

-- An empty snapshot while keys are live.  Blank rows do not make it less empty.
TRUNCATE stage;
CALL dv.load('psa', '2024-02-01');
\echo :SQLSTATE
INSERT INTO stage VALUES (NULL, '');
CALL dv.load('psa', '2024-02-01');

-- Events cannot stand for a snapshot.
SELECT dv.ingest('psa', '{"id": 1, "colour": "blue"}');
\echo :SQLSTATE

SELECT count(*) AS differences
FROM ((TABLE everything EXCEPT TABLE earlier) UNION (TABLE earlier EXCEPT TABLE everything)) d;

-- It is the state just before the delivery's time that counts: in 2023 nothing was live.
CALL dv.load('psa', '2023-01-01');

-- Force lets an empty snapshot and a far time through.  A repeat then needs none.
CALL dv.load('psa', '2024-02-01', force => true);
CALL dv.load('psa', '2024-02-01');
INSERT INTO stage VALUES (1, 'blue');
CALL dv.load('psa', '2999-01-01', force => true);
SELECT id, colour, dv_valid_from::date, dv_valid_to::date FROM psa_history ORDER BY 1, 3;

-- The nearest times that need no force.
BEGIN;
CALL dv.load('psa', '1900-01-01 00:00:00.000001');
CALL dv.load('psa', now() + '23 hours');
ROLLBACK;

-- Of 1,000 live keys, half may go but no more.  Of 999, any number may.
CREATE TABLE crowd_stage AS SELECT generate_series(1, 1000) AS id;
SELECT dv.create_source('crowd', 'crowd_stage', '{id}');
CALL dv.load('crowd', '2024-01-01');
BEGIN;
DELETE FROM crowd_stage WHERE id > 500;
CALL dv.load('crowd', '2024-02-01');
SELECT count(*) FROM crowd_current;
ROLLBACK;
BEGIN;
DELETE FROM crowd_stage WHERE id > 999;
CALL dv.load('crowd', '2024-02-01');
DELETE FROM crowd_stage WHERE id > 1;
CALL dv.load('crowd', '2024-03-01');
SELECT count(*) FROM crowd_current;
ROLLBACK;
-- New keys do not make up for deleted ones.
UPDATE crowd_stage SET id = -id WHERE id > 499;
CALL dv.load('crowd', '2024-02-01');
\echo :SQLSTATE
CALL dv.load('crowd', '2024-02-01', force => true);
SELECT rows_new, rows_deleted, rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id();

SET client_min_messages = warning;
DROP SCHEMA refusals CASCADE;
