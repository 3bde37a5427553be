-- Inputs on which other Data Vault and snapshot tools have lost or bent history.
\pset null (null)
CREATE SCHEMA cases;
SET search_path = cases;
SET timezone = 'UTC';
SET datestyle = 'ISO';

-- One staging table feeds a source of each kind.  Each source has a satellite, a multi-active
-- satellite and a reference table, so 12 tables must tell the same story.
CREATE TABLE stage (k text, v text, ts date);
CREATE VIEW stage_cdc AS SELECT *, 'U' AS op FROM stage;
CREATE TABLE subjects (name text);
DO $$
DECLARE
    source text;
BEGIN
    PERFORM dv.create_hub('hub_k', '{k}');
    PERFORM dv.create_source('snapshot', 'stage', '{k}', 'snapshot', 'ts');
    PERFORM dv.create_source('incremental', 'stage', '{k}', 'incremental', 'ts');
    PERFORM dv.create_source('cdc', 'stage_cdc', '{k}', 'cdc', 'ts', operation_column => 'op');
    FOREACH source IN ARRAY '{snapshot,incremental,cdc}'::text[] LOOP
        INSERT INTO subjects VALUES
            (source),
            (dv.create_satellite('sat_' || source, 'hub_k', source)),
            (dv.create_satellite('set_' || source, 'hub_k', source, multi_active => true)),
            (dv.create_reference('ref_' || source, source));
    END LOOP;
END $$;
CREATE PROCEDURE load_all() LANGUAGE plpgsql AS $$
BEGIN
    CALL dv.load('snapshot');
    CALL dv.load('incremental');
    CALL dv.load('cdc');
    TRUNCATE stage;
END $$;
CREATE FUNCTION story(name text, OUT versions text, OUT stored bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT string_agg(format('%%L from %%s', v, to_char(dv_valid_from, 'FMDD')),
                                        ', ' ORDER BY dv_valid_from),
                             (SELECT count(*) FROM %1$s WHERE dv_load_ts > '1900-01-01')
                      FROM %1$s_history$q$, name) INTO versions, stored;
END $$;
CREATE VIEW stories AS
SELECT versions, stored, count(*) AS tables FROM subjects, story(name) GROUP BY 1, 2;

-- A value that returns within one call: red, blue, red.
BEGIN;
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'); CALL load_all();
INSERT INTO stage VALUES ('K', 'blue', '2024-01-02'), ('K', 'red', '2024-01-03'); CALL load_all();
TABLE stories;

-- The same call again, and the same deliveries split otherwise, add nothing.
INSERT INTO stage VALUES ('K', 'blue', '2024-01-02'), ('K', 'red', '2024-01-03'); CALL load_all();
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'), ('K', 'red', '2024-01-03'); CALL load_all();
INSERT INTO stage VALUES ('K', 'blue', '2024-01-02'); CALL load_all();
TABLE stories;
ROLLBACK;

-- A value that stays is one version.
BEGIN;
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'); CALL load_all();
INSERT INTO stage VALUES ('K', 'red', '2024-01-02'), ('K', 'red', '2024-01-03'); CALL load_all();
TABLE stories;
ROLLBACK;

-- A row twice is one row, and the duplicate is counted.
BEGIN;
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'), ('K', 'red', '2024-01-01'); CALL load_all();
TABLE stories;
SELECT source, rows_read, rows_new, rows_duplicate FROM dv.loads
WHERE source::text IN (TABLE subjects) ORDER BY load_id;
ROLLBACK;

-- Two values at one time are an error or are quarantined; neither is picked.
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'), ('K', 'blue', '2024-01-01');
\set VERBOSITY terse
CALL dv.load('snapshot');
CALL dv.load('incremental');
CALL dv.load('cdc');
BEGIN;
SELECT FROM unnest('{snapshot,incremental,cdc}'::regclass[]) s, dv.alter_source(s, 'quarantine');
CALL load_all();
TABLE stories;
ROLLBACK;
\set VERBOSITY default
TRUNCATE stage;

-- A late value between two equal ones: red, blue, red.
BEGIN;
INSERT INTO stage VALUES ('K', 'red', '2024-01-01'); CALL load_all();
INSERT INTO stage VALUES ('K', 'red', '2024-01-03'); CALL load_all();
INSERT INTO stage VALUES ('K', 'blue', '2024-01-02'); CALL load_all();
TABLE stories;
ROLLBACK;

