-- The scan of the stage runs in parallel workers, at the planner's default costs.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA parallel;
SET search_path = parallel;

-- The view notes whether a worker read the row.
CREATE FUNCTION pid() RETURNS int LANGUAGE internal STABLE PARALLEL SAFE AS 'pg_backend_pid';
SELECT set_config('parallel.leader', pg_backend_pid()::text, false) \gset
CREATE TABLE item (id int, colour text) WITH (parallel_workers = 2);
INSERT INTO item SELECT g, 'red' FROM generate_series(1, 20000) g;
ANALYZE item;
CREATE VIEW stage AS
SELECT id, colour, pid() <> current_setting('parallel.leader')::int AS by_worker FROM item;
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');
CREATE VIEW last_load AS
SELECT rows_read AS read, rows_new AS new, rows_changed AS changed, rows_deleted AS deleted,
    rows_unchanged AS unchanged, rows_duplicate AS duplicate
FROM dv.loads WHERE load_id = dv.last_load_id();

-- Or the leader might finish before a worker has started.
SET parallel_leader_participation = off;

CALL dv.load('psa', '2024-01-01');
SELECT by_worker, count(*) FROM sat_current GROUP BY 1;

-- Later loads too, where the workers share the change filter.  Had the leader read an unchanged
-- row, it would count as changed.  100 change, 50 go, 10 come, and 1,000 arrive twice.
UPDATE item SET colour = 'blue' WHERE id <= 100;
DELETE FROM item WHERE id BETWEEN 101 AND 150;
INSERT INTO item SELECT g, 'red' FROM generate_series(19001, 20010) g;
CALL dv.load('psa', '2024-02-01');
TABLE last_load;

-- From PL/pgSQL, in a transaction that has written the stage.
DO $$
BEGIN
    UPDATE item SET colour = 'green' WHERE id = 1;
    CALL dv.load('psa', '2024-03-01');
END $$;
TABLE last_load;

-- A bad row that a worker finds gives the usual error.
INSERT INTO item VALUES (NULL, 'grey');
CALL dv.load('psa', '2024-04-01');
DELETE FROM item WHERE id IS NULL;

-- With no worker to be had, the leader does it all.
SET max_parallel_workers = 0;
CALL dv.load('psa', '2024-04-01');
SELECT by_worker, count(*) FROM sat_current GROUP BY 1;

SET client_min_messages = warning;
DROP SCHEMA parallel CASCADE;
