-- rename_column, retire_column and retype_column.
\pset null (null)
CREATE SCHEMA column_calls;
SET search_path = column_calls;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, shop int, name text, size int, fax text);
SELECT dv.create_source('item', 'stage', '{id}');
SELECT dv.create_hub('hub_item', '{id}');
SELECT dv.create_hub('hub_shop', '{shop}');
SELECT dv.create_link('link_stock', '{hub_item,hub_shop}');
SELECT dv.create_satellite('sat_item', 'hub_item', 'item', '{name,size,fax}');
SELECT dv.create_effectivity_satellite('eff_stock', 'link_stock', 'item', '{item}');
SELECT dv.create_tracking_satellite('seen', 'link_stock', 'item', 'record');
CREATE VIEW counts AS
SELECT rows_new, rows_changed, rows_deleted, rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id();
CREATE VIEW my_report AS SELECT name FROM sat_item_current;
INSERT INTO stage VALUES (1, 7, 'oak', 10, '555'), (2, 7, 'elm', NULL, NULL); CALL dv.load('item', '2024-01-01');

-- A vanished column stops the load.  Renamed, also the key, it makes no version and breaks no view.
ALTER TABLE stage RENAME name TO title; ALTER TABLE stage RENAME id TO item_no;
CALL dv.load('item', '2024-01-02');
SELECT dv.rename_column('item', 'id', 'item_no'), dv.rename_column('item', 'name', 'title');
CALL dv.load('item', '2024-01-02');
TABLE counts;
SELECT title FROM sat_item_as_of('2024-01-01') ORDER BY 1;
SELECT name FROM my_report ORDER BY 1;
SELECT dv.rename_column('item', 'title', 'size');
SELECT dv.rename_column('item', 'title', 'dv_load_ts');
SELECT dv.rename_column('item', 'title', 'item_hk');
SELECT dv.rename_column('item', 'name', 'label');

-- A new column under the old name is another column: a value that moves there is a change.
BEGIN;
ALTER TABLE stage ADD name text; UPDATE stage SET name = title, title = NULL WHERE item_no = 1;
CALL dv.load('item', '2024-01-03');
TABLE counts;
ROLLBACK;

-- A retired column is NULL from then on, which changes only the rows that had a value.
ALTER TABLE stage DROP fax; CALL dv.load('item', '2024-01-03');
SELECT dv.retire_column('item', 'fax');
CALL dv.load('item', '2024-01-03');
TABLE counts;
-- When it comes back it is read again, and missed again.
ALTER TABLE stage ADD fax text; UPDATE stage SET fax = '556' WHERE item_no = 1; CALL dv.load('item', '2024-01-04');
SELECT dv_valid_from::date, fax FROM sat_item_history WHERE title = 'oak' ORDER BY 1;
BEGIN; ALTER TABLE stage DROP fax; CALL dv.load('item', '2024-01-05'); ROLLBACK;
SELECT dv.retire_column('item', 'item_no');

-- A retyped column keeps its old values beside the new ones.
ALTER TABLE stage ALTER size TYPE text USING size || ' cm'; CALL dv.load('item', '2024-01-05');
SELECT dv.retype_column('item', 'size');
CALL dv.load('item', '2024-01-05');
-- The call may also come before the change.
SELECT dv.retype_column('item', 'size');
ALTER TABLE stage ALTER size TYPE int[] USING CASE WHEN size IS NOT NULL THEN '{10,20}'::int[] END;
DROP VIEW my_report;  -- the load gives the new column its type, and makes the readers again
CALL dv.load('item', '2024-01-06');
SELECT title, dv_valid_from::date, size_v1, size_v2, size FROM sat_item_history ORDER BY 1, 2;
SELECT dv.retype_column('item', 'size_v1');

-- The key and a mapped column become text.  1 and '1' are one key, so nothing is deleted, and
-- the hubs, the link and their satellites gain only what is new: item X1 in shop S9.
ALTER TABLE stage ALTER item_no TYPE text, ALTER shop TYPE text;
SELECT dv.retype_column('item', 'item_no'), dv.retype_column('item', 'shop');
INSERT INTO stage (item_no, shop, title) VALUES ('X1', 'S9', 'ash'); CALL dv.load('item', '2024-01-07');
TABLE counts;
SELECT item_no_v1, item_no, shop_v1, shop FROM item_history WHERE title = 'elm' ORDER BY dv_valid_from;
SELECT title, count(*) AS versions FROM sat_item_history GROUP BY 1 ORDER BY 1;
CREATE VIEW stock AS
SELECT id, shop, dv_valid_from::date, dv_valid_to::date, (SELECT count(*) FROM seen WHERE stock_hk = e.stock_hk) AS seen
FROM eff_stock_history e JOIN hub_item USING (item_hk) JOIN hub_shop USING (shop_hk) ORDER BY 1;
TABLE stock;

-- An object made now reads both generations.
SELECT dv.create_hub('hub_store', '{shop}');
SELECT dv.create_satellite('sat_store', 'hub_store', 'item', '{title}', multi_active => true);
SELECT shop, title, dv_valid_from::date FROM sat_store_history JOIN hub_store USING (store_hk) ORDER BY 1, 2;

-- A business key cannot become a float.
ALTER TABLE stage ALTER shop TYPE float8 USING 0;
SELECT dv.retype_column('item', 'shop');

-- The load time, sequence and operation columns can be renamed and widened, and no more.
CREATE TABLE stage_log (id int, v text, ts date, seq smallint, op text);
SELECT dv.create_source('log', 'stage_log', '{id}', 'cdc', 'ts', 'seq', 'op');
INSERT INTO stage_log VALUES (1, 'a', '2024-01-01', 1, 'I'); CALL dv.load('log');
DROP TABLE stage_log;
CREATE TABLE stage_log (id int, v text, at timestamptz, n bigint, what text);
INSERT INTO stage_log VALUES (1, 'b', '2024-01-01 12:00', 5000000000, 'U'); CALL dv.load('log');
SELECT dv.rename_column('log', 'ts', 'at'), dv.rename_column('log', 'seq', 'n'), dv.rename_column('log', 'op', 'what');
CALL dv.load('log');
SELECT v, dv_load_ts, dv_load_seq FROM log ORDER BY 2;
SELECT dv.retire_column('log', 'n');
SELECT dv.retype_column('log', 'at');

SET client_min_messages = warning;
DROP SCHEMA column_calls CASCADE;
