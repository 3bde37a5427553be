-- Loads that are large enough for the bulk writer, and too large for their memory.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA large_loads;
SET search_path = large_loads;

-- Three vaults of one stage: loaded with the defaults, with the least memory, and with no shortcuts.
CREATE TABLE stage (id int, town text, colour text);
CREATE TABLE way (name text, memory text, shortcuts text);
INSERT INTO way VALUES ('usual', '64MB', 'on'), ('tight', '1MB', 'on'), ('plain', '64MB', 'off');
DO $$
DECLARE
    w text;
BEGIN
    FOR w IN SELECT name FROM way LOOP
        PERFORM dv.create_source(w, 'stage', '{id}', on_error => 'quarantine', record_source => 'shop');
        PERFORM dv.create_hub(w || '_hub', '{id}'), dv.create_hub(w || '_town', '{town}');
        PERFORM dv.create_link(w || '_link', ARRAY[w || '_hub', w || '_town']::regclass[]);
        PERFORM dv.map(w, w || '_link'), dv.create_satellite(w || '_sat', w || '_hub', w);
    END LOOP;
END $$;

SET work_mem = '64kB';
CREATE FUNCTION load_all(at timestamptz)
RETURNS TABLE (vault text, read bigint, new bigint, changed bigint, deleted bigint,
               unchanged bigint, duplicate bigint, rejected bigint, error text)
LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
    w way;
BEGIN
    FOR w IN TABLE way LOOP
        PERFORM set_config('maintenance_work_mem', w.memory, true),
            set_config('dv.enable_shortcuts', w.shortcuts, true);
        BEGIN
            CALL dv.load(w.name::regclass, at);
            RETURN QUERY SELECT w.name, rows_read, rows_new, rows_changed, rows_deleted,
                rows_unchanged, rows_duplicate, rows_rejected, ''
            FROM dv.loads WHERE load_id = dv.last_load_id();
        EXCEPTION WHEN object_not_in_prerequisite_state THEN
            vault := w.name;
            error := SQLERRM;
            RETURN NEXT;
        END;
    END LOOP;
END $$;

-- 25,000 keys fill more than 1MB, both as rows to sort and as a change filter.
INSERT INTO stage SELECT g, 'town ' || g % 100, 'red' FROM generate_series(1, 25000) g;
BEGIN;
SELECT * FROM load_all('2024-01-01');
-- The bulk writer shows by its lock.
SELECT relname FROM pg_locks JOIN pg_class c ON c.oid = relation
WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND relkind = 'r' ORDER BY 1;
COMMIT;

-- 1,000 change, 500 go and 250 come.  100 unchanged and 10 changed rows come twice.  50 unchanged
-- rows come with one that disagrees: those 100 rows are bad, and their keys keep their state.
UPDATE stage SET colour = 'blue', town = 'town 0' WHERE id <= 1000;
DELETE FROM stage WHERE id BETWEEN 1001 AND 1500;
INSERT INTO stage SELECT g, 'town 100', 'red' FROM generate_series(25001, 25250) g;
INSERT INTO stage SELECT * FROM stage WHERE id BETWEEN 2001 AND 2100 OR id <= 10;
INSERT INTO stage SELECT id, town, 'bad' FROM stage WHERE id BETWEEN 3001 AND 3050;
SELECT * FROM load_all('2024-02-01');
SELECT source, row_data ->> 'colour' AS colour, count(*) FROM dv.errors
WHERE source::text IN (SELECT name FROM way) GROUP BY 1, 2 ORDER BY 1, 2;

-- One more than half of the 24,750 live keys would go.  The duplicates do not count as keys.
DELETE FROM stage WHERE colour = 'bad' OR id > 12874;
SELECT vault, error FROM load_all('2024-03-01');

-- The three hold the same rows, and the indexes that were built in bulk find them.
CREATE FUNCTION digest(tab text, OUT count bigint, OUT sum numeric) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*), sum(hashtextextended(t::text, 0)) FROM (SELECT %s FROM %I) t',
        (SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute
         WHERE attrelid = tab::regclass AND attnum > 0 AND attname <> 'dv_load_id'), tab)
    INTO count, sum;
END $$;
-- PSA: 25,000 + 1,000 + 500 + 250.  Link: 25,000 + 990 that moved + 250.  And a ghost each.
SELECT 'usual' || suffix AS table, usual.count, usual = tight AS tight, usual = plain AS plain
FROM unnest('{"", _hub, _town, _link, _sat}'::text[]) AS suffix, digest('usual' || suffix) usual,
    digest('tight' || suffix) tight, digest('plain' || suffix) plain;
SET enable_seqscan = off;
SELECT colour, count(*) FROM tight_hub JOIN tight_sat_current USING (tight_hub_hk) GROUP BY 1 ORDER BY 1;
RESET enable_seqscan;

-- A satellite made late is filled within the same memory.
SET maintenance_work_mem = '1MB';
SELECT dv.create_satellite('late_sat', 'tight_hub', 'tight');
SELECT digest('late_sat') = digest('plain_sat') AS same;

-- It really does spill: without temporary files, the same work fits in 64MB but not in 1MB.
SET dv.enable_shortcuts = off;
SET temp_file_limit = 0;
\set VERBOSITY sqlstate
SELECT dv.create_satellite('spilled_sat', 'tight_hub', 'tight');
SET maintenance_work_mem = '64MB';
SELECT dv.create_satellite('spilled_sat', 'tight_hub', 'tight');
RESET temp_file_limit;
RESET dv.enable_shortcuts;

-- The bulk writer starts at 10,000 rows.
CREATE TABLE edge_stage AS SELECT generate_series(1, 9999) AS id;
SELECT dv.create_source('edge', 'edge_stage', '{id}');
CREATE VIEW edge_lock AS
SELECT count(*) > 0 AS bulk FROM pg_locks WHERE relation = 'edge'::regclass AND mode = 'AccessExclusiveLock';
BEGIN;
CALL dv.load('edge', '2024-01-01');
TABLE edge_lock;
ROLLBACK;
INSERT INTO edge_stage VALUES (10000);
BEGIN;
CALL dv.load('edge', '2024-01-01');
TABLE edge_lock;
ROLLBACK;
-- Those rollbacks have left nothing.
CALL dv.load('edge', '2024-01-01');
SELECT count(*) FROM edge_current;

SET client_min_messages = warning;
DROP SCHEMA large_loads CASCADE;
