-- Facts with their dimensions, aggregates and wide views; virtual and materialized.
\pset footer off
\pset null (null)
\set SHOW_CONTEXT never
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA facts;
CREATE SCHEMA facts_stored;
SET search_path = facts;

CREATE TABLE stage_customer (customer text, city text, credit int, at date, op text);
CREATE TABLE stage_orders (ord text, customer text, ordered date, freight int, at date, op text);
CREATE TABLE stage_line (ord text, line int, receiver text, payer text, shipped timestamptz,
                         quantity int, amount numeric, at date, op text);
SELECT count(dv.create_source(name, ('stage_' || name)::regclass, key::text[], 'cdc', 'at', NULL, 'op'))
FROM (VALUES ('customer', '{customer}'), ('orders', '{ord}'), ('line', '{ord, line}')) s (name, key);
SELECT dv.create_hub('hub_customer', '{customer}'), dv.create_hub('hub_order', '{ord}') \gset
SELECT dv.create_link('link_buyer', '{hub_order, hub_customer}'),
       dv.create_link('link_line', '{hub_order, hub_customer, hub_customer}', '{order, receiver, payer}', '{line}') \gset
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customer'),
       dv.create_satellite('sat_order', 'hub_order', 'orders', '{ordered, freight}'),
       dv.create_effectivity_satellite('eff_buyer', 'link_buyer', 'orders', '{order}'),
       dv.create_satellite('sat_line', 'link_line', 'line', columns => '{ord, receiver, payer, line}'),
       dv.create_date_dimension('dim_date', '2024-01-01', '2024-01-31') \gset

