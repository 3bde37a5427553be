-- Status-tracking and record-tracking satellites.
\pset null (null)
CREATE SCHEMA tracking;
SET search_path = tracking;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (line int, cart text, qty int);
SELECT dv.create_source('line', 'stage', '{line}', on_error => 'quarantine', record_source => 'shop');
SELECT dv.create_hub('hub_cart', '{cart}');
SELECT dv.create_tracking_satellite('status', 'hub_cart', 'line');
SELECT dv.create_tracking_satellite('seen', 'hub_cart', 'line', 'record');
SELECT dv.create_tracking_satellite('bad', 'hub_cart', 'line', 'standard');
CREATE VIEW report AS
SELECT cart,
       (SELECT string_agg(dv_operation || to_char(dv_load_ts, ' FMDD'), ', ' ORDER BY dv_load_ts)
        FROM status s WHERE s.cart_hk = h.cart_hk) AS status,
       (SELECT string_agg(to_char(dv_load_ts, 'FMDD'), ' ' ORDER BY dv_load_ts)
        FROM seen s WHERE s.cart_hk = h.cart_hk) AS seen
FROM hub_cart h WHERE cart IS NOT NULL ORDER BY cart;

-- A: a line changes on the 3rd, one is added on the 4th and goes on the 5th.  B is away on the 3rd and 4th.
INSERT INTO stage VALUES (1, 'A', 1), (2, 'B', 1); CALL dv.load('line', '2024-01-01');
DELETE FROM stage WHERE cart = 'B'; UPDATE stage SET qty = 2; CALL dv.load('line', '2024-01-03');
INSERT INTO stage VALUES (3, 'A', 2); CALL dv.load('line', '2024-01-04');
UPDATE stage SET cart = 'B' WHERE line = 3; CALL dv.load('line', '2024-01-05');
CALL dv.load('line', '2024-01-06');
TABLE report;
SELECT cart, dv_operation FROM status_as_of('2024-01-04') JOIN hub_cart USING (cart_hk);

-- Late: A was away on the 2nd, so the 3rd inserts it.  On the 7th B's only line is quarantined:
-- B is neither seen nor deleted.
TRUNCATE stage; INSERT INTO stage VALUES (2, 'B', 1); CALL dv.load('line', '2024-01-02');
TRUNCATE stage; INSERT INTO stage VALUES (1, 'A', 2), (3, 'B', 7), (3, 'B', 8); CALL dv.load('line', '2024-01-07');
TABLE report;

-- Thirty unchanged snapshots of 100 keys are all listed, with no row stored for a key.
CREATE FUNCTION stored_rows() RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(pg_stat_get_xact_tuples_inserted(oid)) FROM pg_class WHERE relnamespace = 'tracking'::regnamespace
$$;
TRUNCATE stage; INSERT INTO stage SELECT i, 'C' || i, 1 FROM generate_series(101, 200) i;
CALL dv.load('line', '2024-02-01');
BEGIN;
SELECT stored_rows() AS before \gset
DO $$ BEGIN FOR day IN 1..30 LOOP CALL dv.load('line', make_date(2024, 3, day)); END LOOP; END $$;
SELECT count(*) AS listed, stored_rows() - :before < 100 AS few_stored FROM seen WHERE dv_load_ts >= '2024-03-01';
COMMIT;

-- CDC into a link, whose hub ignores case.  An unchanged row is seen, a delete is not, and the
-- changes of one delivery are seen once.
CREATE TABLE stage_pick (id int, cart text, sku text, qty int, origin text, op text, ts date, seq int);
SELECT dv.create_source('pick', 'stage_pick', '{id}', 'cdc', 'ts', 'seq', 'op', record_source_column => 'origin');
SELECT dv.create_hub('hub_sku', '{sku}', case_sensitive => false);
SELECT dv.create_link('link_pick', '{hub_cart,hub_sku}');
SELECT dv.create_tracking_satellite('pick_status', 'link_pick', 'pick');
SELECT dv.create_tracking_satellite('pick_seen', 'link_pick', 'pick', 'record');
INSERT INTO stage_pick VALUES
    (1, 'A', 'x1', 1, 'web', 'I', '2024-01-01', 1), (1, 'A', 'X1 ', 2, 'app', 'U', '2024-01-01', 2),
    (1, 'A', 'X1 ', 2, 'app', 'U', '2024-01-02', 3),
    (1, NULL, NULL, NULL, NULL, 'D', '2024-01-03', 4), (1, NULL, NULL, NULL, NULL, 'D', '2024-01-04', 5),
    (1, 'A', 'x1', 2, 'web', 'U', '2024-01-05', 6);
CALL dv.load('pick');
SELECT dv_load_ts::date, dv_load_seq, dv_operation FROM pick_status WHERE pick_hk = dv.hash_key('A', 'X1') ORDER BY 2;
SELECT pick_hk = dv.hash_key('A', 'X1') AS is_that_link, dv_load_ts::date, dv_record_source FROM pick_seen ORDER BY 2;

-- A partial snapshot carries only the keys of its scope.
CREATE TABLE stage_shop (shop text, cart text, ts date);
SELECT dv.create_source('shop', 'stage_shop', '{shop,cart}', 'snapshot', 'ts', scope => '{shop}');
SELECT dv.create_tracking_satellite('shop_seen', 'hub_cart', 'shop', 'record');
INSERT INTO stage_shop VALUES ('north', 'A', '2024-01-01'), ('south', 'B', '2024-01-02'), ('north', 'A', '2024-01-03');
CALL dv.load('shop');
SELECT cart, s.dv_load_ts::date FROM shop_seen s JOIN hub_cart USING (cart_hk) ORDER BY 2;

SET client_min_messages = warning;
DROP SCHEMA tracking CASCADE;
