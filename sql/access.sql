-- Self-service: grants of marts and of the vault, and the recipes of docs/access.md.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE ROLE regress_dv_keeper;
CREATE ROLE "regress_dv_Analyst";
CREATE ROLE regress_dv_power;
CREATE ROLE regress_dv_north;
CREATE SCHEMA vault AUTHORIZATION regress_dv_keeper;
CREATE SCHEMA mart AUTHORIZATION regress_dv_keeper;
CREATE SCHEMA sandbox AUTHORIZATION regress_dv_power;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_dv_keeper REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

-- All that a role may read.
CREATE FUNCTION public.readable(who regrole) RETURNS TABLE (schema name, relations text)
LANGUAGE sql AS $$
    SELECT nspname, string_agg(relname, ' ' ORDER BY relname)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname IN ('vault', 'mart') AND relkind IN ('r', 'v') AND has_any_column_privilege(who, c.oid, 'SELECT')
    GROUP BY 1 ORDER BY 1
$$;

SET ROLE regress_dv_keeper;
SET search_path = vault, mart, public;
CREATE TABLE stage_customer (customer_id text, name text, region text, card text);
CREATE TABLE stage_sale (sale_id text, customer_id text, amount numeric);
INSERT INTO stage_customer VALUES ('C1', 'Ann', 'north', '1111'), ('C2', 'Bo', 'south', '2222');
INSERT INTO stage_sale VALUES ('S1', 'C1', 10), ('S2', 'C2', 20);
SELECT dv.create_source('customers', 'stage_customer', '{customer_id}'),
       dv.create_source('sales', 'stage_sale', '{sale_id}'),
       dv.create_hub('hub_customer', '{customer_id}'), dv.create_hub('hub_sale', '{sale_id}') \gset
SELECT dv.create_link('link_sold', '{hub_sale, hub_customer}') \gset
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customers', '{name, region}') AS a,
       dv.create_satellite('sat_card', 'hub_customer', 'customers', '{card}') AS b,
       dv.create_satellite('sat_sold', 'link_sold', 'sales') AS c,
       dv.create_tracking_satellite('seen', 'hub_customer', 'customers', 'record') \gset
CALL dv.load('customers', '2024-01-01');
CALL dv.load('sales', '2024-01-01');
INSERT INTO stage_sale VALUES ('S3', 'C1', 5);
CALL dv.load('sales', '2024-01-02');
SELECT dv.create_pit('pit_customer', 'hub_customer', '{sat_customer}') \gset

-- The business vault: a rule and its satellite.
CREATE FUNCTION spend(timestamptz) RETURNS TABLE (customer_id text, total numeric) STABLE
BEGIN ATOMIC
    SELECT customer_id, sum(amount) FROM sat_sold_as_of($1)
    JOIN link_sold USING (sold_hk) JOIN hub_customer USING (customer_hk) GROUP BY 1;
END;
SELECT dv.create_rule('spending', 'spend(timestamptz)', '{customer_id}', '{sat_sold}') \gset
SELECT dv.create_satellite('sat_spend', 'hub_customer', 'spending') \gset

SELECT dv.create_dimension('mart.dim_customer', 'hub_customer', '{sat_customer}', complete => true) AS a,
       dv.create_dimension('mart.dim_card', 'hub_customer', '{sat_card}') AS b,
       dv.create_fact('mart.fact_sales', 'link_sold', '{sat_sold}', '{amount}') \gset
SELECT dv.add_dimension('fact_sales', 'dim_customer') \gset
SELECT dv.create_aggregate('mart.by_customer', 'fact_sales', '{customer_key}'),
       dv.create_wide_view('mart.wide_sales', 'fact_sales') \gset

-- A summary comes with its dimensions, but not with the fact behind it.
SELECT dv.grant_mart('"regress_dv_Analyst"', 'by_customer');
SELECT * FROM readable('"regress_dv_Analyst"');

