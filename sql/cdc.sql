-- CDC sources: operations, sequences, retries and the marker for unchanged values.
\pset null (null)
CREATE SCHEMA cdc;
SET search_path = cdc;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id text, v text, op text);
SELECT dv.create_source('item', 'stage', '{id}', operation_column => 'op');
SELECT dv.create_hub('hub_item', '{id}');
SELECT dv.create_satellite('sat_item', 'hub_item', 'item');

-- Each key gets the operation that it is named for, in three spellings.
CREATE TABLE codes AS
SELECT DISTINCT spelling AS op
FROM unnest('{I,U,C,R,insert,update,create,read,2,4,D,delete,1,0,3}'::text[]) code,
     unnest(ARRAY[lower(code), upper(code), initcap(code)]) spelling;
INSERT INTO stage SELECT op, 'before', 'I' FROM codes; CALL dv.load('item', '2024-01-01');
UPDATE stage SET v = 'after', op = id; CALL dv.load('item', '2024-01-02');
SELECT coalesce(v, 'deleted') AS state, string_agg(op, ' ' ORDER BY op COLLATE "C") AS operations
FROM codes LEFT JOIN item_current ON id = op GROUP BY 1 ORDER BY 1;
SELECT rows_changed, rows_deleted, rows_skipped FROM dv.loads WHERE load_id = dv.last_load_id();

-- Anything else is bad.
\set VERBOSITY terse
TRUNCATE stage; INSERT INTO stage VALUES ('A', 'x', 'truncate'); CALL dv.load('item');
UPDATE stage SET op = ''; CALL dv.load('item');
UPDATE stage SET op = NULL; CALL dv.load('item');
UPDATE stage SET op = 'I'; INSERT INTO stage VALUES ('A', 'x', 'D'); CALL dv.load('item', '2024-01-03');
\set VERBOSITY default

-- Of a delete only the key counts, so these agree.  It makes no hub row.
TRUNCATE stage; INSERT INTO stage VALUES ('A', 'x', 'D'), ('A', 'y', 'delete'); CALL dv.load('item', '2024-01-03');
SELECT count(*) AS hub_rows FROM hub_item WHERE id = 'A';
-- Yet it is remembered: it ends the insert that comes late.
TRUNCATE stage; INSERT INTO stage VALUES ('A', 'x', 'I'); CALL dv.load('item', '2024-01-02');
SELECT v, dv_load_ts::date, dv_deleted FROM sat_item WHERE item_hk = dv.hash_key('A') ORDER BY 2;

-- A sequence orders the changes of one instant, and all are kept.  Operations may be numbers.
CREATE TABLE stage_seq (id text, v text, op int, seq bigint);
SELECT dv.create_source('seq', 'stage_seq', '{id}', sequence_column => 'seq', operation_column => 'op');
SELECT dv.create_satellite('sat_seq', 'hub_item', 'seq');
INSERT INTO stage_seq VALUES ('K', 'c', 2, 40), ('K', 'a', 2, -10), ('K', 'a', 3, 20), ('K', 'b', 4, 20), ('K', 'b', 1, 30);
CALL dv.load('seq', '2024-01-01');
-- The time comes first, so a lower sequence on the next day is later.
TRUNCATE stage_seq; INSERT INTO stage_seq VALUES ('K', 'd', 4, 5); CALL dv.load('seq', '2024-01-02');
-- A change may be late within its instant.
TRUNCATE stage_seq; INSERT INTO stage_seq VALUES ('K', 'a2', 4, 15); CALL dv.load('seq', '2024-01-01');
SELECT v, dv_load_seq, dv_valid_from::date, dv_valid_to::date, dv_is_current FROM sat_seq_history ORDER BY 3, 2;
SELECT v AS after_the_first_instant FROM sat_seq_as_of('2024-01-01');
UPDATE stage_seq SET seq = NULL; CALL dv.load('seq', '2024-01-03');

-- A pg_lsn is ordered as a number: 0/A is before 0/10, and that before 1/0.
CREATE TABLE stage_wal (id text, v text, op "char", lsn pg_lsn);
SELECT dv.create_source('wal', 'stage_wal', '{id}', sequence_column => 'lsn', operation_column => 'op');
CREATE VIEW wal_rows AS
SELECT '0/0'::pg_lsn + dv_load_seq AS lsn, v, dv_deleted FROM wal ORDER BY dv_load_ts, dv_load_seq;
INSERT INTO stage_wal VALUES ('K', 'b', 'u', '0/10'), ('K', 'a', 'c', '0/A'), ('K', 'b', 'u', '0/20'), ('K', NULL, 'd', '1/0');
CALL dv.load('wal');

-- Under the clock, a retried batch replays nothing, even after later changes or mixed with them.
CALL dv.load('wal');
INSERT INTO stage_wal VALUES ('K', 'c', 'c', '1/10'); CALL dv.load('wal');
DELETE FROM stage_wal WHERE lsn = '1/10'; CALL dv.load('wal');
TABLE wal_rows;
SELECT rows_read, rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id();
-- A known sequence with other data is news.
TRUNCATE stage_wal; INSERT INTO stage_wal VALUES ('K', 'z', 'u', '0/A'); CALL dv.load('wal');
SELECT v FROM wal_current;

