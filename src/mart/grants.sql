CREATE TABLE dv.catalog_sensitive (
    satellite regclass PRIMARY KEY
);
COMMENT ON TABLE dv.catalog_sensitive IS 'Catalog: the satellites that dv.grant_vault() leaves out.';
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_sensitive', '');
GRANT SELECT ON dv.catalog_sensitive TO PUBLIC;

CREATE FUNCTION dv.grant_mart(role regrole, mart regclass)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_grant_mart';
COMMENT ON FUNCTION dv.grant_mart IS 'Lets a role read a mart with its dimensions and summaries, and nothing behind it.';

CREATE FUNCTION dv.grant_vault(role regrole, schemas regnamespace[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_grant_vault';
COMMENT ON FUNCTION dv.grant_vault IS 'Lets a role read the raw and business vault, without staging history or sensitive satellites.';

CREATE FUNCTION dv.mark_sensitive(satellite regclass, sensitive boolean DEFAULT true)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_mark_sensitive';
COMMENT ON FUNCTION dv.mark_sensitive IS 'Keeps a satellite out of dv.grant_vault(), and takes back what was granted on it.';
