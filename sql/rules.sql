-- The business vault: dv.create_rule(), and its refreshes.
\pset tuples_only on
\pset format unaligned
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE ROLE regress_dv_ruler;
CREATE SCHEMA rules AUTHORIZATION regress_dv_ruler;
SET ROLE regress_dv_ruler;
SET search_path = rules;

CREATE TABLE stage (id int, spent int);
SELECT dv.create_source('crm', 'stage', '{id}'), dv.create_hub('hub_customer', '{id}');
SELECT dv.create_satellite('sat_customer', 'hub_customer', 'crm');
CREATE PROCEDURE deliver(day int, VARIADIC spent int[]) LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM stage;
    INSERT INTO stage SELECT i, s FROM unnest(spent) WITH ORDINALITY u (s, i) WHERE s IS NOT NULL;
    CALL dv.load('crm', make_date(2024, 1, day));
END $$;
CALL deliver(10, 50, 500);
CALL deliver(20, 150, 600);

-- A rule is filled at once, with its history.  It finds the inputs of a body like this itself.
CREATE FUNCTION tier_of(t timestamptz) RETURNS TABLE (id text, tier text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, CASE WHEN spent >= 1000 THEN 'gold' WHEN spent >= 100 THEN 'silver' ELSE 'none' END
    FROM sat_customer_as_of(t) JOIN hub_customer USING (customer_hk);
END;
SELECT dv.create_rule('tier', 'tier_of(timestamptz)', '{id}');
SELECT dv.create_satellite('sat_tier', 'hub_customer', 'tier');
SELECT dv.create_hub('hub_tier', '{tier}');
SELECT dv.create_link('link_rank', '{hub_customer, hub_tier}');
SELECT dv.create_effectivity_satellite('eff_rank', 'link_rank', 'tier', '{customer}');

CREATE VIEW shown AS
SELECT 'tier ' || id || ': ' || string_agg(coalesce(tier, 'gone') || ' on ' || extract(day FROM s.dv_load_ts),
                                           ', ' ORDER BY s.dv_load_ts)
FROM sat_tier s JOIN hub_customer USING (customer_hk) WHERE id IS NOT NULL GROUP BY id
UNION ALL
SELECT 'link: ' || string_agg(id || ' ' || tier || ' since ' || extract(day FROM l.dv_load_ts), ', ' ORDER BY id, tier)
FROM link_rank l JOIN hub_customer USING (customer_hk) JOIN hub_tier USING (tier_hk)
ORDER BY 1;
TABLE shown;

-- What is derived is marked, and names the function.  The raw hub stays the source's.
SELECT * FROM dv.business_vault ORDER BY object::text;
SELECT DISTINCT dv_record_source FROM sat_tier_history;
SELECT DISTINCT dv_record_source FROM hub_customer WHERE id IS NOT NULL;

-- A refresh evaluates only the new time; with nothing new, nothing.
CREATE VIEW evaluated AS
SELECT string_agg(extract(day FROM last_load_ts)::text, ' ' ORDER BY load_id)
FROM dv.loads WHERE source = 'tier'::regclass;
CALL deliver(30, 150, NULL);
CALL dv.refresh('tier');
CALL dv.refresh('tier');
TABLE evaluated;
TABLE shown;

-- A late delivery is evaluated, and so is all after it.
CALL deliver(15, 2000, 500);
CALL dv.refresh('tier');
TABLE evaluated;
TABLE shown;

-- A second input, whose late row changes results that are stored: customer 1 was never gold.
CREATE TABLE stage_refund (id int, refund int);
SELECT dv.create_source('refunds', 'stage_refund', '{id}', 'incremental');
SELECT dv.create_satellite('sat_refund', 'hub_customer', 'refunds');
CREATE OR REPLACE FUNCTION tier_of(t timestamptz) RETURNS TABLE (id text, tier text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, CASE WHEN net >= 1000 THEN 'gold' WHEN net >= 100 THEN 'silver' ELSE 'none' END
    FROM sat_customer_as_of(t) JOIN hub_customer USING (customer_hk)
    LEFT JOIN sat_refund_as_of(t) USING (customer_hk), LATERAL (SELECT spent - coalesce(refund, 0)) n (net);
END;
CALL dv.refresh('tier');
SELECT inputs FROM dv.catalog_derived WHERE object = 'tier'::regclass;
SELECT dv.change_cursor('sat_tier') AS seen \gset
SELECT dv.ingest('refunds', '{"id": 1, "refund": 1500}', '2024-01-12') > 0;
CALL dv.refresh('tier');
TABLE shown;
SELECT string_agg(tier, ' ' ORDER BY tier) FROM hub_tier;
SELECT dv_key = dv.hash_key(1), dv_changed_from FROM dv.changes_since('sat_tier', :'seen');

-- "until" takes later results back, and the next refresh brings them again.
CALL dv.refresh('tier', '2024-01-12');
TABLE shown;
CALL dv.refresh('tier', '2024-01-01');
SELECT count(*) FROM tier UNION ALL SELECT count(*) FROM link_rank WHERE dv_load_id <> 0;
CALL dv.refresh('tier');
TABLE shown;

-- A rule on a rule, on Mondays in Tokyo.  The time zone is the rule's, whoever refreshes.
CREATE FUNCTION census_of(t timestamptz) RETURNS TABLE (tier text, members bigint, day date)
LANGUAGE sql STABLE AS 'SELECT tier, count(*), t::date FROM sat_tier_as_of(t) GROUP BY tier';
SELECT dv.create_rule('census', 'census_of(timestamptz)', '{tier}', '{sat_tier}', '1 week',
                      time_zone => 'Asia/Tokyo');
SELECT dv_valid_from, tier, members, day FROM census_history ORDER BY 1, 2;

-- A function that is made again may have more columns.
DROP FUNCTION census_of;
CALL dv.refresh('census');
CREATE FUNCTION census_of(t timestamptz) RETURNS TABLE (tier text, members bigint, day date, top bool)
LANGUAGE sql STABLE AS $$SELECT tier, count(*), NULL::date, tier <> 'none' FROM sat_tier_as_of(t) GROUP BY tier$$;
CALL dv.refresh('census');
SELECT dv_valid_from, dv_valid_to, tier, members, top FROM census_history ORDER BY 1, 3;

-- A key that the raw hub lacks is an error, until a raw source brings it.
CREATE FUNCTION next_of(t timestamptz) RETURNS TABLE (id int) LANGUAGE sql STABLE
AS 'SELECT max(id) + 1 FROM crm_as_of(t) HAVING count(*) > 1';
SELECT dv.create_rule('next', 'next_of(timestamptz)', '{id}', '{crm}');
SELECT dv.create_tracking_satellite('sat_next', 'hub_customer', 'next');
SELECT dv.ingest('refunds', '{"id": 3, "refund": 0}', '2024-01-30') > 0;
SELECT dv.create_tracking_satellite('sat_next', 'hub_customer', 'next');
SELECT dv_load_ts, dv_record_source FROM hub_customer WHERE id = '3';

-- Raw and derived stay apart, and no rule feeds what it stands on.
CALL dv.load('tier');
SELECT dv.ingest('tier', '{}');
SELECT dv.alter_source('tier', on_error => 'quarantine');
SELECT dv.map('tier', 'hub_customer');
SELECT dv.map('crm', 'hub_tier', '{spent}');
CREATE FUNCTION loop_of(t timestamptz) RETURNS TABLE (tier text) LANGUAGE sql STABLE
AS 'SELECT tier || tier FROM hub_tier WHERE dv_load_ts <= t AND tier IS NOT NULL';
SELECT dv.create_rule('loop', 'loop_of(timestamptz)', '{tier}', '{hub_tier}');
SELECT dv.map('loop', 'hub_tier');

-- Bad functions and arguments.
CREATE FUNCTION restless(timestamptz) RETURNS TABLE (id int) LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION nameless(timestamptz) RETURNS int LANGUAGE sql STABLE AS 'SELECT 1';
CREATE FUNCTION torn(timestamptz) RETURNS TABLE (id int, v int) LANGUAGE sql STABLE AS 'VALUES (1, 1), (1, 2)';
SELECT dv.create_rule('bad', 'restless(timestamptz)', '{id}', '{crm}');
SELECT dv.create_rule('bad', 'nameless(timestamptz)', '{id}', '{crm}');
SELECT dv.create_rule('bad', 'lower(text)', '{id}', '{crm}');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{di}', '{crm}');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{id}');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{id}', '{stage}');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{id}', '{crm}', '0 days');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{id}', '{crm}', start => '2024-01-01');
SELECT dv.create_rule('bad', 'torn(timestamptz)', '{id}', '{crm}');