-- Case, blanks, NULL and the empty string: five versions.
BEGIN;
INSERT INTO stage VALUES ('K', 'oak', '2024-01-01'); CALL load_all();
INSERT INTO stage VALUES ('K', 'Oak', '2024-01-02'); CALL load_all();
INSERT INTO stage VALUES ('K', 'Oak ', '2024-01-03'); CALL load_all();
INSERT INTO stage VALUES ('K', NULL, '2024-01-04'); CALL load_all();
INSERT INTO stage VALUES ('K', '', '2024-01-05'); CALL load_all();
TABLE stories;
ROLLBACK;

-- Scale is no change, a sign is: two versions, also in an array and in JSON.
CREATE TABLE stage_price (k text, n numeric);
CREATE VIEW stage_prices AS SELECT k, n, ARRAY[n] AS list, to_jsonb(n) AS doc FROM stage_price;
SELECT dv.create_source('price', 'stage_prices', '{k}');
SELECT dv.create_satellite('sat_price', 'hub_k', 'price');
INSERT INTO stage_price VALUES ('K', 1.5); CALL dv.load('price', '2024-01-01');
UPDATE stage_price SET n = 1.50; CALL dv.load('price', '2024-01-02');
UPDATE stage_price SET n = -1.5; CALL dv.load('price', '2024-01-03');
SELECT n, list, doc, dv_valid_from::date FROM sat_price_history ORDER BY dv_valid_from;

