-- A row stays when the source is unmapped or dropped, so that no cursor misses what it did.
CREATE TABLE dv.catalog_feed (
    relation  regclass,
    source_id bigint,
    PRIMARY KEY (relation, source_id)
);
COMMENT ON TABLE dv.catalog_feed IS 'Catalog: the sources that have ever fed each table.';

CREATE TABLE dv.catalog_derived (
    object  regclass PRIMARY KEY,
    kind    text NOT NULL,
    inputs  regclass[] NOT NULL,
    cursors jsonb -- an array like inputs: where the last refresh left off
);
COMMENT ON TABLE dv.catalog_derived IS 'Catalog: the objects that are a function of other tables.';

SELECT pg_catalog.pg_extension_config_dump('dv.catalog_feed', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_derived', '');
GRANT SELECT ON dv.catalog_feed, dv.catalog_derived TO PUBLIC;

CREATE FUNCTION dv.change_cursor(relation regclass) RETURNS jsonb
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'dv_change_cursor';
COMMENT ON FUNCTION dv.change_cursor IS 'How far a table has changed, as the calling query sees it.';

CREATE FUNCTION dv.changes_since(relation regclass, since jsonb, until jsonb DEFAULT NULL)
RETURNS TABLE (dv_key uuid, dv_changed_from timestamptz)
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'dv_changes_since';
COMMENT ON FUNCTION dv.changes_since IS 'The keys whose rows changed between two cursors, and from when. A NULL key means all.';

CREATE FUNCTION dv.high_water_mark(source regclass) RETURNS timestamptz
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'dv_high_water_mark';
COMMENT ON FUNCTION dv.high_water_mark IS 'The latest load time that a source has accepted.';

CREATE FUNCTION dv.high_water_sequence(source regclass) RETURNS bigint
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'dv_high_water_sequence';
COMMENT ON FUNCTION dv.high_water_sequence IS 'The greatest sequence that a source has accepted.';

CREATE PROCEDURE dv.load_all(sources regclass[] DEFAULT NULL, load_ts timestamptz DEFAULT NULL,
                             force boolean DEFAULT false, note text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_load_all';
COMMENT ON PROCEDURE dv.load_all IS 'Loads sources under one load time, committing each, and refreshes what depends on them.';

CREATE PROCEDURE dv.refresh(target regclass, until timestamptz DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_refresh';
COMMENT ON PROCEDURE dv.refresh IS 'Brings a PIT table, bridge, rule or materialized mart up to date.';

