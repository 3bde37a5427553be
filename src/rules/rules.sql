-- A rule is also a source, whose staging name is that of its function.
CREATE TABLE dv.catalog_rule (
    rule      regclass PRIMARY KEY,
    every     interval, -- NULL for each delivery time of its inputs
    start     timestamptz,
    time_zone text NOT NULL,
    digest    bytea,    -- of the function's definition at the last refresh
    schemas   text[] NOT NULL DEFAULT '{}' -- its creator's search path
);
COMMENT ON TABLE dv.catalog_rule IS 'Catalog: the rules of the business vault.';
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_rule', '');

CREATE VIEW dv.business_vault AS
SELECT f.relation AS object,
       CASE WHEN f.relation = s.source THEN 'rule'
            WHEN sat.kind = 'reference' THEN 'reference'
            WHEN sat.kind IS NOT NULL THEN 'satellite'
            WHEN t.hubs = '{}' THEN 'hub'
            ELSE 'link' END AS kind,
       s.source AS rule,
       s.record_source
FROM dv.catalog_feed f
JOIN dv.catalog_source s ON s.id = f.source_id AND s.is_rule
LEFT JOIN dv.catalog_satellite sat ON sat.satellite = f.relation
LEFT JOIN dv.catalog_target t ON t.target = f.relation;
COMMENT ON VIEW dv.business_vault IS 'A row per derived table and rule that feeds it.';

GRANT SELECT ON dv.catalog_rule, dv.business_vault TO PUBLIC;

CREATE FUNCTION dv.create_rule(
    name text, function regprocedure, key text[], inputs regclass[] DEFAULT NULL,
    every interval DEFAULT NULL, start timestamptz DEFAULT NULL, time_zone text DEFAULT 'UTC')
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_rule';
COMMENT ON FUNCTION dv.create_rule IS 'Makes a derived source, whose snapshots are a function''s results over time.';

