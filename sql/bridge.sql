-- Bridges.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA bridge;
SET search_path = bridge;

CREATE TABLE stage_order (order_id text, customer_id text, clerk text, at date, op text);
CREATE TABLE stage_customer (customer_id text, nation text, at date, op text);
CREATE TABLE stage_staff (name text, boss text, at date, op text);
SELECT dv.create_source('orders', 'stage_order', '{order_id}', 'cdc', 'at', NULL, 'op'),
       dv.create_source('customers', 'stage_customer', '{customer_id}', 'cdc', 'at', NULL, 'op'),
       dv.create_source('staff', 'stage_staff', '{name}', 'cdc', 'at', NULL, 'op'),
       dv.create_hub('hub_order', '{order_id}'), dv.create_hub('hub_customer', '{customer_id}'),
       dv.create_hub('hub_nation', '{nation}'), dv.create_hub('hub_person', '{name}') \gset
SELECT dv.create_link('link_sale', '{hub_order, hub_customer, hub_person}', '{order, customer, clerk}'),
       dv.create_link('link_home', '{hub_customer, hub_nation}'),
       dv.create_link('link_reports', '{hub_person, hub_person}', '{person, boss}') \gset
SELECT dv.map('orders', 'link_sale', '{order_id, customer_id, clerk}'),
       dv.create_effectivity_satellite('eff_home', 'link_home', 'customers', '{customer}'),
       dv.create_effectivity_satellite('eff_reports', 'link_reports', 'staff', '{person}', '{name, boss}') \gset