-- The separator, the escape and the sign for a missing part may all be in a key: six hub rows.
CREATE TABLE stage_pair (a text, b text);
SELECT dv.create_source('pair', 'stage_pair', '{a,b}');
SELECT dv.create_hub('hub_pair', '{a,b}');
SELECT dv.map('pair', 'hub_pair');
INSERT INTO stage_pair VALUES ('a|', 'b'), ('a', '|b'), ('a\', '|b'), ('a\|', 'b'), ('a', '\N'), ('a', NULL);
CALL dv.load('pair');
SELECT a, b FROM hub_pair WHERE dv_load_id > 0 ORDER BY a COLLATE "C", b COLLATE "C";

-- A link row with a NULL or blank hub key is kept, and points at that hub's ghost.
CREATE TABLE stage_line (o text, p text, d text);
SELECT dv.create_source('line', 'stage_line', '{o}');
SELECT dv.create_hub('hub_' || k, ARRAY[k]) FROM unnest('{o,p,d}'::text[]) k;
SELECT dv.create_link('link_line', '{hub_o,hub_p,hub_d}');
SELECT dv.map('line', 'link_line');
INSERT INTO stage_line VALUES ('O1', 'P1', 'D1'), ('O2', 'P1', NULL), ('O3', ' ', '');
CALL dv.load('line');
SELECT o, p, d, d_hk = '00000000-0000-0000-0000-000000000000' AS d_is_zero
FROM link_line l JOIN hub_o USING (o_hk) JOIN hub_p USING (p_hk) JOIN hub_d USING (d_hk)
WHERE l.dv_load_id > 0 ORDER BY o;

-- Sets {x,y}; {y,x}; {x}; {x,NULL} are three versions.  {x,y} may then return in the same call.
CREATE TABLE stage_tag (k text, n int, tag text, ts date);
SELECT dv.create_source('tag', 'stage_tag', '{k,n}', 'snapshot', 'ts');
SELECT dv.create_satellite('sat_tag', 'hub_k', 'tag', '{tag}', multi_active => true);
INSERT INTO stage_tag VALUES ('K', 1, 'x', '2024-01-01'), ('K', 2, 'y', '2024-01-01'); CALL dv.load('tag');
INSERT INTO stage_tag VALUES ('K', 1, 'y', '2024-01-02'), ('K', 2, 'x', '2024-01-02'); CALL dv.load('tag');
INSERT INTO stage_tag VALUES ('K', 1, 'x', '2024-01-03'); CALL dv.load('tag');
INSERT INTO stage_tag VALUES ('K', 1, 'x', '2024-01-04'), ('K', 2, NULL, '2024-01-04'),
                             ('K', 1, 'x', '2024-01-05'), ('K', 2, 'y', '2024-01-05'); CALL dv.load('tag');
SELECT dv_valid_from::date, array_agg(tag ORDER BY tag) FROM sat_tag_history GROUP BY 1 ORDER BY 1;

-- A driving key returns to its first partner: two link rows, three stretches.
CREATE TABLE stage_route (o text, d text, ts timestamp);
SELECT dv.create_source('route', 'stage_route', '{o,d}', 'incremental', 'ts');
SELECT dv.create_link('link_route', '{hub_o,hub_d}');
SELECT dv.create_effectivity_satellite('eff_route', 'link_route', 'route', '{o}');
CREATE VIEW routes AS
SELECT o, d, dv_valid_from, dv_valid_to, (SELECT count(*) FROM link_route WHERE dv_load_id > 0) AS link_rows
FROM eff_route_history JOIN hub_o USING (o_hk) JOIN hub_d USING (d_hk) ORDER BY o, dv_valid_from;
BEGIN;
INSERT INTO stage_route VALUES ('O1', 'D1', '2024-01-01 08:00'); CALL dv.load('route');
UPDATE stage_route SET d = 'D2', ts = '2024-01-01 10:00'; CALL dv.load('route');
UPDATE stage_route SET d = 'D1', ts = '2024-01-01 15:00'; CALL dv.load('route');
TABLE routes;
ROLLBACK;
-- The same in one call, twice.
BEGIN;
INSERT INTO stage_route VALUES
    ('O1', 'D1', '2024-01-01 08:00'), ('O1', 'D2', '2024-01-01 10:00'), ('O1', 'D1', '2024-01-01 15:00');
CALL dv.load('route');
CALL dv.load('route');
TABLE routes;
ROLLBACK;

-- An increment that moves O1 closes O1-D1, and leaves O2-D1 open.
INSERT INTO stage_route VALUES ('O1', 'D1', '2024-01-01'), ('O2', 'D1', '2024-01-01'); CALL dv.load('route');
TRUNCATE stage_route; INSERT INTO stage_route VALUES ('O1', 'D2', '2024-01-02'); CALL dv.load('route');
TABLE routes;

-- A key that a snapshot lacks is deleted, and its history kept.
INSERT INTO stage SELECT k, 'red', '2024-01-01' FROM unnest('{K1,K2,K3}'::text[]) k; CALL dv.load('snapshot');
DELETE FROM stage WHERE k = 'K2'; UPDATE stage SET ts = '2024-01-02'; CALL dv.load('snapshot');
SELECT k, v, dv_valid_from::date, dv_valid_to::date FROM sat_snapshot_history JOIN hub_k USING (k_hk) ORDER BY k;

-- An empty snapshot is refused, also one of blank rows.  The two keys stay.
TRUNCATE stage; CALL dv.load('snapshot', '2024-01-03');
INSERT INTO stage VALUES ('', NULL, NULL); CALL dv.load('snapshot', '2024-01-03');
SELECT k FROM snapshot_current ORDER BY k;

-- The marker keeps a long value; NULL does not.
CREATE TABLE stage_post (k text, n int, body text, op text);
SELECT dv.create_source('post', 'stage_post', '{k}', operation_column => 'op', unchanged_marker => '<same>');
SELECT dv.create_satellite('sat_post', 'hub_k', 'post');
INSERT INTO stage_post SELECT 'K', 1, string_agg(md5(i::text), ''), 'I' FROM generate_series(1, 1000) i;
CALL dv.load('post', '2024-01-01');
UPDATE stage_post SET n = 2, body = '<same>', op = 'U'; CALL dv.load('post', '2024-01-02');
UPDATE stage_post SET n = 3, body = NULL; CALL dv.load('post', '2024-01-03');
SELECT n, length(body) FROM sat_post_history ORDER BY n;

-- Three changed rows touch about as many pages among 100,000 stored as among 1,000.
CREATE TABLE stage_big (o int, d int, v text);
SELECT dv.create_source('big', 'stage_big', '{o}', 'incremental');
SELECT dv.create_effectivity_satellite('eff_big', 'link_route', 'big', '{o}');
SELECT dv.create_satellite('sat_big', 'hub_o', 'big');
CREATE FUNCTION pages_for_three_rows(new_d int, day date) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    pages CONSTANT text := $q$SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
                              WHERE relnamespace = 'cases'::regnamespace$q$;
    before bigint;
    after bigint;
BEGIN
    TRUNCATE stage_big;
    INSERT INTO stage_big VALUES (1, new_d, 'new'), (500, new_d, 'new'), (1000, new_d, 'new');
    EXECUTE pages INTO before;
    CALL dv.load('big', day);
    EXECUTE pages INTO after;
    RETURN after - before;
END $$;
INSERT INTO stage_big SELECT i, i % 10, 'old' FROM generate_series(1, 1000) i;
CALL dv.load('big', '2024-01-01');
SELECT pages_for_three_rows(11, '2024-01-02') AS among_few \gset
TRUNCATE stage_big; INSERT INTO stage_big SELECT i, i % 10, 'old' FROM generate_series(1001, 100000) i;
CALL dv.load('big', '2024-01-03');
SELECT pages_for_three_rows(12, '2024-01-04') AS among_many \gset
SELECT rows_changed, :among_few > 0 AS pages_were_counted, :among_many < 2 * :among_few AS about_the_same
FROM dv.loads WHERE load_id = dv.last_load_id();

SET client_min_messages = warning;
DROP SCHEMA cases CASCADE;
