-- on_error => 'quarantine', dv.errors and dv.alter_source.
\pset null (null)
CREATE SCHEMA quarantine;
SET search_path = quarantine;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, v text, ts date, seq int, op text);
SELECT dv.create_source('item', 'stage', '{id}', 'cdc', 'ts', 'seq', 'op');
CREATE VIEW last_errors AS
SELECT reason, row_data FROM dv.errors WHERE load_id = dv.last_load_id() ORDER BY reason, row_data::text;
INSERT INTO stage VALUES (1, 'loaded', '2024-01-01', 1, 'I'); CALL dv.load('item');

-- Every kind of bad row: seven in all.
TRUNCATE stage;
INSERT INTO stage VALUES
    (1, 'against the loaded row', '2024-01-01', 1, 'I'),
    (NULL, 'no key', '2024-01-02', 1, 'I'),
    (2, 'no time', NULL, 1, 'I'),
    (3, 'no sequence', '2024-01-02', NULL, 'I'),
    (4, 'unknown operation', '2024-01-02', 1, 'X'),
    (5, 'this', '2024-01-02', 1, 'U'),
    (5, 'or that', '2024-01-02', 1, 'U'),
    (5, 'good at another time', '2024-01-03', 1, 'U'),
    (6, 'good', '2024-01-02', 1, 'I'),
    (NULL, '', NULL, NULL, '');  -- blank, so skipped

-- By default the load fails, and leaves nothing.
\set VERBOSITY sqlstate
CALL dv.load('item');
\set VERBOSITY default
SELECT (SELECT count(*) FROM item) AS rows, count(*) AS errors FROM dv.errors WHERE source = 'item'::regclass;

SELECT dv.alter_source('item', on_error => 'ignore');
SELECT dv.alter_source('item', on_error => 'quarantine');
CALL dv.load('item', note => 'dirty.csv');
TABLE last_errors;
SELECT id, v FROM item_current ORDER BY id;
SELECT status, note, rows_read, rows_new, rows_skipped, rows_rejected FROM dv.loads WHERE load_id = dv.last_load_id();

-- A mended row loads in its place.  Here it comes from another staging table.
CREATE TABLE mended (LIKE stage);
INSERT INTO mended VALUES (5, 'this', '2024-01-02', 1, 'U');
SELECT dv.alter_source('item', staging => 'mended');
CALL dv.load('item');
SELECT v, dv_valid_from::date FROM item_history WHERE id = 5 ORDER BY 2;
SELECT dv.alter_source('item', on_error => 'fail');
UPDATE mended SET v = 'or that'; CALL dv.load('item');

-- A quarantined row can go back through dv.ingest, whatever the time zone was.
CREATE TABLE stage_wal (id int, v text, ts date, lsn pg_lsn);
SELECT dv.create_source('wal', 'stage_wal', '{id}', 'incremental', 'ts', 'lsn', on_error => 'quarantine');
INSERT INTO stage_wal VALUES (1, 'this', '2024-01-02', '1/A'), (1, 'or that', '2024-01-02', '1/A');
SET timezone = 'America/Lima';
CALL dv.load('wal');
SET timezone = 'UTC';
SELECT FROM dv.ingest('wal', (SELECT row_data FROM last_errors WHERE row_data->>'v' = 'this'));
SELECT v, dv_load_ts, '0/0'::pg_lsn + dv_load_seq AS lsn FROM wal;

-- In a snapshot, a quarantined key keeps its state.  Key 3 is really absent.
\set VERBOSITY terse
CREATE TABLE stage_full (id int, v text);
SELECT dv.create_source('whole', 'stage_full', '{id}', on_error => 'quarantine');
CREATE VIEW versions AS SELECT id, v, dv_valid_from::date, dv_valid_to::date FROM whole_history ORDER BY 1, 3;
INSERT INTO stage_full VALUES (1, 'a'), (2, 'a'), (3, 'a'); CALL dv.load('whole', '2024-01-01');
TRUNCATE stage_full; INSERT INTO stage_full VALUES (1, 'a'), (1, 'b'), (2, 'b'), (2, 'c'), (4, 'a');
CALL dv.load('whole', '2024-01-03');
TABLE versions;
-- The same file again is a repeat.
CALL dv.load('whole', '2024-01-03');
-- The 3rd said nothing of keys 1 and 2, so what a late snapshot says of them lasts.
TRUNCATE stage_full; INSERT INTO stage_full VALUES (1, 'late'), (3, 'a'); CALL dv.load('whole', '2024-01-02');
TABLE versions;

-- Rows that are sound by themselves may disagree about a satellite's parent.
CREATE TABLE stage_order (order_no int, customer text, city text);
SELECT dv.create_source('orders', 'stage_order', '{order_no}');
SELECT dv.create_hub('hub_customer', '{customer}');
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'orders', '{city}');
INSERT INTO stage_order VALUES (1, 'Ann', 'Oslo'), (2, 'Bob', 'Rome'); CALL dv.load('orders', '2024-01-01');
INSERT INTO stage_order VALUES (3, 'Ann', 'Bern'); UPDATE stage_order SET city = 'Riga' WHERE customer = 'Bob';
CALL dv.load('orders', '2024-01-02');
-- Quarantined, they stay in the staging history, and Ann stays in Oslo until they agree on the 4th.
SELECT dv.alter_source('orders', on_error => 'quarantine');
CALL dv.load('orders', '2024-01-02');
TABLE last_errors;
SELECT order_no, city FROM orders_current WHERE customer = 'Ann' ORDER BY 1;
CALL dv.load('orders', '2024-01-03');
UPDATE stage_order SET city = 'Bern' WHERE customer = 'Ann'; CALL dv.load('orders', '2024-01-04');
SELECT customer, city, dv_valid_from::date, dv_valid_to::date
FROM sat_customer_history JOIN hub_customer USING (customer_hk) ORDER BY 1, 3;

-- A role sees the errors of the sources that it may read.
CREATE ROLE regress_dv_steward;
GRANT USAGE ON SCHEMA quarantine TO regress_dv_steward;
GRANT SELECT ON orders TO regress_dv_steward;
SET ROLE regress_dv_steward;
SELECT source, count(*) FROM dv.errors GROUP BY source;
RESET ROLE;

-- A json value that jsonb cannot hold is shown as a string.
CREATE TABLE stage_json (id int, doc json);
SELECT dv.create_source('docs', 'stage_json', '{id}', on_error => 'quarantine');
INSERT INTO stage_json VALUES (1, '"\u0000"'), (NULL, '"\u0000"'), (2, '[1e1000000]'), (2, '[1]');
CALL dv.load('docs');
SELECT row_data FROM dv.errors WHERE source = 'docs'::regclass ORDER BY row_data::text COLLATE "C";
SELECT id, doc FROM docs_current;

SET client_min_messages = warning;
DROP SCHEMA quarantine CASCADE;
DROP ROLE regress_dv_steward;
