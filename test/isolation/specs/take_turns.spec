# Loads of one source take turns, with each other and with changes to its model.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    CREATE TABLE stage AS SELECT 1 AS id, 'red' AS colour;
    SELECT dv.create_source('psa', 'stage', ARRAY['id']), dv.create_hub('hub', ARRAY['id']);
    SELECT dv.create_satellite('sat', 'hub', 'psa');
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session a
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; BEGIN; }
step a_load { CALL dv.load('psa', '2024-01-01'); }
step a_load_blue { UPDATE stage SET colour = 'blue'; CALL dv.load('psa'); }
step a_stage_green { UPDATE stage SET colour = 'green'; }
step a_create { SELECT dv.create_satellite('sat_new', 'hub', 'psa'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step b_load { CALL dv.load('psa', '2024-01-01'); }
step b_load_now { CALL dv.load('psa'); }
step b_create { SELECT dv.create_satellite('sat_new', 'hub', 'psa'); }
step counts { SELECT rows_new, rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id(); }
step history { SELECT colour FROM sat_history ORDER BY dv_valid_from; }
step new_history { SELECT colour FROM sat_new_history ORDER BY dv_valid_from; }

# The second load is a repeat of the first, unless that rolls back.
permutation a_load b_load a_commit counts history
permutation a_load b_load a_rollback counts history

# If the stage has changed meanwhile, it is a second snapshot for that time.
permutation a_load b_load a_stage_green a_commit history

# It reads the clock and the stage when its turn has come, so green comes last.
permutation a_load b_load_now a_load_blue a_stage_green a_commit history

# A satellite made during a load gets that load's rows, and a waiting load feeds a new one.
permutation a_load b_create a_commit new_history
permutation b_load a_create b_load_now a_stage_green a_commit new_history
