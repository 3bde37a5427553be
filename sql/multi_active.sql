-- Multi-active satellites: a parent's state is the set of its live rows' distinct payloads.
\pset null (null)
CREATE SCHEMA multi_active;
SET search_path = multi_active;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, person text, kind text, phone text, op text);
SELECT dv.create_source('phone', 'stage', '{id}', operation_column => 'op');
SELECT dv.create_hub('hub_person', '{person}');
SELECT dv.create_satellite('sat_phone', 'hub_person', 'phone', '{kind,phone}', multi_active => true);
CREATE VIEW sets AS
SELECT person, dv_valid_from::date, dv_valid_to::date, string_agg(kind || ' ' || phone, ', ' ORDER BY kind, phone)
FROM sat_phone_history JOIN hub_person USING (person_hk) GROUP BY 1, 2, 3 ORDER BY 1, 2;

-- Rows 2 and 3 are one member.
INSERT INTO stage VALUES (1, 'Ann', 'home', '11', 'I'), (2, 'Ann', 'work', '22', 'I'), (3, 'Ann', 'work', '22', 'I');
CALL dv.load('phone', '2024-01-01');
-- So the set stays when one of them goes.
TRUNCATE stage; INSERT INTO stage VALUES (3, NULL, NULL, NULL, 'D'); CALL dv.load('phone', '2024-01-02');
-- A change of one member stores the whole set, with those that were not delivered.
TRUNCATE stage; INSERT INTO stage VALUES (1, 'Ann', 'home', '12', 'U'); CALL dv.load('phone', '2024-01-04');
-- A row that moves changes two sets.
TRUNCATE stage; INSERT INTO stage VALUES (2, 'Bob', 'work', '22', 'U'); CALL dv.load('phone', '2024-01-05');
-- The last member goes.
TRUNCATE stage; INSERT INTO stage VALUES (1, NULL, NULL, NULL, 'D'); CALL dv.load('phone', '2024-01-06');
TABLE sets;
SELECT dv_load_ts::date, dv_deleted, kind, phone FROM sat_phone WHERE person_hk = dv.hash_key('Ann') ORDER BY 1, 3;

-- A late member joins all later sets, so Ann is never deleted.
TRUNCATE stage; INSERT INTO stage VALUES (4, 'Ann', 'cell', '44', 'I'); CALL dv.load('phone', '2024-01-03');
TABLE sets;
SELECT phone FROM sat_phone_as_of('2024-01-04') ORDER BY 1;
SELECT person, phone FROM sat_phone_current JOIN hub_person USING (person_hk) ORDER BY 1;

-- With a sequence, each change within an instant is a set.  A payload of NULLs is a member too.
CREATE TABLE stage_tag (id int, person text, tag text, seq int);
SELECT dv.create_source('tag', 'stage_tag', '{id}', 'incremental', sequence_column => 'seq');
SELECT dv.create_satellite('sat_tag', 'hub_person', 'tag', '{tag}', multi_active => true);
INSERT INTO stage_tag VALUES (1, 'Ann', 'x', 1), (2, 'Ann', NULL, 2), (1, 'Ann', 'y', 3);
CALL dv.load('tag', '2024-01-01');
SELECT dv_load_seq, dv_is_current, array_agg(tag ORDER BY tag) FROM sat_tag_history GROUP BY 1, 2 ORDER BY 1;

-- A large set, and one more member.
TRUNCATE stage_tag; INSERT INTO stage_tag SELECT i, 'Bob', i, 1 FROM generate_series(101, 2100) i;
CALL dv.load('tag', '2024-01-02');
TRUNCATE stage_tag; INSERT INTO stage_tag VALUES (9, 'Bob', 'new', 1); CALL dv.load('tag', '2024-01-03');
SELECT dv_load_ts::date, count(*) FROM sat_tag WHERE person_hk = dv.hash_key('Bob') GROUP BY 1 ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA multi_active CASCADE;
