-- Satellites on links; same-as and hierarchical links.
\pset null (null)
CREATE SCHEMA link_satellites;
SET search_path = link_satellites;
SET timezone = 'UTC';
SET datestyle = 'ISO';

-- The dependent key tells two lines of one order and product apart.
CREATE TABLE stage_line (order_no int, line int, sku text, qty int);
SELECT dv.create_source('line', 'stage_line', '{order_no,line}');
SELECT dv.create_hub('hub_order', '{order_no}');
SELECT dv.create_hub('hub_product', '{sku}');
SELECT dv.create_link('link_line', '{hub_order,hub_product}', dependent_keys => '{line}');
SELECT dv.create_satellite('sat_line', 'link_line', 'line');
INSERT INTO stage_line VALUES (1, 1, 'A', 5), (1, 2, 'A', 7), (1, 3, NULL, 1); CALL dv.load('line', '2024-01-01');

-- Line 1 has a new version.  Line 2 has another product, so it is another link row.
UPDATE stage_line SET qty = 6 WHERE line = 1; UPDATE stage_line SET sku = 'B' WHERE line = 2;
CALL dv.load('line', '2024-01-02');
SELECT line, sku, qty, dv_valid_from::date, dv_valid_to::date, line_hk = dv.hash_key(1, sku, line) AS by_recipe
FROM sat_line_history JOIN link_line USING (line_hk) JOIN hub_product USING (product_hk) ORDER BY 1, 4;

-- A hierarchy is one hub in two roles, and its columns must be given.
CREATE TABLE stage_staff (name text, boss text, title text);
SELECT dv.create_source('staff', 'stage_staff', '{name}');
SELECT dv.create_hub('hub_person', '{name}');
SELECT dv.create_link('link_reports', '{hub_person,hub_person}');
SELECT dv.create_link('link_reports', '{hub_person,hub_person}', roles => '{member,boss}');
SELECT dv.map('staff', 'link_reports');
SELECT dv.map('staff', 'link_reports', '{name,boss}');
SELECT dv.create_effectivity_satellite('eff_reports', 'link_reports', 'staff', '{member}');
-- The source now maps to the hub twice; the satellite takes the mapping by name.
SELECT dv.create_satellite('sat_person', 'hub_person', 'staff', '{title}');
INSERT INTO stage_staff VALUES ('Ann', NULL, 'CEO'), ('Bob', 'Ann', 'CTO'), ('Cy', 'Bob', 'dev'), ('Di', 'Ed', 'temp');
CALL dv.load('staff', '2024-01-01');
UPDATE stage_staff SET boss = 'Ann' WHERE name = 'Cy'; CALL dv.load('staff', '2024-01-02');

-- Ed, who is only a boss, is in the hub too.
SELECT name, title FROM hub_person LEFT JOIN sat_person_current USING (person_hk) WHERE name IS NOT NULL ORDER BY 1;
WITH RECURSIVE chain (day, person_hk, path) AS (
    SELECT day, dv.hash_key('Cy'), 'Cy' FROM unnest('{2024-01-01,2024-01-02}'::date[]) day
    UNION ALL
    SELECT day, boss_hk, path || ' > ' || name
    FROM chain c, eff_reports_as_of(day) e JOIN hub_person h ON h.person_hk = e.boss_hk
    WHERE e.member_hk = c.person_hk AND name IS NOT NULL)
SELECT day, max(path) FROM chain GROUP BY day ORDER BY day;

-- A same-as link has a direction, and may join a key to itself.  Each role can have a satellite.
CREATE TABLE stage_match (master text, alias text, score numeric);
SELECT dv.create_source('match', 'stage_match', '{master,alias}');
SELECT dv.create_link('link_same', '{hub_person,hub_person}', '{master,alias}');
SELECT dv.create_satellite('sat_same', 'link_same', 'match', columns => '{master,alias}');
SELECT dv.create_satellite('sat_alias', 'hub_person', 'match', '{score}');
SELECT dv.create_satellite('sat_alias', 'hub_person', 'match', '{score}', columns => '{alias}', multi_active => true);
INSERT INTO stage_match VALUES ('Bob', 'Rob', 0.9), ('Rob', 'Bob', 0.4), ('Bob', 'Bob', 1);
CALL dv.load('match', '2024-01-03');
SELECT m.name AS master, a.name AS alias, score FROM sat_same_current JOIN link_same USING (same_hk)
JOIN hub_person m ON m.person_hk = master_hk JOIN hub_person a ON a.person_hk = alias_hk ORDER BY 1, 2;
SELECT name, score FROM sat_alias_current JOIN hub_person USING (person_hk) ORDER BY 1, 2;

SET client_min_messages = warning;
DROP SCHEMA link_satellites CASCADE;