CREATE PROCEDURE deliver(source text, rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE stage_%s; INSERT INTO stage_%1$s VALUES %s', source, rows);
    CALL dv.load(source::regclass);
END $$;

-- One star as views here, and as tables in the other schema.
DO $$
DECLARE
    s text;
    stored boolean;
    customer regclass;
    fact regclass;
BEGIN
    FOREACH s IN ARRAY '{facts., facts_stored.}'::text[] LOOP
        stored := s <> 'facts.';
        customer := dv.create_dimension(s || 'dim_customer', 'hub_customer', '{sat_customer}',
                                        materialized => stored, complete => true);
        fact := dv.create_fact(s || 'sales', 'link_line', '{sat_line, sat_order}', '{quantity}',
                               '{ord, line}', 'ordered', stored);
        PERFORM dv.add_measures(fact, '{amount}', names => '{revenue}', unit => 'EUR');
        PERFORM dv.add_dimension(fact, customer, 'receiver');
        PERFORM dv.add_dimension(fact, customer, 'payer');
        PERFORM dv.add_dimension(fact, customer, 'buyer', via => '{link_buyer}');
        PERFORM dv.add_dimension(fact, 'dim_date');
        PERFORM dv.add_dimension(fact, 'dim_date', 'shipped', date_column => 'shipped');
        PERFORM dv.create_wide_view(s || 'wide', fact);
        PERFORM dv.create_aggregate(s || 'by_city', fact, '{receiver_city, date_year}', materialized => stored);

        -- A second fact, of a hub, shares the dimension.
        fact := dv.create_fact(s || 'shipping', 'hub_order', '{sat_order}', '{freight}',
                               business_date => 'ordered', materialized => stored, unit => 'EUR');
        PERFORM dv.add_dimension(fact, customer, via => '{eff_buyer}');
    END LOOP;
END $$;
CREATE FUNCTION differences() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    mart text;
    n bigint;
    differing bigint := 0;
BEGIN
    FOREACH mart IN ARRAY '{dim_customer, sales, wide, by_city, shipping}'::text[] LOOP
        EXECUTE format('SELECT count(*) FROM ((TABLE %1$s EXCEPT ALL TABLE facts_stored.%1$s) UNION ALL
                                              (TABLE facts_stored.%1$s EXCEPT ALL TABLE %1$s)) odd', mart) INTO n;
        differing := differing + n;
    END LOOP;
    RETURN differing;
END $$;
\d facts_stored.sales
SELECT col_description('sales'::regclass, attnum) FROM generate_series(4, 7) AS attnum;

-- a moves on the 10th.  b is deleted on the 10th.  c is never described.
CALL deliver('customer', $$('a', 'Oslo', 5, '2024-01-05', 'I'), ('a', 'Rome', 7, '2024-01-10', 'U'),
    ('b', 'Bern', 1, '2024-01-05', 'I'), ('b', NULL, NULL, '2024-01-10', 'D')$$);
-- Order 1 is dated before anything was loaded, 2 on the day of the move, 3 not at all, 4 at no real date.
CALL deliver('orders', $$(1, 'a', '2023-12-30', 1, '2024-01-06', 'I'), (2, 'b', '2024-01-10', 2, '2024-01-11', 'I'),
    (3, NULL, NULL, 3, '2024-01-08', 'I'), (4, 'a', 'infinity', 4, '2024-01-11', 'I')$$);
CALL deliver('line', $$(1, 1, 'a', 'b', '2024-01-07 23:30-05', 1, 10, '2024-01-06', 'I'),
    (1, 2, 'c', NULL, NULL, 2, 20, '2024-01-06', 'I'), (2, 1, 'a', 'b', NULL, 3, 30, '2024-01-11', 'I'),
    (3, 1, 'a', 'a', NULL, 4, 40, '2024-01-08', 'I'), (4, 1, 'a', 'a', NULL, 5, 50, '2024-01-11', 'I')$$);

-- Inner joins keep every row once, in any time zone.  Only a missing key is unknown.
CREATE VIEW report AS
SELECT ord, line, ordered, revenue, r.customer || ' ' || coalesce(r.city, '?') AS receiver,
       p.customer || ' ' || p.city || CASE WHEN p.dv_deleted THEN ' (deleted)' ELSE '' END AS payer,
       b.customer AS buyer, d.label AS date, s.label AS shipped
FROM sales f JOIN dim_customer r ON r.customer_key = f.receiver_key
     JOIN dim_customer p ON p.customer_key = f.payer_key JOIN dim_customer b ON b.customer_key = f.buyer_key
     JOIN dim_date d ON d.date_key = f.date_key JOIN dim_date s ON s.date_key = f.shipped_key
ORDER BY ord, line;
SET timezone = 'Asia/Tokyo';
TABLE report;

-- Until it is refreshed, the table's _as_of knows no keys for these rows.
SELECT count(*) FROM facts_stored.sales_as_of('2024-01-31');
-- Refreshing any one mart of the star refreshes all.
CALL dv.refresh('facts_stored.shipping');
SET timezone = UTC;
SELECT differences();

-- A late move on the 8th gives order 3 another version of a, though no line changed.
CALL deliver('customer', $$('a', 'Kyiv', 5, '2024-01-08', 'U')$$);
CALL dv.refresh('facts_stored.dim_customer');
SELECT differences();
-- A late delivery moves the version in Rome to the 9th, which changes its key.
CALL deliver('customer', $$('a', 'Rome', 7, '2024-01-09', 'U')$$);
CALL dv.refresh('facts_stored.by_city');
SELECT differences();
-- Order 2 turns out to have been a's, order 1 gets another date, a line changes and one goes.
CALL deliver('orders', $$(2, 'a', '2024-01-10', 2, '2024-01-09', 'I'), (1, 'a', '2024-01-20', 1, '2024-01-21', 'U')$$);
CALL dv.refresh('facts_stored.sales');
SELECT differences();
CALL deliver('line', $$(1, 2, NULL, NULL, NULL, NULL, NULL, '2024-01-12', 'D'),
    (2, 1, 'a', 'b', NULL, 3, 33, '2024-01-12', 'U')$$);
-- A view of the star stands for it.  A mart has no earlier state to be refreshed to.
CALL dv.refresh('facts_stored.wide', until => '2024-01-01');
SELECT differences();
TABLE report;

-- What was live at a time.
SELECT at::date, (SELECT string_agg(revenue::text, ' ' ORDER BY revenue) FROM sales_as_of(at)) AS virtual,
       (SELECT string_agg(revenue::text, ' ' ORDER BY revenue) FROM facts_stored.sales_as_of(at)) AS stored
FROM unnest('{2024-01-05, 2024-01-06, 2024-01-11, 2024-01-12, NULL}'::timestamptz[]) AS at;
SELECT count(*) FROM (SELECT * FROM sales_as_of('infinity') EXCEPT ALL TABLE sales) odd;

-- The aggregate agrees with the atomic rows.
SELECT receiver_city, date_year, dv_row_count, quantity, revenue FROM by_city ORDER BY 1, 2;
SELECT receiver_city, date_year, count(*), sum(quantity), sum(revenue) FROM wide GROUP BY 1, 2 ORDER BY 1, 2;
SELECT dv.create_aggregate('facts_stored.total', 'facts_stored.sales', '{}', '{quantity}', true);
SELECT dv.add_measures('facts_stored.total', '{revenue}');
SELECT dv_row_count, quantity, revenue FROM facts_stored.total;

-- With no satellite, a fact has each row of its link; with an effectivity satellite, the open ones.
SELECT dv.create_fact('ever', 'link_buyer', NULL, NULL, '{ord, customer}'),
       dv.create_fact('open', 'link_buyer', '{eff_buyer}', NULL, '{ord, customer}');
SELECT ord, customer, buyer_hk IN (SELECT buyer_hk FROM open) AS open FROM ever ORDER BY 1, 2;

-- Periodic snapshots: each customer's credit on Mondays, on a PIT; the freight of their orders, on a bridge.
SELECT dv.create_pit('pit_customer', 'hub_customer', '{sat_customer}', '1 week'),
       dv.create_bridge('bridge_orders', 'hub_customer', '{eff_buyer}', '1 week') \gset
SELECT dv.create_fact('credit', 'pit_customer', '{sat_customer}', '{credit}'),
       dv.create_fact('facts_stored.backlog', 'bridge_orders', '{sat_order}', '{freight}', '{customer, ord}',
                      materialized => true);
SELECT dv.add_dimension('credit', 'dim_customer'), dv.add_dimension('credit', 'dim_date'),
       dv.add_dimension('facts_stored.backlog', 'facts_stored.dim_customer') \gset
SELECT f.customer, date_key, f.credit, city FROM credit f JOIN dim_customer USING (customer_key) ORDER BY 1, 2;
SELECT count(*) FROM credit_as_of('2024-01-14');
SELECT dv.create_aggregate('all_credit', 'credit', '{}');
SELECT dv_snapshot_ts::date, credit FROM all_credit ORDER BY 1;
CALL deliver('orders', $$(4, 'b', 'infinity', 9, '2024-01-14', 'U')$$);
CALL dv.refresh('bridge_orders');
CALL dv.refresh('facts_stored.backlog');
SELECT dv_snapshot_ts::date, f.customer, city, string_agg(ord, ' ' ORDER BY ord) AS orders, sum(freight)
FROM facts_stored.backlog f JOIN facts_stored.dim_customer USING (customer_key) GROUP BY 1, 2, 3 ORDER BY 1, 2;

-- A late delivery moves a hub's load time back, also in a fact that shows it.
SELECT dv.create_fact('facts_stored.since', 'link_buyer', NULL, NULL, '{ord, customer_dv_load_ts}',
                      materialized => true);
CALL deliver('customer', $$('a', 'Linz', 5, '2024-01-02', 'I')$$);
CALL dv.refresh('facts_stored.since');
SELECT ord, customer_dv_load_ts::date FROM facts_stored.since WHERE ord = '1';

-- A truncated table is filled again, also where that delivery changed the keys of its facts.
CALL dv.refresh('pit_customer');
TRUNCATE facts_stored.dim_customer, facts_stored.shipping;
CALL dv.refresh('facts_stored.sales');
SELECT differences();
SELECT count(*) AS pit_rows FROM pit_customer \gset
TRUNCATE facts_stored.by_city, pit_customer;
CALL dv.refresh('facts_stored.sales');
CALL dv.refresh('pit_customer');
SELECT differences(), count(*) = :pit_rows AS pit_is_whole FROM pit_customer;

-- A condition on a dimension without history never meets an earlier value.
CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql STRICT COST 0.001
AS $$BEGIN RAISE NOTICE 'saw %', $1; RETURN true; END$$;
SELECT dv.create_dimension('dim_now', 'hub_customer', '{sat_customer}', history => false, complete => true);
SELECT city FROM dim_now WHERE customer = 'a' AND peek(city);

-- The bus matrix, and the measures.
SELECT * FROM dv.bus_matrix WHERE fact::text !~ 'stored' ORDER BY fact::text, role;
SELECT DISTINCT measure, unit, aggregation FROM dv.measures ORDER BY 1;

-- A materialized mart has a primary key; a fact, an index on each dimension key too.
SELECT indrelid::regclass::text AS mart, indisprimary,
       substring(pg_get_indexdef(indexrelid) FROM '\((.*)\)') AS columns
FROM pg_index WHERE indrelid IN ('facts_stored.dim_customer'::regclass, 'facts_stored.shipping'::regclass)
ORDER BY 1, 2 DESC, 3;

-- A measure has one definition.
SELECT dv.create_fact('f', 'hub_order', '{sat_order}', '{freight}', unit => 'USD');
SELECT dv.add_measures('shipping', '{freight}', names => '{quantity}', aggregation => 'max');
SELECT dv.add_measures('shipping', '{freight}', names => '{peak}', aggregation => 'median');

-- Other refusals.
SELECT dv.create_dimension('dim_gaps', 'hub_customer', '{sat_customer}') \gset
SELECT dv.add_dimension('shipping', 'dim_gaps', via => '{link_buyer}');
SELECT dv.add_dimension('sales', 'facts_stored.dim_customer', 'x');
SELECT dv.add_dimension('facts_stored.sales', 'dim_customer', 'x');
SELECT dv.add_dimension('sales', 'dim_customer');
SELECT dv.add_dimension('sales', 'dim_customer', 'payer');
SELECT dv.add_dimension('shipping', 'dim_customer', 'x');
SELECT dv.add_dimension('sales', 'shipping');
SELECT dv.add_dimension('sales', 'dim_date', 'x', date_column => 'quantity');
SELECT dv.add_measures('sales', '{freight}');
SELECT dv.add_measures('sales', '{shipped}');
SELECT dv.add_measures('sales', '{profit}');
SELECT dv.add_measures('sales', '{credit}', '{sat_customer}');
SELECT dv.create_fact('f', 'link_line', '{sat_line}', NULL, '{customer}');
SELECT dv.create_fact('f', 'hub_order', '{sat_line}', NULL);
SELECT dv.create_aggregate('a', 'sales', '{city}');
SELECT dv.create_aggregate('a', 'sales', '{}', '{ord}');
SELECT dv.create_aggregate('a', 'sales', '{}', materialized => true);
CREATE TABLE stage_note (ord text, note json);
SELECT dv.create_satellite('sat_note', 'hub_order', dv.create_source('note', 'stage_note', '{ord}'));
SELECT dv.create_aggregate('a', dv.create_fact('f', 'hub_order', '{sat_note}', NULL, '{note}'), '{note}');
SELECT dv.create_fact('f', 'hub_order', '{sat_note}', '{note}', aggregation => 'max');
SET client_min_messages = warning;
DROP TABLE dim_date CASCADE;

DROP SCHEMA facts, facts_stored CASCADE;
