-- A star with a column of each common type, virtual and materialized, for a read-only role.
CREATE EXTENSION datavault;
CREATE SCHEMA vault;
CREATE SCHEMA mart;
SET search_path = vault, mart;
SET timezone = 'UTC';

CREATE TABLE stage_customer (
    customer_id text, name varchar(20), note text, small smallint, whole integer, big bigint,
    exact numeric(12, 2), rough double precision, flag boolean, born date, wakes time,
    seen timestamp, sent timestamptz, token uuid, photo bytea, extra jsonb);
CREATE TABLE stage_sale (sale_id text, customer_id text, sold_on date, amount numeric(12, 2));

SELECT dv.create_source('customers', 'stage_customer', '{customer_id}');
SELECT dv.create_source('sales', 'stage_sale', '{sale_id}');
SELECT dv.create_hub('hub_customer', '{customer_id}'), dv.create_hub('hub_sale', '{sale_id}');
SELECT dv.create_link('link_sold', '{hub_sale, hub_customer}');
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customers');
SELECT dv.create_satellite('sat_sold', 'link_sold', 'sales');

INSERT INTO stage_customer VALUES
    ('C1', 'Zoë 日本', repeat('long ', 4000), -7, 2147483647, 9007199254740993, 1234567890.12, 0.1, true,
     '1969-07-20', '06:30:15', '2024-01-31 10:00:00.123456', '2024-01-31 11:00+01',
     'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00ff', '{"a": [1]}');
INSERT INTO stage_sale VALUES ('S1', 'C1', '2024-01-01', 10.25), ('S2', 'C1', '2024-01-02', 5);
CALL dv.load('customers', '2024-01-01');
CALL dv.load('sales', '2024-01-01');
UPDATE stage_customer SET flag = false;
CALL dv.load('customers', '2024-01-02');

SELECT dv.create_date_dimension('mart.dim_day', '2024-01-01', '2024-01-03');
SELECT format($$
    SELECT dv.create_dimension('mart.dim_%1$s', 'hub_customer', '{sat_customer}',
                               materialized => %2$L, complete => true);
    SELECT dv.create_fact('mart.fact_%1$s', 'link_sold', '{sat_sold}', '{amount}',
                          business_date => 'sold_on', materialized => %2$L);
    SELECT dv.add_dimension('fact_%1$s', 'dim_%1$s', 'customer'), dv.add_dimension('fact_%1$s', 'dim_day');
    SELECT dv.create_aggregate('mart.total_%1$s', 'fact_%1$s', '{day_key}', materialized => %2$L);
    SELECT dv.create_wide_view('mart.wide_%1$s', 'fact_%1$s');
    SELECT dv.grant_mart('regress_dv_client', 'fact_%1$s')$$, kind, kind = 'stored')
FROM unnest('{virtual, stored}'::text[]) AS kind
\gexec
