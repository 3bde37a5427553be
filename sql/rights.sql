-- Who may build, load and read.  None of these roles is a superuser.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA rights;
SET search_path = rights;

CREATE ROLE regress_dv_owner;
CREATE ROLE regress_dv_member IN ROLE regress_dv_owner;
CREATE ROLE regress_dv_reader;
CREATE ROLE regress_dv_stranger;
GRANT USAGE ON SCHEMA rights TO PUBLIC;
GRANT CREATE ON SCHEMA rights TO regress_dv_owner, regress_dv_stranger;

SET ROLE regress_dv_owner;
CREATE TABLE stage (id int, colour text);
SELECT dv.create_source('psa', 'stage', '{id}', on_error => 'quarantine'),
    dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');
INSERT INTO stage VALUES (1, 'red'), (2, 'green'), (NULL, 'secret');
CALL dv.load('psa', '2024-01-01', note => 'by the owner');
DELETE FROM stage WHERE id IS NULL;

-- A member of the owning role loads too.  What its load adds still belongs to the owner.
SET ROLE regress_dv_member;
ALTER TABLE stage ADD size int;
CALL dv.load('psa', '2024-02-01', note => 'by a member');
SELECT relowner::regrole AS owner FROM pg_class WHERE relnamespace = 'rights'::regnamespace
UNION SELECT proowner::regrole FROM pg_proc WHERE pronamespace = 'rights'::regnamespace;

-- Every privilege on the tables does not let a stranger change or load them.
GRANT ALL ON stage, psa, hub TO regress_dv_stranger;
SET ROLE regress_dv_stranger;
CALL dv.load('psa');
\echo :SQLSTATE
\set VERBOSITY terse
CREATE TABLE own_stage AS SELECT 9 AS id;
SELECT dv.create_source('own', 'own_stage', '{id}'), dv.create_hub('hub_own', '{id}');
SELECT dv.map('psa', 'hub_own');
SELECT dv.map('own', 'hub');
SELECT dv.create_satellite('own_sat', 'hub', 'own');
SELECT dv.create_satellite('own_sat', 'hub_own', 'psa');
SELECT dv.create_link('own_link', '{hub_own, hub}');
SELECT dv.unmap('psa', 'hub');

-- Nobody writes the catalog or the log by hand.
SELECT count(*) AS writable FROM pg_class
WHERE relnamespace = 'dv'::regnamespace AND relkind IN ('r', 'v')
    AND has_table_privilege(oid, 'INSERT, UPDATE, DELETE, TRUNCATE');

-- A load reads the stage with the caller's rights.
SET ROLE regress_dv_owner;
REVOKE ALL ON stage, psa, hub FROM regress_dv_stranger;
SET ROLE regress_dv_stranger;
SELECT dv.create_source('peek', 'stage', '{id}');
CALL dv.load('peek');

-- Making an object takes CREATE on the schema, and reading one takes SELECT.
SET ROLE regress_dv_reader;
SELECT dv.create_hub('rights.hub_reader', '{id}');
SELECT colour FROM sat_current;
SELECT colour FROM sat_as_of('2024-01-01');
SET ROLE regress_dv_owner;
GRANT SELECT ON sat, sat_current TO regress_dv_reader;
SET ROLE regress_dv_reader;
SELECT colour FROM sat_current ORDER BY 1;
SELECT colour FROM sat_as_of('2024-01-01') ORDER BY 1;

-- The logs show the sources that a role may read.
SELECT (SELECT count(*) FROM dv.loads) AS loads, (SELECT count(*) FROM dv.errors) AS errors;
SET ROLE regress_dv_owner;
GRANT SELECT ON psa TO regress_dv_reader;
SET ROLE regress_dv_reader;
SELECT source, loaded_by, note FROM dv.loads ORDER BY load_id;
SELECT source, reason, row_data FROM dv.errors;

-- Rows that a policy on the stage hides would count as deleted, so the load fails.
SET ROLE regress_dv_owner;
ALTER TABLE stage ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY only_red ON stage USING (colour = 'red');
CALL dv.load('psa', '2024-03-01');
ALTER TABLE stage NO FORCE ROW LEVEL SECURITY;

-- The same for a policy that hides history from the load.  One for readers alone is fine.
ALTER TABLE sat ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
UPDATE stage SET colour = 'blue' WHERE id = 2;
CALL dv.load('psa', '2024-03-01');
ALTER TABLE sat NO FORCE ROW LEVEL SECURITY;
CALL dv.load('psa', '2024-03-01');
SELECT colour FROM sat_current ORDER BY 1;

-- A column whose values a policy hides does not pass for one that has none.
ALTER TABLE psa ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE sat FORCE ROW LEVEL SECURITY;
SELECT dv.type_column('psa', 'colour', 'int');
ALTER TABLE psa NO FORCE ROW LEVEL SECURITY;
ALTER TABLE sat NO FORCE ROW LEVEL SECURITY;
SELECT colour FROM psa_current ORDER BY 1;

-- A vault can change hands, also while this connection remembers its model.
RESET ROLE;
REASSIGN OWNED BY regress_dv_owner TO regress_dv_stranger;
SET ROLE regress_dv_owner;
CALL dv.load('psa', '2024-04-01');
SET ROLE regress_dv_stranger;
CALL dv.load('psa', '2024-04-01');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA rights CASCADE;
DROP ROLE regress_dv_owner, regress_dv_member, regress_dv_reader, regress_dv_stranger;
