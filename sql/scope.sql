-- Partial snapshots: each value of the scope that arrives is a snapshot of its own.
\pset null (null)
CREATE SCHEMA scope;
SET search_path = scope;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (country text, shop int, name text);
SELECT dv.create_source('shop', 'stage', '{shop}', scope => '{country}');
SELECT dv.create_source('shop', 'stage', '{country,shop}', 'incremental', scope => '{country}');
SELECT dv.create_source('shop', 'stage', '{country,shop}', scope => '{country}');
SELECT dv.create_hub('hub_shop', '{country,shop}');
SELECT dv.create_satellite('sat_shop', 'hub_shop', 'shop');
CREATE VIEW versions AS
SELECT country, shop, name, dv_valid_from::date, dv_valid_to::date
FROM sat_shop_history JOIN hub_shop USING (shop_hk) ORDER BY 1, 2, 4;

-- Two files for one time, in two calls.  NULL is a value of the scope like any other.
INSERT INTO stage VALUES ('DE', 1, 'Bonn'), ('DE', 2, 'Kiel'); CALL dv.load('shop', '2024-01-01');
TRUNCATE stage; INSERT INTO stage VALUES ('FR', 1, 'Lyon'), ('FR', 2, 'Nice'), (NULL, 1, 'web');
CALL dv.load('shop', '2024-01-01');

-- Kiel goes with the next German file; the others stay.
TRUNCATE stage; INSERT INTO stage VALUES ('DE', 1, 'Bonn'); CALL dv.load('shop', '2024-01-03');
TABLE versions;

-- A late file without Bonn and Nice.  Bonn is back on the 3rd; no later French file brings Nice back.
TRUNCATE stage; INSERT INTO stage VALUES ('DE', 2, 'Kiel'), ('FR', 1, 'Lyon'); CALL dv.load('shop', '2024-01-02');
TABLE versions;

-- One of them may come again, but not with other content.  With no rows, no scope arrives.
DELETE FROM stage WHERE country = 'DE'; CALL dv.load('shop', '2024-01-02');
INSERT INTO stage VALUES ('FR', 2, 'Nice'); CALL dv.load('shop', '2024-01-02');
TRUNCATE stage; CALL dv.load('shop', '2024-01-04');
SELECT name FROM shop_current ORDER BY name;

-- A mass delete is judged within its scope.
INSERT INTO stage SELECT 'IT', generate_series(1, 1000) UNION ALL SELECT 'US', generate_series(1, 3000);
CALL dv.load('shop', '2024-01-05');
DELETE FROM stage WHERE country = 'IT' AND shop > 1; CALL dv.load('shop', '2024-01-06');

-- With a load time column, one call brings several times of several scopes.
CREATE TABLE stage_stock (country text, region text, item text, day date);
SELECT dv.create_source('stock', 'stage_stock', '{country,region,item}', 'snapshot', 'day', scope => '{country,region}');
INSERT INTO stage_stock VALUES
    ('DE', 'north', 'a', '2024-01-01'), ('DE', 'south', 'a', '2024-01-01'),
    ('DE', 'north', 'b', '2024-01-02'), ('DE', 'south', 'b', '2024-01-03');
CALL dv.load('stock');
SELECT region, item, dv_valid_from::date, dv_valid_to::date FROM stock_history ORDER BY 1, 2;

SET client_min_messages = warning;
DROP SCHEMA scope CASCADE;