-- An input cannot be dropped; the source behind it can, and the rule keeps its history.
SET client_min_messages = warning;
DROP TABLE sat_tier CASCADE;
DROP TABLE refunds CASCADE;
CALL dv.refresh('tier');
TABLE shown;

-- Another role may stand on what it can read, and refresh only its own.
RESET ROLE;
CREATE ROLE regress_dv_reader;
GRANT ALL ON SCHEMA rules TO regress_dv_reader;
GRANT SELECT ON sat_customer TO regress_dv_reader;
SET ROLE regress_dv_reader;
CREATE FUNCTION total_of(t timestamptz) RETURNS TABLE (one int, total bigint) LANGUAGE sql STABLE
RETURN (SELECT ROW(1, sum(spent)) FROM sat_customer_as_of(t));
SELECT dv.create_rule('total', 'total_of(timestamptz)', '{one}', '{crm}');
SELECT dv.create_rule('total', 'total_of(timestamptz)', '{one}');
SELECT string_agg(total::text, ' ' ORDER BY dv_valid_from) FROM total_history;
CALL dv.refresh('tier');
RESET ROLE;

DROP SCHEMA rules CASCADE;
DROP ROLE regress_dv_ruler, regress_dv_reader;
SELECT count(*) FROM dv.catalog_rule;
