CREATE TABLE dv.catalog_snapshot (
    object     regclass PRIMARY KEY,
    parent     regclass NOT NULL,   -- of a bridge, the hub where it starts
    members    regclass[] NOT NULL, -- the satellites, or the path
    from_roles text[] NOT NULL,     -- for each link of a path; empty for a PIT
    to_roles   text[] NOT NULL,     -- for each but the last
    stems      text[] NOT NULL,     -- of the columns' names: each key's, then each satellite's
    every      interval NOT NULL,
    start      timestamptz NOT NULL,
    time_zone  text NOT NULL,
    thin_every interval[] NOT NULL DEFAULT '{}',
    thin_keep  interval[] NOT NULL DEFAULT '{}',
    earliest   timestamptz NOT NULL DEFAULT 'infinity', -- at the last refresh: the first key,
    latest     timestamptz NOT NULL DEFAULT '-infinity' -- and the latest delivery
);
COMMENT ON TABLE dv.catalog_snapshot IS 'Catalog: the PIT tables and bridges.';
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_snapshot', '');
GRANT SELECT ON dv.catalog_snapshot TO PUBLIC;

CREATE FUNCTION dv.create_pit(
    name text, parent regclass, satellites regclass[], every interval DEFAULT '1 day',
    start timestamptz DEFAULT NULL, time_zone text DEFAULT 'UTC')
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_pit';
COMMENT ON FUNCTION dv.create_pit IS 'Makes a point-in-time table: for each key and snapshot, the live row of each satellite.';

CREATE FUNCTION dv.create_bridge(
    name text, hub regclass, path regclass[], every interval DEFAULT '1 day',
    start timestamptz DEFAULT NULL, time_zone text DEFAULT 'UTC',
    from_roles text[] DEFAULT NULL, to_roles text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_bridge';
COMMENT ON FUNCTION dv.create_bridge IS 'Makes a bridge: for each snapshot, the paths from a hub over links or their effectivity satellites.';

CREATE FUNCTION dv.thin_snapshots(target regclass, every interval[], keep interval[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_thin_snapshots';
COMMENT ON FUNCTION dv.thin_snapshots IS 'Says which old snapshots of a PIT table or bridge its refreshes keep.';
