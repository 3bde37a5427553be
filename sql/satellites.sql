-- Standard satellites of snapshot sources.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA satellites;
SET search_path = satellites;

CREATE TABLE stage (id int, town text, name varchar(10), fee numeric(5, 2));
SELECT dv.create_source('psa', 'stage', '{id}', record_source => 'club'),
    dv.create_hub('hub_member', '{id}'), dv.create_hub('hub_town', '{town}');
SELECT dv.create_link('link_home', '{hub_member, hub_town}');

-- The default payload is what the mapping leaves.  The mapping is added if it is new.
SELECT dv.create_satellite('sat_member', 'hub_member', 'psa'),
    dv.create_satellite('sat_fee', 'hub_member', 'psa', payload => '{fee}'),
    dv.create_satellite('sat_home', 'link_home', 'psa', payload => '{fee}');
\d sat_member
SELECT member_hk, dv_load_ts, dv_deleted, name FROM sat_member;

INSERT INTO stage VALUES (1, 'Graz', 'Ada', 20), (2, 'Graz', 'Bo', 20);
CALL dv.load('psa', '2024-01-01');
-- Ada moves, and Bo leaves.
UPDATE stage SET town = 'Linz' WHERE id = 1;
DELETE FROM stage WHERE id = 2;
CALL dv.load('psa', '2024-02-01');
-- Ada pays more, and Bo returns as he was.
UPDATE stage SET fee = 30 WHERE id = 1;
INSERT INTO stage VALUES (2, 'Graz', 'Bo', 20);
CALL dv.load('psa', '2024-03-01');

-- A delete is a row with no payload.
SELECT id, s.dv_load_ts::date, s.dv_record_source, dv_deleted, s.town, name, fee
FROM sat_member s JOIN hub_member USING (member_hk) WHERE id IS NOT NULL ORDER BY 1, 2;
-- Ada's move is no version of her fee.
SELECT id, fee, dv_valid_from::date, dv_valid_to::date
FROM sat_fee_history JOIN hub_member USING (member_hk) ORDER BY 1, 3;
-- On a link, it ends one parent and starts another.
SELECT id, town, fee, dv_valid_from::date, dv_valid_to::date
FROM sat_home_history JOIN link_home USING (home_hk) JOIN hub_member USING (member_hk)
    JOIN hub_town USING (town_hk)
ORDER BY 1, 4;
-- The hash diff is that of the payload.
SELECT bool_and(dv_hashdiff = (SELECT dv.hash_diff(p) FROM (SELECT town, name, fee) p)) AS hashed
FROM sat_member_history;

-- A satellite made now equals one that was there from the start.
SELECT dv.create_satellite('sat_late', 'hub_member', 'psa');
SELECT count(*) AS differences
FROM ((TABLE sat_member EXCEPT TABLE sat_late) UNION (TABLE sat_late EXCEPT TABLE sat_member)) d;

-- A parent with many source rows lives while one of them does.
CREATE TABLE shop_stage (shop int, zip text, town text, depot_zip text, depot_town text);
SELECT dv.create_source('shop', 'shop_stage', '{shop}'), dv.create_hub('hub_zip', '{zip}');
SELECT dv.create_satellite('sat_zip', 'hub_zip', 'shop', '{town}');
-- "columns" picks another mapping to the same hub.
SELECT dv.create_satellite('sat_depot', 'hub_zip', 'shop', '{depot_town}', '{depot_zip}');
INSERT INTO shop_stage VALUES (1, '8010', 'Graz', '4020', 'Linz'), (2, ' 8010', 'Graz', NULL, NULL),
    (3, NULL, 'online', '4020', 'Linz');
CALL dv.load('shop', '2024-01-01');
DELETE FROM shop_stage WHERE shop = 1;
CALL dv.load('shop', '2024-02-01');
-- One row goes as another comes: no change.
UPDATE shop_stage SET shop = 4 WHERE shop = 2;
CALL dv.load('shop', '2024-03-01');
DELETE FROM shop_stage WHERE shop = 4;
CALL dv.load('shop', '2024-04-01');
-- Rows without the parent's key have fed nothing, and the ghost is alone under the zero key.
SELECT zip, s.dv_load_ts::date, dv_deleted, town
FROM sat_zip s JOIN hub_zip USING (zip_hk) ORDER BY 1, 2;
SELECT zip, s.dv_load_ts::date, dv_deleted, depot_town
FROM sat_depot s JOIN hub_zip USING (zip_hk) ORDER BY 1, 2;

SET client_min_messages = warning;
DROP SCHEMA satellites CASCADE;
