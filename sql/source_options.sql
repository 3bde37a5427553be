-- record_source_column and exclude.
\pset null (null)
CREATE SCHEMA source_options;
SET search_path = source_options;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, city text, origin text, card text);
SELECT dv.create_source('customer', 'stage', '{id}', 'incremental', on_error => 'quarantine',
                        record_source => 'shop', record_source_column => 'origin', exclude => '{card}');
SELECT dv.create_hub('hub_customer', '{id}');
SELECT dv.create_hub('hub_city', '{city}');
SELECT dv.map('customer', 'hub_city');
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customer');

-- The origin is data, but not in the default payload.  The card is in neither table.
SELECT attrelid::regclass AS "table", array_agg(attname ORDER BY attnum) AS columns FROM pg_attribute
WHERE attrelid IN ('customer'::regclass, 'sat_customer'::regclass) AND attnum > 0 AND attname !~ '^dv_'
GROUP BY 1 ORDER BY 1;

-- A NULL origin falls back on record_source.  Of Oslo's two origins, the bytewise least counts.
INSERT INTO stage VALUES (1, 'Oslo', 'app', 'secret'), (2, 'Oslo', 'Web', 'secret'), (3, 'Rome', NULL, 'secret');
CALL dv.load('customer', '2024-01-01');
SELECT city, dv_record_source FROM hub_city WHERE city IS NOT NULL ORDER BY city;

-- A new card is no version, and rows that differ only in it agree.  A new origin is a version of
-- the staging history alone.
TRUNCATE stage;
INSERT INTO stage VALUES (1, 'Oslo', 'app', 'secret 2'), (1, 'Oslo', 'app', 'secret 3'),
                         (2, 'Oslo', 'app', 'secret'), (3, 'Bern', 'app', 'secret');
CALL dv.load('customer', '2024-01-02');
SELECT id, city, dv_record_source, dv_load_ts::date FROM customer ORDER BY id, dv_load_ts;
SELECT id, city, s.dv_record_source, s.dv_load_ts::date, h.dv_record_source AS in_hub
FROM sat_customer_history s JOIN hub_customer h USING (customer_hk) ORDER BY id, s.dv_load_ts;

-- Bad rows and events are kept without the card.
\set VERBOSITY terse
TRUNCATE stage;
INSERT INTO stage VALUES (NULL, 'Riga', 'app', 'secret'), (4, 'Graz', 'app', 'secret'), (4, 'Linz', 'app', 'secret');
CALL dv.load('customer', '2024-01-03');
SELECT FROM dv.ingest('customer', '{"id": "five", "card": "secret", "CARD": "secret"}');
SELECT FROM dv.ingest('customer', '[{"after": {"id": 5, "card": {"no": "secret"}}}, [{"card": "secret"}], 5]');
SELECT row_data FROM dv.errors WHERE source = 'customer'::regclass ORDER BY row_data::text;
\set VERBOSITY default

-- An excluded column may vanish, but cannot slip in under a new name.
TRUNCATE stage; INSERT INTO stage VALUES (6, 'Oslo', 'app', 'secret');
ALTER TABLE stage RENAME card TO card_no; CALL dv.load('customer', '2024-01-04');
SELECT dv.rename_column('customer', 'card', 'card_no'); CALL dv.load('customer', '2024-01-04');
ALTER TABLE stage DROP card_no; CALL dv.load('customer', '2024-01-05');
SELECT count(*) AS secrets FROM customer c WHERE c::text ~ 'secret';

-- It has no other part.
SELECT dv.create_satellite('sat_card', 'hub_customer', 'customer', '{card_no}');
SELECT dv.create_source('bad', 'stage', '{id}', exclude => '{id}');
SELECT dv.create_source('bad', 'stage', '{id}', exclude => '{origin}', record_source_column => 'origin');

SET client_min_messages = warning;
DROP SCHEMA source_options CASCADE;
