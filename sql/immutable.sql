-- Immutable satellites keep the earliest state, and list what came after it.
\pset null (null)
CREATE SCHEMA immutable;
SET search_path = immutable;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, account text, amount numeric, op text);
SELECT dv.create_source('payment', 'stage', '{id}', operation_column => 'op');
SELECT dv.create_hub('hub_account', '{account}');
SELECT dv.create_link('link_payment', '{hub_account}', dependent_keys => '{id}');
SELECT dv.create_satellite('sat_payment', 'link_payment', 'payment', immutable => true);
CREATE VIEW kept AS
SELECT id, amount, dv_valid_from::date, dv_valid_to::date
FROM sat_payment_history JOIN link_payment USING (payment_hk) ORDER BY 1;
CREATE VIEW changes AS
SELECT id, c.dv_load_ts::date, dv_is_original, dv_deleted, amount
FROM sat_payment_changes c JOIN link_payment USING (payment_hk) ORDER BY 1, 2;

-- Delivered again as they were, they draw no warning.
INSERT INTO stage VALUES (1, 'A', 10, 'I'), (2, 'A', 20, 'I'), (3, 'A', 30, 'I');
CALL dv.load('payment', '2024-01-02');
CALL dv.load('payment', '2024-01-03');
TABLE changes;

-- A change and a delete are not applied.  The load warns, and its repeat does not.
TRUNCATE stage; INSERT INTO stage VALUES (1, 'A', 11, 'U'), (2, NULL, NULL, 'D');
CALL dv.load('payment', '2024-01-04');
CALL dv.load('payment', '2024-01-04');
-- Going back to the original is a change too.
TRUNCATE stage; INSERT INTO stage VALUES (1, 'A', 10, 'U'); CALL dv.load('payment', '2024-01-05');
TABLE kept;
TABLE changes;

-- The earliest state is the original, even if it comes last.  Payment 2 only moves back in time.
TRUNCATE stage; INSERT INTO stage VALUES (2, 'A', 20, 'I'), (3, 'A', 29, 'I'); CALL dv.load('payment', '2024-01-01');
TABLE kept;
TABLE changes;

-- One made afterwards is the same.
SELECT dv.create_satellite('sat_again', 'link_payment', 'payment', immutable => true);
SELECT count(*) AS rows, count(a.dv_hashdiff = b.dv_hashdiff OR NULL) AS same
FROM sat_payment_changes a FULL JOIN sat_again_changes b USING (payment_hk, dv_load_ts, dv_is_original);
SET client_min_messages = warning;
DROP TABLE sat_again CASCADE;
RESET client_min_messages;

-- Column changes reach the view.
ALTER TABLE stage ADD memo text; ALTER TABLE stage RENAME amount TO total;
SELECT dv.rename_column('payment', 'amount', 'total');
TRUNCATE stage; INSERT INTO stage VALUES (3, 'A', 30, 'U', 'refund'); CALL dv.load('payment', '2024-01-06');
SELECT dv_is_original, total, memo FROM sat_payment_changes WHERE payment_hk = dv.hash_key('A', 3) ORDER BY dv_load_ts;

-- An immutable set, from snapshots: a member that is added, and the set's end, are not applied.
CREATE TABLE stage_leg (account text, leg smallint);
SELECT dv.create_source('leg', 'stage_leg', '{account,leg}');
SELECT dv.create_satellite('sat_leg', 'hub_account', 'leg', multi_active => true, immutable => true);
INSERT INTO stage_leg VALUES ('A', 1), ('A', 2); CALL dv.load('leg', '2024-01-01');
ALTER TABLE stage_leg ALTER leg TYPE int;
INSERT INTO stage_leg VALUES ('A', 3); CALL dv.load('leg', '2024-01-02');
TRUNCATE stage_leg; CALL dv.load('leg', '2024-01-03', force => true);
SELECT array_agg(leg ORDER BY leg) FROM sat_leg_current;
SELECT dv_load_ts::date, dv_is_original, dv_deleted, array_agg(leg ORDER BY leg) FROM sat_leg_changes GROUP BY 1, 2, 3 ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA immutable CASCADE;
