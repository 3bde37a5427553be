-- What a snapshot does to the staging history, and what the log says of it.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA snapshots;
SET search_path = snapshots;

CREATE TABLE stage (id int, colour text);
SELECT dv.create_source('psa', 'stage', key => '{id}');
CREATE VIEW last_load AS
SELECT rows_read AS read, rows_new AS new, rows_changed AS changed, rows_deleted AS deleted,
    rows_unchanged AS unchanged, rows_duplicate AS duplicate, rows_skipped AS skipped
FROM dv.loads WHERE load_id = dv.last_load_id();

-- This connection has loaded nothing yet.
SELECT dv.last_load_id();

-- Three new keys.  The stage is left as it is.
INSERT INTO stage VALUES (1, 'red'), (2, 'green'), (3, 'blue');
CALL dv.load('psa', '2024-01-01', note => 'january.csv');
TABLE last_load;
TABLE stage;
SELECT source, status, note, first_load_ts, last_load_ts, started_at <= finished_at AS timed
FROM dv.loads WHERE load_id = dv.last_load_id();

-- 1 changes, 2 goes, 3 stays, 4 is new.
TRUNCATE stage;
INSERT INTO stage VALUES (1, 'pink'), (3, 'blue'), (4, 'grey');
CALL dv.load('psa', '2024-02-01');
TABLE last_load;

-- A repeat adds nothing, and neither does the same content at a later time.
CALL dv.load('psa', '2024-02-01');
TABLE last_load;
CALL dv.load('psa', '2024-02-15');
TABLE last_load;

-- 2 returns as it was.  Identical rows are one row, and a blank row is skipped.
INSERT INTO stage VALUES (2, 'green'), (2, 'green'), (3, 'blue'), (NULL, ''), (NULL, NULL);
CALL dv.load('psa', '2024-03-01');
TABLE last_load;

-- Only changes are stored.  A delete keeps the key alone, and is a gap in the history.
SELECT id, dv_load_ts::date, dv_deleted, colour, dv_record_source FROM psa ORDER BY 1, 2;
SELECT id, colour, dv_valid_from::date, dv_valid_to::date, dv_is_current
FROM psa_history ORDER BY 1, 3;
SELECT id, colour FROM psa_current ORDER BY 1;
SELECT id, colour FROM psa_as_of('2024-02-20') ORDER BY 1;

-- An old snapshot may be repeated after later ones.
TRUNCATE stage;
INSERT INTO stage VALUES (3, 'blue'), (2, 'green'), (1, 'red');
CALL dv.load('psa', '2024-01-01');
TABLE last_load;

-- A row per call, and each stored row names the call that wrote it.
SELECT first_load_ts::date, note, (SELECT count(*) FROM psa WHERE dv_load_id = load_id) AS stored
FROM dv.loads WHERE source = 'psa'::regclass ORDER BY load_id;

-- A load does not commit: a rollback takes back its rows and its line in the log.
CREATE TABLE lamp_stage AS SELECT 1 AS id, 'off' AS state;
SELECT dv.create_source('lamp', 'lamp_stage', '{id}', record_source => 'switchboard');
BEGIN;
CALL dv.load('lamp', '2024-01-01');
SELECT state, dv_record_source FROM lamp_current;
ROLLBACK;
SELECT (SELECT count(*) FROM lamp) AS stored,
    (SELECT count(*) FROM dv.loads WHERE source = 'lamp'::regclass) AS logged;

-- Loads of one transaction see each other, and a savepoint takes one back.
BEGIN;
CALL dv.load('lamp', '2024-01-01');
UPDATE lamp_stage SET state = 'on';
CALL dv.load('lamp', '2024-01-02');
SAVEPOINT attempt;
UPDATE lamp_stage SET state = 'broken';
CALL dv.load('lamp', '2024-01-03');
ROLLBACK TO attempt;
COMMIT;

-- From PL/pgSQL: between commits, after a caught error, and in a function.
DO $$
BEGIN
    UPDATE lamp_stage SET state = 'dim';
    CALL dv.load('lamp', '2024-01-03');
    COMMIT;
    UPDATE lamp_stage SET state = 'bright';
    BEGIN
        CALL dv.load('lamp', '2024-01-03');
    EXCEPTION WHEN unique_violation THEN
        CALL dv.load('lamp', '2024-01-04');
    END;
END $$;
CREATE FUNCTION switch(new_state text, at timestamptz) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lamp_stage SET state = new_state;
    CALL dv.load('lamp', at);
    RETURN dv.last_load_id();
END $$;
SELECT switch('red', '2024-01-05') < switch('off', '2024-01-06') AS ids_grow;
SELECT dv_valid_from::date, state FROM lamp_history ORDER BY 1;

-- With no time given, each call reads the clock, also within one transaction.
BEGIN;
UPDATE lamp_stage SET state = 'first';
CALL dv.load('lamp');
UPDATE lamp_stage SET state = 'second';
CALL dv.load('lamp');
SELECT state FROM lamp WHERE dv_load_ts BETWEEN now() AND clock_timestamp() ORDER BY dv_load_ts;
COMMIT;

-- A source key is exact, and may be partly NULL: these are five keys.
CREATE TABLE pair_stage (a text, b text);
INSERT INTO pair_stage VALUES ('x', NULL), ('x', ''), ('x ', NULL), ('X', NULL), (NULL, 'x');
SELECT dv.create_source('pair', 'pair_stage', '{a, b}');
CALL dv.load('pair', '2024-01-01');
TABLE last_load;

-- An excluded column is not stored, and its changes are none.
CREATE TABLE login_stage AS SELECT 1 AS id, 'ada' AS name, 'secret' AS password;
SELECT dv.create_source('login', 'login_stage', '{id}', exclude => '{password}');
CALL dv.load('login', '2024-01-01');
UPDATE login_stage SET password = 'other';
CALL dv.load('login', '2024-01-02');
SELECT to_jsonb(login) - '{dv_key, dv_load_id, dv_hashdiff}'::text[] AS stored FROM login;

SET client_min_messages = warning;
DROP SCHEMA snapshots CASCADE;
