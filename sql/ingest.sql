-- dv.ingest: JSON events straight into the vault.
\pset null (null)
CREATE SCHEMA ingest;
SET search_path = ingest;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (order_no int, customer text, amount numeric, op text);
SELECT dv.create_source('orders', 'stage', '{order_no}', operation_column => 'op');
SELECT dv.create_hub('hub_order', '{order_no}');
SELECT dv.create_hub('hub_customer', '{customer}');
SELECT dv.create_link('link_sale', '{hub_order,hub_customer}');
SELECT dv.create_satellite('sat_sale', 'link_sale', 'orders');
CREATE VIEW sales AS
SELECT order_no, customer, amount FROM sat_sale_current JOIN link_sale USING (sale_hk)
JOIN hub_order USING (order_hk) JOIN hub_customer USING (customer_hk) ORDER BY 1;

-- A transaction reads its own write, and a rollback takes it back.  The staging table is not read.
INSERT INTO stage VALUES (9, 'not read', 0, 'I');
BEGIN;
SELECT dv.ingest('orders', '{"order_no": 1, "customer": "Ann", "amount": 9.50, "op": "I"}') AS id \gset
TABLE sales;
SELECT :id = dv.last_load_id() AS is_last, status, rows_new FROM dv.loads WHERE load_id = :id;
SAVEPOINT before_update;
SELECT FROM dv.ingest('orders', '{"order_no": 1, "customer": "Ann", "amount": 12, "op": "U"}');
TABLE sales;
ROLLBACK TO before_update;
TABLE sales;
ROLLBACK;
TABLE sales;

-- An array is one load.  A field may be in another case; one left out is NULL.
DROP TABLE stage;
SELECT FROM dv.ingest('orders', '[{"order_no": 1, "customer": "Ann", "amount": 5, "op": "I"},
                                  {"ORDER_NO": "2", "Customer": "Bob", "op": "I"}]', '2024-01-01');
SELECT FROM dv.ingest('orders', '{"order_no": 1, "op": "D"}', '2024-01-02');
SELECT FROM dv.ingest('orders', '[]');
SELECT order_no, customer, amount, dv_valid_from::date, dv_valid_to::date FROM orders_history ORDER BY 1;

-- Many calls in one statement are a version each.
SELECT count(dv.ingest('orders', jsonb_build_object('order_no', 3, 'customer', 'Cy', 'amount', i, 'op', 'U')))
FROM generate_series(1, 5) i;
SELECT array_agg(amount ORDER BY dv_valid_from) FROM orders_history WHERE order_no = 3;

-- One bad event fails the call.
SELECT dv.ingest('orders', '[{"order_no": 4, "op": "I"}, {"order_no": 5, "colour": "red", "op": "I"}]');
SELECT dv.ingest('orders', NULL);
SELECT dv.ingest('orders', '42');

-- Or it is quarantined as it came.  Order 4 loads, and the empty event is skipped.
SELECT dv.alter_source('orders', on_error => 'quarantine');
SELECT FROM dv.ingest('orders', '[
    {"order_no": 4, "op": "I"}, {},
    {"order_no": 5, "colour": "red", "op": "I"},
    {"order_no": 6, "amount": "much", "op": "I"},
    {"order_no": 7, "amount": 1, "Amount": 2, "op": "I"},
    {"order_no": 8},
    {"order_no": 1.5, "op": "I"}, {"order_no": 3000000000, "op": "I"}, {"order_no": [9], "op": "I"},
    {"customer": "Ann", "op": "I"}, "text", null, [1]]');
SELECT reason, row_data FROM dv.errors WHERE load_id = dv.last_load_id() ORDER BY reason COLLATE "C", row_data::text;
SELECT rows_read, rows_new, rows_skipped, rows_rejected FROM dv.loads WHERE load_id = dv.last_load_id();

-- Values take their columns' types: the same row from the staging table is a repeat.
CREATE TYPE mood AS ENUM ('good', 'bad');
CREATE TYPE place AS (city text, zip int);
CREATE TABLE stage_typed (id uuid, ok boolean, big bigint, ratio float8, day date, at timestamptz, span interval,
                          raw bytea, mood mood, tags int[], place place, doc jsonb, note json, label varchar(9),
                          code char(4), sent timestamptz, lsn pg_lsn);
