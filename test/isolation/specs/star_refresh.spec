# A reader never waits for a refresh, and sees the star before it or after it.
#
# A late load moves the customer's version in Rome, so its key changes in the dimension and in
# both facts.  A half-refreshed star would lose rows in the joins.

setup
{
    CREATE SCHEMA star;
    SET search_path = star;
    CREATE TABLE stage_customer (id text, city text);
    CREATE TABLE stage_sale (id text, sale text, day date, amount int);
    SELECT dv.create_source('customers', 'stage_customer', ARRAY['id']),
           dv.create_source('sales', 'stage_sale', ARRAY['sale']), dv.create_hub('hub_customer', ARRAY['id']);
    SELECT dv.create_link('link_sale', ARRAY['hub_customer']::regclass[], dependent_keys => ARRAY['sale']);
    SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customers'),
           dv.create_satellite('sat_sale', 'link_sale', 'sales');
    INSERT INTO stage_customer VALUES ('a', 'Oslo');
    CALL dv.load('customers', '2024-01-01');
    UPDATE stage_customer SET city = 'Rome';
    CALL dv.load('customers', '2024-01-05');
    INSERT INTO stage_sale VALUES ('a', 1, '2024-01-04', 1), ('a', 2, '2024-01-06', 2);
    CALL dv.load('sales', '2024-01-06');

    SELECT dv.create_dimension('dim_customer', 'hub_customer', ARRAY['sat_customer']::regclass[],
                               materialized => true, complete => true);
    SELECT dv.add_dimension(dv.create_fact(name, 'link_sale', ARRAY['sat_sale']::regclass[], ARRAY['amount'],
                                           business_date => 'day', materialized => true),
                            'dim_customer')
    FROM unnest(ARRAY['one', 'other']) name;
    SELECT dv.create_aggregate('total', 'one', ARRAY['customer_city'], materialized => true);
    CALL dv.load('customers', '2024-01-03');

    -- Makes a refresh wait between the dimension and the first fact.
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE TRIGGER pause BEFORE DELETE ON one EXECUTE FUNCTION pause();
}

teardown
{
    SET client_min_messages = warning;
    DROP SCHEMA star CASCADE;
}

session refresher
step begin { BEGIN; }
step refresh { CALL dv.refresh('star.dim_customer'); }
step commit { COMMIT; }

session rival
step refresh_too { CALL dv.refresh('star.other'); }

session loader
step hold { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; }
step load {
    INSERT INTO star.stage_sale VALUES ('new', 3, '2024-01-07', 4);
    CALL dv.load('star.sales', '2024-01-07');
}
step release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }

session reader
setup { SET search_path = star; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read {
    SELECT city, (SELECT sum(amount) FROM one JOIN dim_customer USING (customer_key)
                  WHERE city IS NOT DISTINCT FROM c.city) AS one,
           (SELECT sum(amount) FROM other JOIN dim_customer USING (customer_key)
            WHERE city IS NOT DISTINCT FROM c.city) AS other,
           (SELECT amount FROM total WHERE customer_city IS NOT DISTINCT FROM c.city) AS total
    FROM unnest(ARRAY['Oslo', 'Rome', NULL]) c (city);
}
step end { COMMIT; }

# In the middle of a refresh, and before its commit.
permutation hold begin refresh read release read commit read

# An open reader holds up no refresh, and keeps its state.
permutation repeatable read refresh read end read

# A load that commits in the middle of a refresh is left, whole, to the next one, which waits its turn.
permutation hold begin refresh load release commit read begin refresh refresh_too commit read
