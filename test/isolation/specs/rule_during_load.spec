# A rule's refresh sees one state of its inputs, and load_all commits source by source.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    CREATE TABLE stage AS SELECT 1 AS id, 10 AS amount;
    CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql STABLE
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN true; END';
    CREATE VIEW gated AS SELECT * FROM stage WHERE gate();
    SELECT dv.create_source('sales', 'stage', ARRAY['id'], 'incremental'),
           dv.create_source('other', 'gated', ARRAY['id']);
    CREATE FUNCTION total_of(t timestamptz) RETURNS TABLE (one int, total bigint) LANGUAGE sql STABLE
    AS 'SELECT 1, sum(amount) FROM vault.sales_as_of(t) WHERE vault.gate()';
    SELECT dv.create_rule('total', 'total_of(timestamptz)', ARRAY['one'], ARRAY['sales']::regclass[]);
    DO 'BEGIN PERFORM dv.ingest(''sales'', jsonb_build_object(''id'', 2, ''amount'', n),
                                make_timestamptz(2024, 1, n + 1, 0, 0, 0, ''UTC''))
              FROM generate_series(1, 2) n; END';
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session a
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step close_gate { SELECT pg_advisory_lock(1); }
step open_gate { SELECT pg_advisory_unlock(1); }
step load_late { SELECT dv.ingest('sales', jsonb_build_object('id', 3, 'amount', 100), '2024-01-01') > 0 AS loaded; }
step totals { SELECT dv_valid_from::date, total FROM total_history ORDER BY 1; }
step marks { SELECT dv.high_water_mark('sales')::date AS sales, dv.high_water_mark('other')::date AS other; }

session b
setup { SET search_path = vault; }
step b_refresh { CALL dv.refresh('total'); }
step b_load_all { CALL dv.load_all(load_ts => '2024-01-04Z'); }
step b_done { }

session c
setup { SET search_path = vault; }
step c_refresh { CALL dv.refresh('total'); }
step c_done { }

# A load that commits between two evaluations is in neither, and in the next refresh.
permutation close_gate b_refresh load_late totals open_gate b_done totals b_refresh totals

# Refreshes take turns.
permutation close_gate b_refresh c_refresh(b_refresh) load_late open_gate b_done c_done totals

# The first source is committed, and free for others, while the second is still loading.
permutation close_gate b_load_all marks load_late open_gate b_done marks totals