SELECT dv.create_source('typed', 'stage_typed', '{id}', 'incremental', 'sent', 'lsn');
SELECT FROM dv.ingest('typed', '{
    "id": "00000000-0000-0000-0000-00000000000A", "ok": true, "big": 9007199254740993, "ratio": 0.1,
    "day": "2024-02-29", "at": "2024-01-01T12:00:00+02:00", "span": "P1DT2H", "raw": "\\x01ff", "mood": "good",
    "tags": [1, null], "place": {"city": "Oslo", "zip": 150}, "doc": {"a": [1]}, "note": "hi", "label": 42,
    "code": "ab", "sent": "2024-01-01T00:00:00Z", "lsn": "0/10"}');
\x on
SELECT dv_load_ts, dv_load_seq, id, ok, big, ratio, day, at, span, raw, mood, tags, place, doc, note, label, code FROM typed;
\x off
INSERT INTO stage_typed VALUES ('00000000-0000-0000-0000-00000000000a', true, 9007199254740993, 0.1, '2024-02-29',
    '2024-01-01 10:00Z', '1 day 2 hours', '\x01ff', 'good', '{1,NULL}', '(Oslo,150)', '{"a": [1]}', '"hi"', '42',
    'ab', '2024-01-01', '0/10');
CALL dv.load('typed');
SELECT rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id();
SELECT dv.alter_source('typed', on_error => 'quarantine');
SELECT FROM dv.ingest('typed', (
    SELECT jsonb_agg('{"id": "00000000-0000-0000-0000-00000000000b", "sent": "2024-01-02", "lsn": "0/20"}' || misfit)
    FROM jsonb_array_elements('[{"ok": 2}, {"day": "2023-02-29"}, {"mood": "so-so"}, {"tags": ["x"]},
                                {"tags": {"a": 1}}, {"place": [1]}, {"place": {"zip": "x"}}, {"raw": "\\xz"},
                                {"place": {"street": "Storgata"}},
                                {"sent": "soon"}, {"lsn": 7}]') misfit));
SELECT split_part(reason, ', for key', 1) AS reason FROM dv.errors WHERE load_id = dv.last_load_id() ORDER BY 1;

-- Dates and times are read alike under any settings, also within other types.
CREATE TYPE visit AS (who text, day date);
CREATE TABLE stage_when (id int, d date, t time, tz timetz, ts timestamp, at timestamptz, span interval,
                         days date[], during tstzrange, visits visit[], coded text);
SELECT dv.create_source('whens', 'stage_when', '{id}', 'incremental', on_error => 'quarantine');
SELECT dv.type_column('whens', 'coded', 'date', 'DDMMYYYY');
INSERT INTO stage_when VALUES
    (1, '2024-02-01', '24:00', '10:00:00.5-03:30', '2024-02-01 10:00', '2024-02-01 10:00:00.123456Z', '-1 day 2 hours',
     '{{2024-02-01},{NULL}}', '[2024-02-01,)', ARRAY[('Ann', '2024-02-01')::visit], '11022024'),
    (2, '0044-03-15 BC', NULL, NULL, '12345-01-01', '0044-03-15 10:00Z BC', '-1 year -2 days', '{infinity}', 'empty', NULL, NULL),
    (3, '-infinity', NULL, NULL, 'infinity', '2024-02-01 00:00Z', NULL, '{2024-02-01}', '[2024-02-01,2024-03-01)', NULL, '11022024');
CALL dv.load('whens', '2024-01-01');
SET timezone = 'Asia/Kolkata';
SELECT jsonb_agg(s) AS written FROM stage_when s \gset
SET datestyle = 'SQL, DMY';
SET intervalstyle = 'sql_standard';
-- What to_jsonb() writes is the same row, and so is a date alone for midnight in UTC.
SELECT FROM dv.ingest('whens', :'written'::jsonb || '{"id": 3, "d": "-infinity", "ts": "infinity", "at": "2024-02-01",
    "days": "{2024-02-01}", "during": "[2024-02-01,2024-03-01)", "coded": 11022024}', '2024-01-02Z');
SELECT rows_unchanged, rows_duplicate, rows_changed, rows_rejected FROM dv.loads WHERE load_id = dv.last_load_id();
SELECT FROM dv.ingest('whens', (
    SELECT jsonb_agg('{"id": 4}' || unclear)
    FROM jsonb_array_elements('[{"d": "01/02/2024"}, {"d": "today"}, {"d": "24-02-01"}, {"d": 20240201},
        {"d": "2024-02-01T23:00Z"}, {"t": "now"}, {"t": "10:00+02"}, {"tz": "10:00"}, {"ts": "2024-02-01T10:00+02"},
        {"at": "2024-02-01T10:00"}, {"at": "2024-02-01 10:00 IST"}, {"span": "-1 2:00"}, {"days": [["today"]]},
        {"days": "{01/02/2024}"}, {"during": "[now,)"}, {"visits": [{"day": "today"}]}, {"visits": ["(Ann,today)"]}]') unclear));
SELECT split_part(reason, ', for key', 1) AS reason FROM dv.errors WHERE load_id = dv.last_load_id()
ORDER BY reason COLLATE "C";
-- A load time keeps its offset, and is UTC without one.  A sequence may outgrow its first type.
CREATE TABLE stage_sent (id int, sent timestamp, seq int);
SELECT dv.create_source('sent', 'stage_sent', '{id}', 'incremental', 'sent', 'seq');
SELECT FROM dv.ingest('sent', '[{"id": 1, "sent": "2024-02-01T10:00:00", "seq": 1}, {"id": 2, "sent": "2024-02-01", "seq": 2},
                                {"id": 3, "sent": "2024-02-01T10:00:00+02:00", "seq": 3000000000}]');
SELECT dv.ingest('sent', '{"id": 4, "sent": "today", "seq": 4}');
SET timezone = 'UTC';
SET datestyle = 'ISO';
RESET intervalstyle;
SELECT id, dv_load_ts, dv_load_seq FROM sent ORDER BY id;

-- A value is bad whichever error its type gives for it.  Any other error ends the call, cleanly.
CREATE FUNCTION broken(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'out of order'; END $$;
CREATE DOMAIN checked AS int CHECK (broken(VALUE));
CREATE TABLE stage_odd (id int, words tsquery, grid int[], checked checked[]);
SELECT dv.create_source('odd', 'stage_odd', '{id}', 'incremental', on_error => 'quarantine');
SELECT FROM dv.ingest('odd', '[{"id": 1, "words": "a b &"}, {"id": 2, "grid": [[[[[[[1]]]]]]]}]');
SELECT reason FROM dv.errors WHERE load_id = dv.last_load_id() ORDER BY reason COLLATE "C";
\set SHOW_CONTEXT never
SELECT dv.ingest('odd', '{"id": 3, "checked": [1]}');
\set SHOW_CONTEXT errors
DO $$ BEGIN
    PERFORM dv.ingest('odd', '{"id": 4}');
    PERFORM dv.ingest('odd', '{"id": 5, "checked": [1]}');
EXCEPTION WHEN raise_exception THEN
    PERFORM dv.ingest('odd', '{"id": 6}');
END $$;
SELECT id FROM odd_current;

-- An event can mark a column of any type as unchanged.
CREATE TABLE stage_doc (id int, n int, tags int[]);
SELECT dv.create_source('doc', 'stage_doc', '{id}', 'incremental', unchanged_marker => '?');
SELECT FROM dv.ingest('doc', '{"id": 1, "n": 1, "tags": [1, 2]}');
SELECT FROM dv.ingest('doc', '{"id": 1, "n": 2, "tags": "?"}');
-- A column added to the staging table is a field from then on.
ALTER TABLE stage_doc ADD colour text;
SELECT FROM dv.ingest('doc', '{"id": 1, "n": "?", "tags": "?", "colour": "red"}');
SELECT n, tags, colour FROM doc_history ORDER BY dv_valid_from;

-- Snapshot sources and REPEATABLE READ are refused.
SELECT dv.create_source('whole', 'stage_doc', '{id}');
SELECT dv.ingest('whole', '{"id": 1}');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dv.ingest('doc', '{"id": 1}');
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA ingest CASCADE;
