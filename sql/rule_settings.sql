-- A rule gives the same results, with the same rights, whoever refreshes it.
\pset tuples_only on
\pset format unaligned
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE ROLE regress_dv_author;
CREATE SCHEMA AUTHORIZATION regress_dv_author;
CREATE SCHEMA "Rule, settings" AUTHORIZATION regress_dv_author;
SET ROLE regress_dv_author;
SET search_path = "$user", "Rule, settings";

CREATE TABLE stage (id int);
CREATE TABLE "Rule, settings".rate AS SELECT 2 AS rate;
INSERT INTO stage VALUES (1);
SELECT dv.create_source('crm', 'stage', '{id}'), dv.create_hub('hub_id', '{id}');
SELECT dv.create_pit('pit', 'hub_id', ARRAY[dv.create_tracking_satellite('sat', 'hub_id', 'crm')]);
CALL dv.load('crm', '2024-01-10');

CREATE FUNCTION seen_at(t timestamptz) RETURNS TABLE (id int, seen text) LANGUAGE sql STABLE AS $$
    SELECT id, concat_ws(' | ', current_user, rate, t, interval '1 day', 1 / 3::float8, 'a'::bytea)
    FROM crm_as_of(t), rate
$$;
SELECT dv.create_rule('seen', 'seen_at(timestamptz)', '{id}', '{crm}');
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'trigger on % runs as %', TG_TABLE_NAME, current_user;
    RETURN NULL;
END $$;
CREATE TRIGGER tell AFTER INSERT ON seen FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER tell AFTER INSERT ON pit FOR EACH ROW EXECUTE FUNCTION tell();

-- A superuser with other settings, and a temporary table of the same name.
RESET ROLE;
RESET search_path;
SET timezone = 'Asia/Tokyo';
SET datestyle = 'German';
SET intervalstyle = 'iso_8601';
SET extra_float_digits = -5;
SET bytea_output = 'escape';
CREATE TEMP TABLE rate AS SELECT 99 AS rate;
CALL dv.load_all('{regress_dv_author.crm}', '2024-01-11 00:00+00');
SELECT seen FROM regress_dv_author.seen_history ORDER BY dv_valid_from;
SELECT current_user = session_user, current_setting('timezone'), current_setting('search_path');
RESET ALL;

-- Replacing a function that the rule's calls changes the whole history; a source's new column, nothing.
SET ROLE regress_dv_author;
CREATE FUNCTION bonus(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + 1;
CREATE FUNCTION bonus_at(t timestamptz) RETURNS TABLE (id int, bonus int) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, bonus(id) FROM crm_as_of(t);
END;
SELECT dv.create_rule('bonuses', 'bonus_at(timestamptz)', '{id}');
CREATE OR REPLACE FUNCTION bonus(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + 100;
CALL dv.refresh('bonuses');
SELECT bonus FROM bonuses_history;
ALTER TABLE stage ADD extra int;
CALL dv.load('crm', '2024-01-12 00:00+00');
CALL dv.refresh('bonuses');
SELECT count(*) = 2 + 2 + 1 FROM dv.loads WHERE source = 'bonuses'::regclass;

-- No other session would find this one.
CREATE FUNCTION pg_temp.fleeting(timestamptz) RETURNS TABLE (id int) LANGUAGE sql STABLE AS 'SELECT 1';
SELECT dv.create_rule('bad', 'pg_temp.fleeting(timestamptz)', '{id}', '{crm}');

RESET ROLE;
SET client_min_messages = warning;
DROP OWNED BY regress_dv_author CASCADE;
DROP ROLE regress_dv_author;