-- Options that do not go together.
SELECT dv.create_source('bad', 'stage_seq', '{id}', sequence_column => 'seq');
SELECT dv.create_source('bad', 'stage_seq', '{id}', 'cdc');
SELECT dv.create_source('bad', 'stage_seq', '{id}', 'incremental', operation_column => 'op');
SELECT dv.create_source('bad', 'stage_seq', '{id}', unchanged_marker => '?');

-- The marker keeps the value before, in text, JSON and binary columns.
CREATE TABLE stage_doc (id text, n int, body text, meta jsonb, raw bytea, op text, ts date);
SELECT dv.create_source('doc', 'stage_doc', '{id}', 'cdc', 'ts', operation_column => 'op', unchanged_marker => '?');
SELECT dv.create_satellite('sat_body', 'hub_item', 'doc', '{body}');
CREATE VIEW docs AS SELECT dv_valid_from::date, n, body, meta, raw FROM doc_history ORDER BY 1;
INSERT INTO stage_doc VALUES
    ('K', 1, 'first', '[1]', '\x01', 'I', '2024-01-02'),
    ('K', 2, '?', '"?"', '?', 'U', '2024-01-04'),
    ('K', 2, '?', '"?"', '?', 'U', '2024-01-05'),  -- no change
    ('K', 3, '?', NULL, '\x03', 'U', '2024-01-06'),
    ('K', NULL, NULL, NULL, NULL, 'D', '2024-01-08'),
    ('K', 4, '?', '[4]', '\x04', 'I', '2024-01-09');  -- there is no value before
CALL dv.load('doc');
CALL dv.load('doc');
TABLE docs;

-- A late change is what the markers after it stand for.
TRUNCATE stage_doc; INSERT INTO stage_doc VALUES ('K', 1, 'late', '[2]', '\x02', 'U', '2024-01-03');
CALL dv.load('doc');
TABLE docs;
SELECT body, dv_valid_from::date, dv_valid_to::date FROM sat_body_history ORDER BY 2;

-- The marker in a link's column keeps the relationship.
CREATE TABLE stage_task (id text, owner text, n int, op text, ts date);
SELECT dv.create_source('task', 'stage_task', '{id}', 'cdc', 'ts', operation_column => 'op', unchanged_marker => '?');
SELECT dv.create_hub('hub_owner', '{owner}');
SELECT dv.create_link('link_task', '{hub_item,hub_owner}');
SELECT dv.create_effectivity_satellite('eff_task', 'link_task', 'task');
CREATE VIEW owners AS
SELECT owner, l.dv_load_ts::date AS linked, dv_valid_from::date, dv_valid_to::date
FROM link_task l JOIN hub_owner USING (owner_hk) LEFT JOIN eff_task_history USING (task_hk)
WHERE l.dv_load_id > 0 ORDER BY 2;
-- While the version before is yet to come, the owner is missing.
INSERT INTO stage_task VALUES ('T', '?', 3, 'U', '2024-01-03'); CALL dv.load('task');
TABLE owners;
-- Once it has come, the link row without an owner is gone, as if all had come in order.
TRUNCATE stage_task; INSERT INTO stage_task VALUES ('T', 'Ann', 1, 'I', '2024-01-01'); CALL dv.load('task');
TABLE owners;
TRUNCATE stage_task; INSERT INTO stage_task VALUES ('T', 'Bob', 2, 'U', '2024-01-02'); CALL dv.load('task');
TABLE owners;

-- A key with many changes takes no quadratic time, be its batch new or retried in part.
CREATE TABLE stage_hot (id int, n int, seq int);
SELECT dv.create_source('hot', 'stage_hot', '{id}', 'incremental', sequence_column => 'seq');
INSERT INTO stage_hot SELECT 1, g / 2, g FROM generate_series(1, 100000) g;
SET statement_timeout = '30s';
CALL dv.load('hot');
UPDATE stage_hot SET n = (seq + 50000) / 2, seq = seq + 50000;
CALL dv.load('hot');
RESET statement_timeout;
SELECT rows_new, rows_changed, rows_unchanged FROM dv.loads WHERE source = 'hot'::regclass ORDER BY load_id;
SELECT count(*) AS versions FROM hot_history;
-- A sequence beyond all that are loaded reads a few pages, however long the key's history is.
BEGIN;
SELECT pg_stat_get_xact_blocks_fetched('hot_pkey'::regclass) AS before \gset
SELECT FROM dv.ingest('hot', '{"id": 1, "n": 0, "seq": 150001}');
SELECT pg_stat_get_xact_blocks_fetched('hot_pkey'::regclass) - :before < 20 AS few_pages;
COMMIT;

SET client_min_messages = warning;
DROP SCHEMA cdc CASCADE;