-- A fact comes with its whole star, and nothing behind it.
SELECT dv.grant_mart('"regress_dv_Analyst"', 'fact_sales');
SELECT * FROM readable('"regress_dv_Analyst"');
SET ROLE "regress_dv_Analyst";
SELECT name, sum(amount) FROM fact_sales JOIN dim_customer USING (customer_key) GROUP BY 1 ORDER BY 1;
SELECT sum(amount) FROM fact_sales_as_of('2024-01-01');
SELECT count(*) FROM wide_sales;
TABLE vault.sat_customer;
TABLE dim_card;
SELECT count(*) AS loads FROM dv.loads;
SELECT dv.grant_mart('regress_dv_north', 'fact_sales');
SELECT dv.grant_vault('regress_dv_north');

-- A power user gets the raw and business vault, without staging history or what is sensitive.
SET ROLE regress_dv_keeper;
SELECT dv.mark_sensitive('sat_card');
SELECT dv.grant_vault('regress_dv_power');
SELECT regexp_split_to_table(relations, ' (?!\S+_(current|history|snapshots))') AS readable
FROM readable('regress_dv_power');
SET ROLE regress_dv_power;
SELECT customer_id, name, total FROM hub_customer JOIN sat_customer_as_of('2024-01-01') USING (customer_hk)
JOIN sat_spend_current USING (customer_hk) ORDER BY 1;
SELECT count(*) FROM seen WHERE dv_load_ts > '2000-01-01';
TABLE sat_card_current;
TABLE customers_current;
SELECT dv.mark_sensitive('sat_card', false);

-- They build, refresh and share marts of their own.
SELECT dv.create_dimension('sandbox.dim_buyer', 'hub_customer', '{sat_customer, sat_spend}',
                           history => false, materialized => true);
CALL dv.refresh('sandbox.dim_buyer');
SELECT dv.grant_mart('"regress_dv_Analyst"', 'sandbox.dim_buyer');
SELECT dv.create_dimension('sandbox.dim_secret', 'hub_customer', '{sat_card}');
SET ROLE "regress_dv_Analyst";
SELECT customer_id, name, total FROM sandbox.dim_buyer ORDER BY 1;

-- They cannot pass on another's dimension, unless the role has it already.
SET ROLE regress_dv_keeper;
SELECT dv.grant_mart('regress_dv_power', 'dim_customer');
SET ROLE regress_dv_power;
SELECT dv.create_fact('sandbox.my_sales', 'link_sold', '{sat_sold}', '{amount}') \gset
SELECT dv.add_dimension('sandbox.my_sales', 'dim_customer') \gset
SELECT dv.grant_mart('regress_dv_north', 'sandbox.my_sales');
SELECT dv.grant_mart('"regress_dv_Analyst"', 'sandbox.my_sales');

-- Marking a satellite takes back what was granted; marking it again does not.
SET ROLE regress_dv_keeper;
GRANT SELECT (total) ON sat_spend_current TO PUBLIC;
SELECT dv.mark_sensitive('sat_spend');
SELECT relations ~ 'sat_spend' AS still_readable FROM readable('regress_dv_power') WHERE schema = 'vault';
INSERT INTO stage_customer VALUES ('C3', 'Cy', 'south', '3333');
CALL dv.load('customers', '2024-01-02');
SET ROLE regress_dv_power;
\set VERBOSITY terse
CALL dv.refresh('sandbox.dim_buyer');
\set VERBOSITY default
SET ROLE regress_dv_keeper;
GRANT SELECT ON sat_spend TO regress_dv_power;
SELECT dv.mark_sensitive('sat_spend');
SELECT has_table_privilege('regress_dv_power', 'sat_spend', 'SELECT');
SELECT dv.mark_sensitive('sat_spend', false), dv.grant_vault('regress_dv_power', '{vault}');
SELECT has_table_privilege('regress_dv_power', 'sat_spend_history', 'SELECT');

-- What is refused.
SELECT dv.grant_mart('regress_dv_north', 'sat_customer');
SELECT dv.grant_mart('-', 'fact_sales');
SELECT dv.grant_vault('regress_dv_north', '{mart}');
SELECT dv.mark_sensitive('sat_card_current');

