-- What users add to a vault's tables applies to a load as it would to INSERT.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA user_additions;
SET search_path = user_additions;

CREATE TABLE stage (id int, colour text);
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');

ALTER TABLE hub ADD checked_by text DEFAULT 'nobody', ADD number int GENERATED ALWAYS AS IDENTITY,
    ADD year numeric GENERATED ALWAYS AS (extract(year FROM dv_load_ts AT TIME ZONE 'UTC')) STORED,
    ADD touched text;
ALTER TABLE sat ADD loud text GENERATED ALWAYS AS (upper(colour)) STORED,
    ADD CONSTRAINT no_pink CHECK (colour <> 'pink');
CREATE INDEX sat_lower ON sat (lower(colour)) WHERE colour <> 'white';
CREATE UNIQUE INDEX one_gold ON sat (colour) WHERE colour = 'gold';
CREATE INDEX hub_year ON hub (year);

-- Large first loads build their indexes in bulk, and still obey them.
\set VERBOSITY terse
INSERT INTO stage SELECT g, 'white' FROM generate_series(1, 10000) g;
UPDATE stage SET colour = 'pink' WHERE id = 1;
CALL dv.load('psa', '2024-01-01');
UPDATE stage SET colour = 'gold' WHERE id <= 2;
CALL dv.load('psa', '2024-01-01');
UPDATE stage SET colour = 'Red' WHERE id = 1;
CALL dv.load('psa', '2024-01-01');
SELECT checked_by, year, count(*), count(DISTINCT number) AS numbers FROM hub GROUP BY 1, 2 ORDER BY 2;

-- So do small ones.
UPDATE stage SET colour = 'pink' WHERE id = 3;
CALL dv.load('psa', '2024-02-01');
UPDATE stage SET colour = 'gold' WHERE id = 3;
CALL dv.load('psa', '2024-02-01');
UPDATE stage SET colour = 'RED' WHERE id = 3;
CALL dv.load('psa', '2024-02-01');
SET enable_seqscan = off;
SELECT colour, loud FROM sat WHERE lower(colour) = 'red' AND colour <> 'white' ORDER BY dv_load_ts;

-- Triggers: before and after each row, and with a transition table.
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.touched := TG_OP;
    RETURN NEW;
END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON hub FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TABLE audit (what text);
CREATE FUNCTION audit_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit VALUES (format('%s of hub key %s', TG_OP, NEW.id));
    RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE ON hub FOR EACH ROW EXECUTE FUNCTION audit_row();
CREATE FUNCTION audit_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit SELECT format('%s of %s in %s', TG_OP, colour, TG_TABLE_NAME) FROM rows;
    RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON sat REFERENCING NEW TABLE AS rows
    FOR EACH STATEMENT EXECUTE FUNCTION audit_rows();
INSERT INTO stage VALUES (10001, 'green'), (10002, 'blue');
CALL dv.load('psa', '2024-03-01');
SELECT what FROM audit ORDER BY what COLLATE "C";
SELECT id, touched FROM hub WHERE touched IS NOT NULL ORDER BY 1;

-- A hub row that moves back keeps what users put in it, and its generated column follows.
UPDATE hub SET checked_by = 'Ada' WHERE id = '10001';
TRUNCATE audit;
CREATE TABLE old_stage AS SELECT 10001 AS id;
SELECT dv.create_source('old', 'old_stage', '{id}');
SELECT dv.map('old', 'hub') \gset
CALL dv.load('old', '2020-01-01');
SELECT id, checked_by FROM hub WHERE year = 2020;
TABLE audit;
RESET enable_seqscan;

-- Triggers see every row of a large first load too.
TRUNCATE audit;
SELECT dv.create_source('second', 'stage', '{id}');
SELECT dv.create_satellite('sat_second', 'hub', 'second');
CREATE TRIGGER audit AFTER INSERT ON sat_second REFERENCING NEW TABLE AS rows
    FOR EACH STATEMENT EXECUTE FUNCTION audit_rows();
CALL dv.load('second', '2024-04-01');
SELECT count(*) FROM audit;

-- Foreign keys from a satellite to its hub, and from a link to its hubs.
CREATE TABLE pair_stage AS SELECT 'a' AS x, 'b' AS y, 1 AS n;
SELECT dv.create_source('pair', 'pair_stage', '{x}'), dv.create_hub('hub_x', '{x}'),
    dv.create_hub('hub_y', '{y}');
SELECT dv.create_link('link_xy', '{hub_x, hub_y}'), dv.create_satellite('sat_x', 'hub_x', 'pair');
SELECT dv.map('pair', 'link_xy') \gset
ALTER TABLE link_xy ADD FOREIGN KEY (x_hk) REFERENCES hub_x, ADD FOREIGN KEY (y_hk) REFERENCES hub_y;
ALTER TABLE sat_x ADD FOREIGN KEY (x_hk) REFERENCES hub_x;
CALL dv.load('pair', '2024-01-01');
SELECT x, y, n FROM sat_x_current JOIN hub_x USING (x_hk);
-- Also with more rows than are written in one batch.
INSERT INTO pair_stage SELECT g, 'b', g FROM generate_series(1, 3000) g;
CALL dv.load('pair', '2024-01-02');
SELECT count(*) FROM sat_x_current;

-- A trigger on an update of the load time fires when a key moves back.
TRUNCATE audit;
DROP TRIGGER touch ON hub;
CREATE OR REPLACE TRIGGER audit AFTER UPDATE OF dv_load_ts ON hub FOR EACH ROW EXECUTE FUNCTION audit_row();
CALL dv.load('old', '2019-01-01');
SELECT what, year FROM audit, hub WHERE id = '10001';

-- A user's function that looks like a reader is left alone, also where a restore made it first.
CREATE FUNCTION a_as_of(date) RETURNS SETOF old_current BEGIN ATOMIC
    SELECT dv_key, dv_load_ts, dv_record_source, dv_load_id, dv_hashdiff, id FROM old WHERE false; END;
CREATE FUNCTION b_as_of(timestamptz) RETURNS SETOF old_current BEGIN ATOMIC
    SELECT dv_key, dv_load_ts, dv_record_source, dv_load_id, dv_hashdiff, id FROM old WHERE false; END;
SELECT pg_get_functiondef('old_as_of'::regproc) AS restore \gset
DROP FUNCTION old_as_of;
:restore;
ALTER TABLE old_stage ADD size int DEFAULT 7;
CALL dv.load('old', '2021-01-01');
SELECT id, size FROM old_as_of('2022-01-01');
SELECT oid::regprocedure AS untouched FROM pg_proc
WHERE proname IN ('a_as_of', 'b_as_of') AND pg_get_functiondef(oid) LIKE '%WHERE false%' ORDER BY proname;

SET client_min_messages = warning;
DROP SCHEMA user_additions CASCADE;
