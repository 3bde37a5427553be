-- Incremental sources: a row gives its key's state, and a missing key means nothing.
\pset null (null)
CREATE SCHEMA incremental;
SET search_path = incremental;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, city text, updated_at timestamp);

-- With a load time column, the kind of delivery must be said.
SELECT dv.create_source('customer', 'stage', '{id}', load_ts_column => 'updated_at');
SELECT dv.create_source('customer', 'stage', '{id}', 'incremental', 'updated_at');
SELECT dv.create_hub('hub_customer', '{id}');
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'customer');
CREATE VIEW versions AS
SELECT id, city, dv_valid_from, dv_valid_to
FROM sat_customer_history JOIN hub_customer USING (customer_hk) ORDER BY id, dv_valid_from;
CREATE VIEW last_load AS
SELECT first_load_ts::date, last_load_ts::date, rows_read, rows_new, rows_changed, rows_deleted, rows_unchanged
FROM dv.loads WHERE load_id = dv.last_load_id();

-- A timestamp is UTC in any time zone, and wins over the call's time.
INSERT INTO stage VALUES (1, 'Oslo', '2024-01-01 08:00'), (2, 'Rome', '2024-01-01 09:00');
SET timezone = 'Asia/Tokyo';
CALL dv.load('customer', '2020-01-01');
SET timezone = 'UTC';

-- Three deliveries in one call.  Customer 2 is in none, and stays.
TRUNCATE stage;
INSERT INTO stage VALUES (1, 'Bern', '2024-01-04'), (1, 'Oslo', '2024-01-02'), (3, 'Riga', '2024-01-03');
CALL dv.load('customer');
TABLE last_load;
TABLE versions;

-- An overlapping extract and an empty one change nothing.
CALL dv.load('customer');
TABLE last_load;
TRUNCATE stage; CALL dv.load('customer');
TABLE last_load;
SELECT count(*) AS versions FROM versions;

-- Another value for a loaded key and time is bad.  So are times out of range.
INSERT INTO stage VALUES (1, 'Graz', '2024-01-04'); CALL dv.load('customer');
UPDATE stage SET updated_at = '2024-01-02'; CALL dv.load('customer');
UPDATE stage SET updated_at = '1900-01-01'; CALL dv.load('customer', force => true);
UPDATE stage SET updated_at = 'infinity'; CALL dv.load('customer', force => true);
UPDATE stage SET updated_at = '2999-01-01'; CALL dv.load('customer');
CALL dv.load('customer', force => true);
SELECT city FROM customer_current WHERE id = 1;

-- Many rows to a parent: orders carry their customer's city.
CREATE TABLE stage_order (order_no int, id int, city text, amount int);
SELECT dv.create_source('orders', 'stage_order', '{order_no}', 'incremental');
SELECT dv.create_satellite('sat_city', 'hub_customer', 'orders', '{city}');
INSERT INTO stage_order VALUES (10, 1, 'Oslo', 5); CALL dv.load('orders', '2024-01-01');
-- The row delivered last decides: Bern on the 2nd, then Oslo, though order 10 is unchanged.
TRUNCATE stage_order; INSERT INTO stage_order VALUES (11, 1, 'Bern', 5); CALL dv.load('orders', '2024-01-02');
TRUNCATE stage_order; INSERT INTO stage_order VALUES (10, 1, 'Oslo', 5); CALL dv.load('orders', '2024-01-03');
-- Both are delivered, and order 11 changed later: Bern.
INSERT INTO stage_order VALUES (11, 1, 'Bern', 5); CALL dv.load('orders', '2024-01-04');
-- Both change at once, and disagree.
UPDATE stage_order SET amount = 6; CALL dv.load('orders', '2024-01-05');
-- Order 11 goes to another customer, which leaves order 10: Oslo.
TRUNCATE stage_order; INSERT INTO stage_order VALUES (11, 2, 'Rome', 5); CALL dv.load('orders', '2024-01-06');
-- Order 10 loses its customer, who then has no row left.
TRUNCATE stage_order; INSERT INTO stage_order VALUES (10, NULL, 'Oslo', 5); CALL dv.load('orders', '2024-01-07');
SELECT id, city, dv_valid_from::date, dv_valid_to::date
FROM sat_city_history JOIN hub_customer USING (customer_hk) ORDER BY id, dv_valid_from;

-- A source's key is exact: these are three rows of the source, but one of the hub.
CREATE TABLE stage_code (id text, city text);
SELECT dv.create_source('code', 'stage_code', '{id}', 'incremental');
SELECT dv.create_satellite('sat_code', 'hub_customer', 'code');
INSERT INTO stage_code VALUES ('7', 'Oslo'); CALL dv.load('code', '2024-01-01');
UPDATE stage_code SET id = ' 7', city = 'Bern'; CALL dv.load('code', '2024-01-02');
UPDATE stage_code SET id = '7', city = 'Oslo'; CALL dv.load('code', '2024-01-03');
UPDATE stage_code SET id = '7 ', city = 'Riga'; CALL dv.load('code', '2024-01-04');
SELECT count(*) FROM code_current;
SELECT id, city, dv_valid_from::date FROM sat_code_history JOIN hub_customer USING (customer_hk) ORDER BY 3;

SET client_min_messages = warning;
DROP SCHEMA incremental CASCADE;
