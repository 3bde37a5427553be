# Refreshing a PIT table beside readers, loads and another refresh.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    CREATE TABLE stage AS SELECT g AS id, 'red' AS colour FROM generate_series(1, 12000) g;
    SELECT dv.create_source('psa', 'stage', ARRAY['id']), dv.create_hub('hub_thing', ARRAY['id']);
    SELECT dv.create_satellite('sat', 'hub_thing', 'psa');
    CALL dv.load('psa', '2024-01-02 00:00+00');
    CALL dv.load('psa', '2024-01-04 00:00+00');
    SELECT dv.create_pit('pit', 'hub_thing', ARRAY['sat'::regclass]);
    UPDATE stage SET colour = 'blue' WHERE id <= 10;
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session loader
setup { SET search_path = vault; SET timezone = 'UTC'; }
step begin_load { BEGIN; }
step load_late { CALL dv.load('psa', '2024-01-03'); }
step load_next { CALL dv.load('psa', '2024-01-05'); }
step commit_load { COMMIT; }
step refresh_too { CALL dv.refresh('pit'); }

session refresher
setup { SET search_path = vault; }
step thin { SELECT dv.thin_snapshots('pit', ARRAY[interval '1 day'], ARRAY[interval '2 days']); }
step open_refresh { BEGIN; CALL dv.refresh('pit'); }
step commit_refresh { COMMIT; }

session reader
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step read
{
    SELECT dv_snapshot_ts::date AS day, count(*) AS keys, count(*) FILTER (WHERE colour = 'blue') AS blue
    FROM pit JOIN sat ON (sat.thing_hk, dv_load_ts) = (sat_hk, sat_load_ts) GROUP BY 1 ORDER BY 1;
}

# A refresh that removes and adds snapshots blocks no reader, and shows all at once.
permutation load_next thin open_refresh read commit_refresh read

# It does not wait for a load under way, and the next refresh finds what that brought.
permutation begin_load load_late open_refresh commit_load commit_refresh read refresh_too read

# Refreshes take turns, and the second sees the first's work.
permutation load_next open_refresh refresh_too commit_refresh read
