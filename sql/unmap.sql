-- dv.unmap stops feeding an object, and dv.map catches up.
\pset null (null)
CREATE SCHEMA unmap;
SET search_path = unmap;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, shop text, name text);
SELECT dv.create_source('item', 'stage', '{id}');
SELECT dv.create_hub('hub_item', '{id}');
SELECT dv.create_hub('hub_shop', '{shop}');
SELECT dv.create_link('link_stock', '{hub_item,hub_shop}');
SELECT dv.create_satellite('sat_item', 'hub_item', 'item', '{name}');
SELECT dv.create_effectivity_satellite('eff_stock', 'link_stock', 'item');
CREATE VIEW contents AS
SELECT (SELECT array_agg(shop ORDER BY shop) FROM hub_shop WHERE shop IS NOT NULL) AS shops,
       (SELECT count(*) - 1 FROM link_stock) AS links, (SELECT count(*) FROM eff_stock_history) AS stretches,
       (SELECT array_agg(name ORDER BY dv_valid_from) FROM sat_item_history) AS names;
INSERT INTO stage VALUES (1, 'A', 'oak'); CALL dv.load('item', '2024-01-01');

-- The satellite keeps its rows, and gets no more.
SELECT dv.unmap('item', 'sat_item');
UPDATE stage SET shop = 'B', name = 'elm'; CALL dv.load('item', '2024-01-03');
TABLE contents;
SELECT dv.unmap('item', 'sat_item');

-- A hub takes its links and their satellites with it.
SELECT dv.unmap('item', 'hub_shop');
UPDATE stage SET shop = 'C', name = 'ash'; CALL dv.load('item', '2024-01-02');
TABLE contents;

-- Mapped again, each catches up, late data included.  A satellite brings its parent along.
SELECT dv.map('item', 'hub_shop');
TABLE contents;
SELECT dv.map('item', 'eff_stock'), dv.map('item', 'sat_item');
TABLE contents;

-- Mapping what is mapped changes nothing.
SELECT dv.map('item', 'link_stock'), dv.map('item', 'sat_item');
SELECT dv.map('item', 'sat_item', '{id}');

-- A link goes without its hubs.
SELECT dv.unmap('item', 'link_stock');
UPDATE stage SET shop = 'D', name = 'fir'; CALL dv.load('item', '2024-01-04');
TABLE contents;

-- An unmapped satellite follows column changes, so that it can be mapped again.
SELECT dv.unmap('item', 'sat_item');
ALTER TABLE stage RENAME name TO title; SELECT dv.rename_column('item', 'name', 'title');
UPDATE stage SET title = 'yew'; CALL dv.load('item', '2024-01-05');
SELECT dv.map('item', 'sat_item');
SELECT title FROM sat_item_current;

-- A record-tracking satellite is a view of the source, and cannot be stopped.
SELECT dv.create_tracking_satellite('seen', 'hub_item', 'item', 'record');
SELECT dv.unmap('item', 'seen');

-- When its source is dropped, a satellite stays readable.
SET client_min_messages = warning;
DROP TABLE item CASCADE;
SELECT count(*) AS versions FROM sat_item_history;

SET client_min_messages = warning;
DROP SCHEMA unmap CASCADE;
