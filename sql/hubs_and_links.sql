-- Which keys hubs and links hold, and since when.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA hubs_and_links;
SET search_path = hubs_and_links;

CREATE TABLE stage (order_no int, line int, product text, buyer text, payer text);
SELECT dv.create_source('psa', 'stage', '{order_no, line}', record_source => 'shop');
SELECT dv.create_hub('hub_order', '{order_no}'), dv.create_hub('hub_product', '{product}'),
    dv.create_hub('hub_party', '{name}');

-- Roles default to the hubs' stems, and columns to those of the keys' names.
SELECT dv.create_link('link_line', '{hub_order, hub_product}', dependent_keys => '{line}');
SELECT dv.map('psa', 'link_line') \gset
-- One hub in two roles.
SELECT dv.create_link('link_pays', '{hub_party, hub_party}', roles => '{buyer, payer}');
SELECT dv.map('psa', 'link_pays', '{buyer, payer}') \gset
\d hub_order
\d link_line

-- Each starts with its ghost row.
SELECT order_hk, dv_load_ts, order_no FROM hub_order;
SELECT pays_hk, dv_load_ts, buyer_hk, payer_hk FROM link_pays;

INSERT INTO stage VALUES
    (1, 1, 'nail',     'Ada', 'Ada'),
    (1, 2, E' nail\t', 'Ada', 'Bo'),  -- the same product, once trimmed
    (2, 1, 'Nail',     'Cem', NULL),  -- another product; no payer
    (3, 1, ' ',        NULL,  '');    -- no product, and no party at all
CALL dv.load('psa', '2024-01-01');
DELETE FROM stage WHERE order_no = 2;
UPDATE stage SET product = 'screw' WHERE line = 2;
CALL dv.load('psa', '2024-02-01');

-- Mapping a link has fed its hubs.  A key stays when its rows go, and keeps its first time.
SELECT order_no, dv_load_ts::date, dv_record_source, order_hk = dv.hash_key(order_no) AS hashed
FROM hub_order ORDER BY 1;
SELECT product, dv_load_ts::date FROM hub_product ORDER BY product COLLATE "C";
SELECT name FROM hub_party ORDER BY 1;

-- A missing hub key is the zero key, so inner joins keep every link row.
SELECT order_no, product, line, l.dv_load_ts::date,
    line_hk = dv.hash_key(order_no, product, line) AS hashed
FROM link_line l JOIN hub_order USING (order_hk) JOIN hub_product USING (product_hk)
ORDER BY 1, 3, 4;
SELECT b.name AS buyer, p.name AS payer, pays_hk = dv.hash_key(b.name, p.name) AS hashed
FROM link_pays JOIN hub_party b ON b.party_hk = buyer_hk JOIN hub_party p ON p.party_hk = payer_hk
ORDER BY 1, 2;

-- A hub made later, and mapped twice, equals the one that was there from the start.
SELECT dv.create_hub('hub_person', '{name}');
SELECT dv.map('psa', 'hub_person', '{buyer}'), dv.map('psa', 'hub_person', '{payer}') \gset
SELECT count(*) AS differences
FROM ((TABLE hub_party EXCEPT TABLE hub_person) UNION (TABLE hub_person EXCEPT TABLE hub_party)) d;

-- A second source, with text for a number.  The earliest delivery counts, and among those of one
-- time the least record source: orders 1 and 2 pass to the archive, and 1 then moves back.
CREATE TABLE archive_stage AS SELECT ' 1' AS number;
SELECT dv.create_source('archive', 'archive_stage', '{number}', record_source => 'archive');
SELECT dv.map('archive', 'hub_order', '{number}') \gset
INSERT INTO archive_stage VALUES ('2');
CALL dv.load('archive', '2024-01-01');
DELETE FROM archive_stage WHERE number = '2';
CALL dv.load('archive', '2023-06-01');
INSERT INTO archive_stage VALUES ('3');
CALL dv.load('archive', '2024-06-01');
SELECT order_no, dv_load_ts::date, dv_record_source FROM hub_order ORDER BY 1;

-- Composite keys, with and without regard to case.
CREATE TABLE site_stage (id int, country text, town text);
INSERT INTO site_stage VALUES (1, 'at', 'Köflach'), (2, 'AT', 'KÖFLACH'), (3, 'at', NULL),
    (4, NULL, 'at'), (5, NULL, NULL);
SELECT dv.create_source('site', 'site_stage', '{id}'), dv.create_hub('hub_site', '{id}'),
    dv.create_hub('hub_exact', '{country, town}'),
    dv.create_hub('hub_town', '{country, town}', case_sensitive => false);
SELECT dv.create_link('link_site_town', '{hub_town, hub_site}');
SELECT dv.map('site', 'hub_exact'), dv.map('site', 'link_site_town') \gset
CALL dv.load('site', '2024-01-01');
SELECT country, town, exact_hk = dv.hash_key(country, town) AS hashed
FROM hub_exact ORDER BY country COLLATE "C", town;
SELECT country, town, town_hk = dv.hash_key(country, town) AS hashed FROM hub_town ORDER BY 1, 2;
SELECT id, country, town, site_town_hk = dv.hash_key(country, town, id) AS hashed
FROM link_site_town JOIN hub_town USING (town_hk) JOIN hub_site USING (site_hk) ORDER BY 1;

-- A planted collision: "rivet" sits under the hash of "bolt".  Force does not help.
INSERT INTO hub_product VALUES (dv.hash_key('bolt'), '2024-01-01', 'planted', 0, 'rivet');
INSERT INTO stage VALUES (4, 1, 'bolt', 'Ada', 'Ada');
CALL dv.load('psa', '2024-03-01', force => true);
\echo :SQLSTATE
SELECT (SELECT count(*) FROM psa WHERE order_no = 4) AS psa,
    (SELECT count(*) FROM hub_order WHERE order_no = '4') AS hub;

-- The same in a link, where line 9 sits under the hash of line 1.
UPDATE stage SET product = 'nail' WHERE order_no = 4;
INSERT INTO link_line VALUES (dv.hash_key(4, 'nail', 1), '2024-01-01', 'planted', 0,
    dv.hash_key(4), dv.hash_key('nail'), '9');
\set VERBOSITY sqlstate
CALL dv.load('psa', '2024-03-01');

SET client_min_messages = warning;
DROP SCHEMA hubs_and_links CASCADE;