-- Recipe: a role limited to its own rows, by policies on a materialized star.
SELECT dv.create_dimension('mart.dim_client', 'hub_customer', '{sat_customer}',
                           materialized => true, complete => true),
       dv.create_fact('mart.fact_orders', 'link_sold', '{sat_sold}', '{amount}', materialized => true) \gset
SELECT dv.add_dimension('fact_orders', 'dim_client') \gset
SELECT dv.create_wide_view('mart.wide_orders', 'fact_orders') \gset

CREATE TABLE mart.territory (role name, region text);
INSERT INTO territory VALUES ('regress_dv_north', 'north');
GRANT SELECT ON territory TO PUBLIC;
ALTER TABLE dim_client ENABLE ROW LEVEL SECURITY;
SELECT dv.grant_mart('"regress_dv_Analyst"', 'fact_orders');
SELECT has_table_privilege('regress_dv_Analyst', 'wide_orders', 'SELECT') AS gets_around_the_dimension;
ALTER TABLE fact_orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON dim_client USING (region IN (SELECT region FROM territory WHERE role = current_user));
CREATE POLICY own ON fact_orders USING (client_key IN (SELECT client_key FROM dim_client));
SELECT dv.grant_mart('regress_dv_north', 'fact_orders');

INSERT INTO stage_sale VALUES ('S4', 'C1', 7), ('S5', 'C2', 9);
CALL dv.load('sales', '2024-01-03');
CALL dv.refresh('fact_orders');
SET ROLE regress_dv_north;
SELECT name, amount FROM fact_orders LEFT JOIN dim_client USING (client_key) ORDER BY 2;
TABLE wide_orders;
SELECT * FROM fact_orders_as_of('2024-01-02');

-- The same for a virtual star, by a view.
SET ROLE regress_dv_keeper;
CREATE VIEW mart.own_sales WITH (security_barrier) AS
SELECT name, amount FROM fact_sales JOIN dim_customer USING (customer_key)
WHERE region IN (SELECT region FROM territory WHERE role = current_user);
GRANT SELECT ON own_sales TO regress_dv_north;
SET ROLE regress_dv_north;
SELECT * FROM own_sales ORDER BY 2;

-- Recipe: write-back.  The users' own table becomes a source, and reaches the mart with its record source.
SET ROLE regress_dv_power;
CREATE TABLE sandbox.rating (customer_id text PRIMARY KEY, rating text,
                             rated_by text NOT NULL DEFAULT 'user:' || current_user);
INSERT INTO sandbox.rating VALUES ('C1', 'gold');
GRANT USAGE ON SCHEMA sandbox TO regress_dv_keeper;
GRANT SELECT ON sandbox.rating TO regress_dv_keeper;

SET ROLE regress_dv_keeper;
SELECT dv.create_source('ratings', 'sandbox.rating', '{customer_id}', record_source_column => 'rated_by') \gset
SELECT dv.create_satellite('sat_rating', 'hub_customer', 'ratings', '{rating, rated_by}') \gset
SELECT dv.add_attributes('dim_customer', '{sat_rating}') \gset
CALL dv.load('ratings', '2024-01-04');

SET ROLE regress_dv_power;
UPDATE sandbox.rating SET rating = 'silver';
SET ROLE regress_dv_keeper;
CALL dv.load('ratings', '2024-01-05');
SELECT rating, dv_record_source FROM sat_rating_current;
SET ROLE "regress_dv_Analyst";
SELECT name, rating, rated_by, dv_valid_from::date FROM dim_customer WHERE customer_id = 'C1' ORDER BY 4;

RESET ROLE;
SET client_min_messages = warning;
DROP SCHEMA vault, mart, sandbox CASCADE;
SELECT count(*) FROM dv.catalog_sensitive;
DROP OWNED BY regress_dv_keeper;
DROP ROLE regress_dv_keeper, "regress_dv_Analyst", regress_dv_power, regress_dv_north;