CREATE PROCEDURE deliver(source regclass, stage regclass, rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE %s; INSERT INTO %1$s VALUES %s', stage, rows);
    CALL dv.load(source);
END $$;

-- O3 has no customer, and the row for no customer has a nation: missing keys do not meet.
CALL deliver('orders', 'stage_order', $$('O1', 'C1', 'Ann', '2024-01-01', 'I'),
    ('O2', 'C2', NULL, '2024-01-02', 'I'), ('O3', NULL, 'Ann', '2024-01-01', 'I')$$);
CALL deliver('customers', 'stage_customer', $$('C1', 'FR', '2024-01-01', 'I'), ('C2', 'DE', '2024-01-01', 'I')$$);
CREATE TABLE stage_stray AS SELECT 1 AS id, NULL::text AS customer_id, 'XX' AS nation;
SELECT dv.create_source('stray', 'stage_stray', '{id}') \gset
SELECT dv.map('stray', 'link_home') \gset
CALL dv.load('stray', '2024-01-01');

SELECT dv.create_bridge('sales', 'hub_order', '{link_sale, eff_home}');
\d sales
CREATE VIEW report AS
SELECT order_id, dv_snapshot_ts::date AS day, customer_id, name AS clerk, nation,
       dense_rank() OVER (ORDER BY b.xmin::text::bigint) AS written
FROM sales b JOIN hub_order USING (order_hk) JOIN hub_customer USING (customer_hk)
JOIN hub_nation USING (nation_hk) JOIN hub_person ON person_hk = clerk_hk ORDER BY 1, 2;
TABLE report;

-- C1 moves to IT and back; C2 goes.
CALL deliver('customers', 'stage_customer', $$('C1', 'IT', '2024-01-03', 'U'), ('C1', 'FR', '2024-01-04', 'U'),
    ('C2', NULL, '2024-01-04', 'D')$$);
CALL dv.refresh('sales');
TABLE report;

-- Late: C1 was in ES on the 2nd, and O2 was there on the 1st.  Only those rows are written.
CALL deliver('customers', 'stage_customer', $$('C1', 'ES', '2024-01-02', 'U')$$);
CALL deliver('orders', 'stage_order', $$('O2', 'C2', NULL, '2024-01-01', 'I')$$);
CALL dv.refresh('sales');
TABLE report;

-- One that is made now is the same.
SELECT dv.create_bridge('fresh', 'hub_order', '{link_sale, eff_home}');
(TABLE fresh EXCEPT ALL TABLE sales) UNION ALL (TABLE sales EXCEPT ALL TABLE fresh);

-- A link itself holds from its load time on.  This path goes the other way, and fans out.
SELECT dv.create_bridge('ever', 'hub_nation', '{link_home, link_sale}', '1 week');
SELECT nation, dv_snapshot_ts::date, order_id
FROM ever JOIN hub_nation USING (nation_hk) JOIN hub_order USING (order_hk) ORDER BY 1, 2, 3;

-- One hub twice: from an order's clerk up two levels.  Cy's boss is nobody, then Di.
CALL deliver('staff', 'stage_staff', $$('Ann', 'Bo', '2024-01-01', 'I'), ('Bo', 'Cy', '2024-01-01', 'I'),
    ('Cy', NULL, '2024-01-01', 'I'), ('Ann', 'Cy', '2024-01-02', 'U'), ('Cy', 'Di', '2024-01-04', 'U')$$);
SELECT dv.create_bridge('chain', 'hub_order', '{link_sale, eff_reports, eff_reports}');
SELECT dv.create_bridge('chain', 'hub_order', '{link_sale, eff_reports, eff_reports}',
                        from_roles => '{NULL, person, person}');
\d chain
SELECT dv_snapshot_ts::date, boss.name AS boss, top.name AS their_boss
FROM chain JOIN hub_person boss ON boss.person_hk = boss_hk JOIN hub_person top ON top.person_hk = boss_3_hk
WHERE order_hk = dv.hash_key('O1') ORDER BY 1;

SELECT dv.create_bridge('bridge_chain', 'hub_person', '{eff_reports, eff_reports}', from_roles => '{person, person}');
SELECT count(*) FROM bridge_chain WHERE person_hk = dv.hash_key('Ann') AND boss_2_hk = dv.hash_key('Di');

-- Where a link could be left by two roles, to_roles chooses.
SELECT dv.create_link('link_visit', '{hub_order, hub_customer, hub_customer}', '{order, payer, payee}');
SELECT dv.create_bridge('paid', 'hub_order', '{link_visit, eff_home}');
SELECT dv.create_bridge('paid', 'hub_order', '{link_visit, eff_home}', to_roles => '{payee}');
SELECT from_roles, to_roles FROM dv.catalog_snapshot WHERE object = 'paid'::regclass;

-- Bridges are thinned like PIT tables.
SELECT dv.thin_snapshots('sales', '{1 day, 1 week}', '{1 day}');
CALL dv.refresh('sales', '2024-01-10');
TABLE report;

-- A link row can go again: here a rule made it, and late data changes the rule's answer.
CREATE FUNCTION first_home(timestamptz) RETURNS TABLE (customer_id text, nation text) STABLE
BEGIN ATOMIC
    SELECT customer_id, (array_agg(nation ORDER BY dv_load_ts))[1] FROM customers_history
    WHERE dv_load_ts <= $1 GROUP BY 1;
END;
SELECT dv.create_rule('origins', 'first_home(timestamptz)', '{customer_id}', '{customers}'),
       dv.create_link('link_origin', '{hub_customer, hub_nation}') \gset
SELECT dv.create_effectivity_satellite('eff_origin', 'link_origin', 'origins') \gset
SELECT dv.create_bridge('origin', 'hub_order', '{link_sale, link_origin}', '2 days', '2024-01-02'),
       dv.create_pit('pit_origin', 'link_origin', '{eff_origin}', '2 days', '2024-01-02') \gset
CREATE VIEW origin_report AS
SELECT 'bridge' AS kind, dv_snapshot_ts::date, string_agg(coalesce(nation, '?'), ' ' ORDER BY nation) AS nations
FROM origin LEFT JOIN hub_nation USING (nation_hk) GROUP BY 2
UNION ALL
SELECT 'pit', dv_snapshot_ts::date, string_agg(coalesce(nation, '?'), ' ' ORDER BY nation)
FROM pit_origin LEFT JOIN link_origin USING (origin_hk) LEFT JOIN hub_nation USING (nation_hk) GROUP BY 2
ORDER BY 1, 2;
TABLE origin_report;
TRUNCATE stage_customer;
INSERT INTO stage_customer VALUES ('C2', 'PL', '2023-12-31', 'I'), ('C1', 'UK', '2024-01-05', 'U');
CALL dv.load_all('{customers}');
TABLE origin_report;

-- What is refused.
SELECT dv.create_bridge('bad', 'link_sale', '{link_home}');
SELECT dv.create_bridge('bad', 'hub_order', '{}');
SELECT dv.create_bridge('bad', 'hub_order', '{link_home}');
SELECT dv.create_bridge('bad', 'hub_nation', '{link_home, link_reports}');
SELECT dv.create_bridge('bad', 'hub_order', '{hub_customer}');
SELECT dv.create_bridge('bad', 'hub_order', '{orders}');
SELECT dv.create_bridge('bad', 'hub_order', '{link_sale}', from_roles => '{clerk}');
SELECT dv.create_bridge('bad', 'hub_order', '{link_sale}', to_roles => '{clerk}');

SET client_min_messages = warning;
DROP SCHEMA bridge CASCADE;
