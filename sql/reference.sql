-- Reference tables: historised code tables on their natural key.
\pset null (null)
CREATE SCHEMA reference;
SET search_path = reference;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (code text, name text, currency text, symbol text);
SELECT dv.create_source('country', 'stage', '{code}');

-- By default, the source's key and all other columns.  Or another key, and a chosen payload.
SELECT dv.create_reference('ref_country', 'country');
SELECT dv.create_reference('ref_currency', 'country', '{currency}', '{symbol}');
SELECT attrelid::regclass AS "table", array_agg(attname ORDER BY attnum) AS columns FROM pg_attribute
WHERE attrelid IN ('ref_country'::regclass, 'ref_currency'::regclass) AND attnum > 0 AND attname !~ '^dv_'
GROUP BY 1 ORDER BY 1;

-- Antarctica has no currency, and 'de' is not 'DE'.  The late snapshot of the 3rd lacks 'de', and
-- has Croatia's new currency already.
INSERT INTO stage VALUES ('DE', 'Germany', 'EUR', 'E'), ('HR', 'Croatia', 'HRK', 'kn'),
                         ('AQ', 'Antarctica', NULL, NULL), ('de', 'a typo', 'EUR', 'E');
CALL dv.load('country', '2024-01-01');
UPDATE stage SET currency = 'EUR', symbol = 'E' WHERE code = 'HR'; CALL dv.load('country', '2024-01-04');
DELETE FROM stage WHERE code = 'de'; CALL dv.load('country', '2024-01-03');
SELECT code, name, currency, dv_valid_from::date, dv_valid_to::date FROM ref_country_history ORDER BY code COLLATE "C", 4;
SELECT code FROM ref_country_as_of('2024-01-03') ORDER BY code;
SELECT currency, symbol FROM ref_currency_current;

-- The table has no ghost, and a deleted row keeps its key.
SELECT currency, symbol, dv_load_ts::date, dv_deleted FROM ref_currency ORDER BY 1, 3;

-- Rows of one key must agree.
UPDATE stage SET symbol = 'Euro' WHERE code = 'HR'; CALL dv.load('country', '2024-01-05');

-- A key of several columns keeps its types.  From increments, the row delivered last decides.
CREATE TABLE stage_rate (id int, day date, pair text, rate numeric);
SELECT dv.create_source('rate', 'stage_rate', '{id}', 'incremental');
SELECT dv.create_reference('ref_rate', 'rate', '{day,pair}', '{rate}');
INSERT INTO stage_rate VALUES (1, '2023-12-31', 'EURUSD', 1.10); CALL dv.load('rate', '2024-01-01');
UPDATE stage_rate SET id = 2, rate = 1.11; CALL dv.load('rate', '2024-01-02');
SELECT day, pg_typeof(day), pair, rate, dv_is_current FROM ref_rate_history ORDER BY dv_valid_from;

SELECT dv.create_reference('bad', 'rate', '{month}');
SELECT dv.create_reference('bad', 'rate', '{}');

SET client_min_messages = warning;
DROP SCHEMA reference CASCADE;
