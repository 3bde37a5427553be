-- dv.load_all().
\pset tuples_only on
\pset format unaligned
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE ROLE regress_dv_scheduler;
CREATE SCHEMA batch AUTHORIZATION regress_dv_scheduler;
SET ROLE regress_dv_scheduler;
SET search_path = batch;

CREATE TABLE stage_a AS SELECT 1 AS id, 10 AS a;
CREATE TABLE stage_b AS SELECT 1 AS id, 1 AS b, 7 AS n;
SELECT dv.create_source('a', 'stage_a', '{id}'),
       dv.create_source('b', 'stage_b', '{id}', 'incremental', sequence_column => 'n');

-- A rule, a second on its satellite, and a PIT on that one's.
SELECT dv.create_hub('hub_thing', '{id}');
SELECT dv.map('a', 'hub_thing');
CREATE FUNCTION ratio_of(t timestamptz) RETURNS TABLE (id int, ratio int) LANGUAGE sql STABLE
AS 'SELECT id, a / b FROM a_as_of(t) JOIN b_as_of(t) USING (id)';
SELECT dv.create_rule('ratio', 'ratio_of(timestamptz)', '{id}', '{a, b}');
SELECT dv.create_satellite('sat_ratio', 'hub_thing', 'ratio');
CREATE FUNCTION twice_of(t timestamptz) RETURNS TABLE (id text, twice int) LANGUAGE sql STABLE
AS 'SELECT id, 2 * ratio FROM sat_ratio_as_of(t) JOIN hub_thing USING (thing_hk)';
SELECT dv.create_rule('twice', 'twice_of(timestamptz)', '{id}', '{sat_ratio}');
SELECT dv.create_satellite('sat_twice', 'hub_thing', 'twice');
SELECT dv.create_pit('pit_thing', 'hub_thing', '{sat_twice}');
CREATE VIEW shown AS
SELECT string_agg(extract(day FROM dv_snapshot_ts) || ': ' || twice, ', ' ORDER BY dv_snapshot_ts)
FROM pit_thing p JOIN sat_twice s ON (s.thing_hk, s.dv_load_ts) = (sat_twice_hk, sat_twice_load_ts);
CREATE VIEW marks AS SELECT dv.high_water_mark('a')::date AS a, dv.high_water_mark('b')::date AS b;

CALL dv.load_all(load_ts => '2024-01-01', note => 'first run');
TABLE shown;
SELECT source, last_load_ts, note FROM dv.loads ORDER BY load_id;

-- Only the listed sources, and what depends on them.
UPDATE stage_a SET a = 20;
UPDATE stage_b SET b = 2;
CALL dv.load_all('{a}', '2024-01-02');
TABLE marks;
TABLE shown;
CALL dv.load_all('{}', '2024-01-03');
TABLE marks;

-- A source that fails spares the others, and the refreshes.
INSERT INTO stage_a VALUES (1, 21);
CALL dv.load_all(load_ts => '2024-01-03');
\echo :LAST_ERROR_SQLSTATE
TABLE marks;
TABLE shown;
DELETE FROM stage_a WHERE a = 21;

-- So does one that fails only when it commits.
CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE $$vetoed$$; END';
CREATE CONSTRAINT TRIGGER veto AFTER INSERT ON a INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION veto();
UPDATE stage_a SET a = 30;
CALL dv.load_all(load_ts => '2024-01-04');
TABLE marks;
DROP TRIGGER veto ON a;

-- What depends on a failed refresh is left as it is, and catches up in the next call.
UPDATE stage_b SET b = 0;
CALL dv.load_all(load_ts => '2024-01-05');
TABLE shown;
CREATE OR REPLACE FUNCTION ratio_of(t timestamptz) RETURNS TABLE (id int, ratio int) LANGUAGE sql STABLE
AS 'SELECT id, a / greatest(b, 1) FROM a_as_of(t) JOIN b_as_of(t) USING (id)';
CALL dv.load_all(load_ts => '2024-01-05');
TABLE shown;

-- A star is refreshed as one, so a dimension of source a waits for the rule behind its fact.
SELECT dv.create_satellite('sat_a', 'hub_thing', 'a');
SELECT dv.create_dimension('dim_item', 'hub_thing', '{sat_a}', materialized => true, complete => true);
SELECT dv.create_fact('fact_twice', 'hub_thing', '{sat_twice}', '{twice}', materialized => true);
SELECT dv.add_dimension('fact_twice', 'dim_item');
UPDATE stage_a SET a = 2147483647;
CALL dv.load_all('{a}', '2024-01-05 06:00');
SELECT a, twice FROM dim_item, fact_twice WHERE dv_is_current AND a IS NOT NULL;
CREATE OR REPLACE FUNCTION twice_of(t timestamptz) RETURNS TABLE (id text, twice int) LANGUAGE sql STABLE
AS 'SELECT id, 2 * least(ratio, 500) FROM sat_ratio_as_of(t) JOIN hub_thing USING (thing_hk)';
UPDATE stage_a SET a = 30;
CALL dv.load_all('{b}', '2024-01-05');
SELECT a, twice FROM dim_item, fact_twice WHERE dv_is_current AND a IS NOT NULL;

-- It needs transactions of its own.
BEGIN;
CALL dv.load_all();
ROLLBACK;
DO 'BEGIN CALL dv.load_all(); EXCEPTION WHEN division_by_zero THEN END';
DO $$BEGIN CALL dv.load_all('{a}', '2024-01-06'); END$$;
TABLE marks;
CALL dv.load_all('{ratio, stage_a}');

-- The clock is read once, and a row that stays in the stage is known by its sequence.
DROP TABLE pit_thing CASCADE;
UPDATE stage_b SET b = 5, n = 8;
CALL dv.load_all();
SELECT dv.high_water_mark('a') = dv.high_water_mark('b');
SELECT dv.ingest('b', '{"id": 1, "b": 6, "n": 9}') > 0;
CALL dv.load_all();
SELECT b, twice FROM b_current, twice_current;

-- A source that only takes events may have no staging relation; a snapshot source must.
DROP TABLE stage_b;
SELECT dv.ingest('b', '{"id": 1, "b": 10, "n": 10}') > 0;
CALL dv.load_all();
SELECT b, twice FROM b_current, twice_current;
CALL dv.load_all('{b}');
ALTER TABLE stage_a RENAME TO elsewhere;
CALL dv.load_all();
ALTER TABLE elsewhere RENAME TO stage_a;

-- A superuser runs another role's views only by naming its sources.
RESET ROLE;
UPDATE stage_a SET a = 100;
CALL dv.load_all();
SELECT twice FROM twice_current;
CALL dv.load_all('{a}');
SELECT twice FROM twice_current;

SET client_min_messages = warning;
DROP SCHEMA batch CASCADE;
DROP ROLE regress_dv_scheduler;
