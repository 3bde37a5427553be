# A consumer misses nothing where loads of two sources commit out of the order of their ids.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    CREATE TABLE stage (id int);
    SELECT dv.create_source('slow', 'stage', ARRAY['id'], 'incremental'),
           dv.create_source('fast', 'stage', ARRAY['id'], 'incremental'),
           dv.create_source('fresh', 'stage', ARRAY['id'], 'incremental'),
           dv.create_hub('hub', ARRAY['id']);
    SELECT dv.map('slow', 'hub'), dv.map('fast', 'hub');
    SELECT dv.ingest('fresh', jsonb_build_object('id', 3));
    CREATE TABLE consumer AS SELECT dv.change_cursor('hub') AS seen;
    CREATE FUNCTION gate() RETURNS boolean LANGUAGE sql
    RETURN pg_advisory_xact_lock_shared(1) IS NOT NULL;
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session a
setup { SET search_path = vault; BEGIN; }
step a_load_1 { SELECT dv.ingest('slow', jsonb_build_object('id', 1)) > 0 AS loaded; }
step a_map_3 { SELECT dv.map('fresh', 'hub'); }
step a_close_gate { SELECT pg_advisory_xact_lock(1); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET search_path = vault; }
step b_load_2 { SELECT dv.ingest('fast', jsonb_build_object('id', 2)) > 0 AS loaded; }

session c
setup { SET search_path = vault; }
step consume
{
    WITH moved AS (UPDATE consumer SET seen = dv.change_cursor('hub'))
    SELECT id FROM consumer, dv.changes_since('hub', seen) JOIN hub ON hub_hk = dv_key ORDER BY id;
}
step move_on_behind_gate { UPDATE consumer SET seen = CASE WHEN gate() THEN dv.change_cursor('hub') END; }

# The load with the lower id commits last; each key comes once.
permutation a_load_1 b_load_2 consume a_commit consume consume
permutation a_load_1 b_load_2 consume a_rollback consume

# The same for the backfill of a source that the cursor does not know yet.
permutation a_map_3 b_load_2 consume a_commit consume

# A cursor covers what its query sees, not what commits while that runs.
permutation a_load_1 a_close_gate move_on_behind_gate b_load_2 a_commit consume
