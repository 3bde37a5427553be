-- Dimensions of type 2 and 1, virtual and materialized.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA dims;
SET search_path = dims;

CREATE TABLE stage_key (id text, at date);
CREATE TABLE stage_shop (id text, name text, city text, at date, op text);
CREATE TABLE stage_crm (id text, name text, score int, at date, seq int, op text);
SELECT dv.create_source('keys', 'stage_key', '{id}', 'incremental', 'at'),
       dv.create_source('shops', 'stage_shop', '{id}', 'cdc', 'at', NULL, 'op'),
       dv.create_source('crms', 'stage_crm', '{id}', 'cdc', 'at', 'seq', 'op'),
       dv.create_hub('hub_customer', '{id}') \gset
SELECT dv.map('keys', 'hub_customer'),
       dv.create_satellite('shop', 'hub_customer', 'shops'),
       dv.create_satellite('crm', 'hub_customer', 'crms') \gset
COMMENT ON COLUMN shop.city IS 'Where the customer lives.';

CREATE PROCEDURE deliver(source regclass, stage regclass, rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE %s; INSERT INTO %1$s VALUES %s', stage, rows);
    CALL dv.load(source);
END $$;

-- Each variant is made twice: as a view, and as a table whose name ends in _stored.
CREATE TABLE variant (name text, history boolean, complete boolean);
INSERT INTO variant VALUES ('dim_customer', true, false), ('dim_latest', false, false),
                           ('dim_whole', true, true), ('dim_last', false, true);
SELECT count(dv.create_dimension(name || suffix, 'hub_customer', '{shop, crm}', history,
                                 materialized => suffix <> '', complete => complete,
                                 first_of => CASE WHEN complete THEN '{name}'::text[] END))
FROM variant, unnest('{"", _stored}'::text[]) AS suffix;

CREATE FUNCTION refresh_and_compare() RETURNS TABLE (dimension text, differing bigint)
LANGUAGE plpgsql AS $$
BEGIN
    FOR dimension IN SELECT name FROM variant LOOP
        CALL dv.refresh(dimension || '_stored');
        EXECUTE format($q$SELECT count(*) FROM (
                              SELECT FROM (SELECT to_jsonb(d) - %2$L FROM %1$s d) a (r)
                              FULL JOIN (SELECT to_jsonb(d) - %3$L FROM %1$s_stored d) b (r) USING (r)
                              WHERE a.r IS NULL OR b.r IS NULL) odd$q$,
                       dimension, substr(dimension, 5) || '_key', substr(dimension, 5) || '_stored_key')
        INTO differing;
        RETURN NEXT;
    END LOOP;
END $$;

-- A column that two satellites share takes their names.  The table has keys and comments.
\d dim_customer_stored
SELECT obj_description('dim_customer'::regclass), col_description('dim_customer'::regclass, 4),
       col_description('dim_customer'::regclass, 5);

-- The unknown member is there from the start, and always valid.
SELECT * FROM dim_customer \gx

-- a: in the shop from the 1st to the 5th, in the CRM from the 3rd to the 6th, back on the 8th.
-- b: changes twice within the 2nd, and goes on the 4th.  c: is never described.
CALL deliver('shops', 'stage_shop', $$('a', 'Ann', 'Oslo', '2024-01-01', 'I'),
    ('a', NULL, NULL, '2024-01-05', 'D'), ('a', 'Ann', 'Rome', '2024-01-08', 'I')$$);
CALL deliver('crms', 'stage_crm', $$('a', 'Anna', 1, '2024-01-03', 1, 'I'),
    ('a', NULL, NULL, '2024-01-06', 2, 'D'), ('b', 'Bo', 1, '2024-01-02', 3, 'I'),
    ('b', 'Bo', 2, '2024-01-02', 4, 'U'), ('b', NULL, NULL, '2024-01-04', 5, 'D')$$);
CALL deliver('keys', 'stage_key', $$('c', '2024-01-01')$$);

SELECT id, shop_name, city, crm_name, score, dv_valid_from::date, dv_valid_to::date, dv_is_current,
       customer_key = dv.hash_key(customer_hk, dv_valid_from) AS keyed
FROM dim_customer WHERE id IS NOT NULL ORDER BY id, dv_valid_from;
SELECT id, shop_name, city, crm_name, latest_key = customer_hk AS keyed FROM dim_latest ORDER BY id;

-- Complete: the first version reaches back, a deleted stretch keeps its values, and c is there.
-- The name is the shop's, and else the CRM's.
SELECT id, name, city, score, dv_valid_from::date, dv_valid_to::date, dv_is_current, dv_deleted
FROM dim_whole ORDER BY id, dv_valid_from;
SELECT id, name, city, score, dv_deleted FROM dim_last ORDER BY id;

-- A table waits for its refresh.
SELECT count(*) FROM dim_customer_stored;
SELECT * FROM refresh_and_compare();

-- A late delivery makes the version of the 1st begin earlier.  A refresh writes that row alone.
CREATE TABLE before AS SELECT customer_stored_key, ctid AS place FROM dim_customer_stored;
CALL deliver('shops', 'stage_shop', $$('a', 'Ann', 'Oslo', '2023-12-24', 'I')$$);
SELECT * FROM refresh_and_compare();
SELECT id, dv_valid_from::date, dv_valid_to::date FROM dim_customer_stored
WHERE (customer_stored_key, ctid) NOT IN (TABLE before);

-- Chosen columns, a satellite's record source, and a satellite added later.
SELECT dv.create_dimension('dim_city', 'hub_customer', '{shop}', history => false,
                           columns => '{CITY, dv_record_source}');
SELECT dv.add_attributes('dim_city', '{crm}', '{score}', names => '{points}');
SELECT id, city, dv_record_source, points FROM dim_city ORDER BY id;

-- One key, also in a join, is read by index probes alone.
INSERT INTO stage_shop SELECT i, 'n', 'c', '2024-02-01', 'I' FROM generate_series(1, 3000) i;
INSERT INTO stage_crm SELECT i, 'n', 1, '2024-02-01', 9, 'I' FROM generate_series(1, 3000) i;
CALL dv.load('shops');
CALL dv.load('crms');
CREATE TABLE wanted AS SELECT dv.hash_key('a'::text) AS customer_hk;
ANALYZE hub_customer, shop, crm, wanted;
CREATE FUNCTION scans(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN QUERY SELECT DISTINCT format('%s: %s', scan ->> 'Relation Name',
                                        CASE WHEN scan ?| '{Index Cond, Recheck Cond}' THEN 'probe' ELSE 'scan' END)
                 FROM jsonb_path_query(plan, 'strict $.** ? (exists(@."Relation Name"))') scan ORDER BY 1;
END $$;
SELECT scans($$SELECT * FROM dim_customer WHERE customer_hk = dv.hash_key('a'::text)$$);
SELECT scans($$SELECT * FROM wanted JOIN dim_whole USING (customer_hk)$$);
SELECT * FROM refresh_and_compare();

-- Refusals.
SELECT dv.create_satellite('names', 'hub_customer', 'shops', multi_active => true),
       dv.create_hub('hub_city', '{city}') \gset
SELECT dv.create_satellite('town', 'hub_city', 'shops', '{}'),
       dv.create_link('link_home', '{hub_customer, hub_city}') \gset
SELECT dv.create_dimension('d', 'hub_customer', '{names}');
SELECT dv.create_dimension('d', 'hub_customer', '{town}');
SELECT dv.create_dimension('d', 'hub_customer', '{shop_current}');
SELECT dv.create_dimension('d', 'link_home', '{}');
SELECT dv.create_dimension('d', 'shop', '{}');
SELECT dv.create_dimension('d', 'hub_customer', NULL);
SELECT dv.create_dimension('d', 'hub_customer', '{shop}', columns => '{score}');
SELECT dv.create_dimension('d', 'hub_customer', '{shop}', first_of => '{nmae}');
SELECT dv.create_dimension(repeat('d', 62), 'hub_customer', '{shop}');
SELECT dv.add_attributes('dim_city', '{shop}', '{name}', names => '{city}');
SELECT dv.add_attributes('shop', '{shop}');
SELECT * FROM dv.stretches('all', 1, '{1}', ARRAY[ROW(now(), true, 1)])
    AS t (a timestamptz, b timestamptz, c boolean, d text);

-- The date dimension has a member for a missing date, and for those outside its range.
SELECT dv.create_date_dimension('dim_date', '2023-12-31', '2024-01-01');
TABLE dim_date;
SELECT dv.create_date_dimension('d', '2024-01-02', '2024-01-01');
SELECT dv.create_date_dimension('d', '2024-01-02', 'infinity');

-- A dropped mart leaves no trace.
SET client_min_messages = warning;
DROP SCHEMA dims CASCADE;
SELECT (SELECT count(*) FROM dv.catalog_mart) + (SELECT count(*) FROM dv.catalog_mart_column) AS left_over;
