# Readers and ordinary loads do not wait for each other.  No step here may wait.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    CREATE TABLE stage AS SELECT 1 AS id, 'red' AS colour;
    SELECT dv.create_source('psa', 'stage', ARRAY['id']), dv.create_hub('hub', ARRAY['id']);
    SELECT dv.create_satellite('sat', 'hub', 'psa');
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session loader
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step first_load { CALL dv.load('psa', '2024-01-01'); }
step grow { INSERT INTO stage SELECT g, 'blue' FROM generate_series(2, 12000) g; }
step open_load { BEGIN; CALL dv.load('psa', '2024-02-01'); }
step commit_load { COMMIT; }

session reader
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step begin_reading { BEGIN; }
step begin_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read
{
    SELECT (SELECT count(*) FROM psa_current) AS psa, (SELECT count(*) - 1 FROM hub) AS hub,
        (SELECT count(*) FROM sat_history) AS history, (SELECT count(*) FROM sat_as_of(now())) AS as_of,
        (SELECT count(*) FROM dv.loads WHERE source = 'psa'::regclass) AS loads;
}
step end_reading { COMMIT; }
step vacuum { VACUUM psa, hub, sat; }

# A reader sees nothing of a load until it commits, and then all of it.
permutation first_load grow open_load read commit_load read

# Vacuum goes on too.
permutation first_load open_load vacuum commit_load

# Even a large first load neither waits for a reader that was there before, nor blocks it.
permutation grow begin_reading read open_load read commit_load read end_reading

# A snapshot from before a load stays as it was.
permutation first_load grow begin_repeatable read open_load commit_load read end_reading
