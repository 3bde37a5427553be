# A hub or link row ends up with its earliest delivery, whichever load commits first.

setup
{
    CREATE SCHEMA vault;
    SET search_path = vault;
    SELECT dv.create_hub('hub_order', ARRAY['order_no']), dv.create_hub('hub_shop', ARRAY['shop']);
    SELECT dv.create_link('link_sale', ARRAY['hub_order', 'hub_shop']::regclass[]);
    DO $$
    DECLARE
        s text;
    BEGIN
        FOREACH s IN ARRAY ARRAY['a', 'b', 'c'] LOOP
            EXECUTE format('CREATE TABLE %I AS SELECT 1 AS order_no, ''north'' AS shop', s || '_stage');
            PERFORM dv.create_source(s, s || '_stage', ARRAY['order_no'], record_source => s);
            PERFORM dv.map(s, 'link_sale');
        END LOOP;
    END $$;
    CREATE VIEW keys AS
    SELECT 'order' AS kind, dv_load_ts, dv_record_source FROM hub_order WHERE order_no IS NOT NULL
    UNION ALL SELECT 'shop', dv_load_ts, dv_record_source FROM hub_shop WHERE shop IS NOT NULL
    UNION ALL SELECT 'sale', dv_load_ts, dv_record_source FROM link_sale WHERE dv_load_ts > '1901-01-01';
}
teardown { SET client_min_messages = warning; DROP SCHEMA vault CASCADE; }

session a
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step a_begin { BEGIN; }
step a_march { CALL dv.load('a', '2024-03-01'); }
step a_commit { COMMIT; }

session b
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step b_begin { BEGIN; }
step b_february { CALL dv.load('b', '2024-02-01'); }
step b_commit { COMMIT; }

session c
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step c_begin { BEGIN; }
step c_january { CALL dv.load('c', '2024-01-01'); }
step c_commit { COMMIT; }
step c_rollback { ROLLBACK; }
step show { SELECT * FROM keys ORDER BY 1; }

# Two loads wait for a later-dated insert, and then both move it back: January.
permutation a_begin a_march b_february c_january(b_february) a_commit show

# A move waits for another, and goes further: January.
permutation a_march b_begin b_february c_january b_commit show

# It does not undo one that went further: January.
permutation a_march c_begin c_january b_february c_commit show

# Unless that one rolls back: February.
permutation a_march c_begin c_january b_february c_rollback show

# A load that finds an earlier row locks nothing, so a move need not wait for it: January.
permutation b_february a_begin a_march c_january a_commit show
