# Three sources bring the same new keys at once: one row in each hub and in the link, and no error.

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
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; BEGIN; }
step a_load { CALL dv.load('a', '2024-01-01'); }
step a_load_other { UPDATE a_stage SET order_no = 2, shop = 'south'; CALL dv.load('a', '2024-01-02'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step b_load { CALL dv.load('b', '2024-01-01'); }

session c
setup { SET search_path = vault; SET timezone = 'UTC'; SET datestyle = 'ISO'; }
step c_load { CALL dv.load('c', '2024-01-01'); }
step show { SELECT * FROM keys ORDER BY 1, 2; }

# The others wait for the first, and then find its rows.
permutation a_load b_load c_load(b_load) a_commit show

# If it rolls back, they race.  Whichever wins, the least record source counts.
permutation a_load b_load c_load(b_load) a_rollback show

# Loads of different keys into the same tables do not wait.
permutation a_load_other b_load c_load a_commit show
