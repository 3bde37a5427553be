-- The model.  Everyone may read it, as pg_dump needs, so it holds no source
-- data.  Only the extension's own code writes it.  Columns of a source are
-- referred to by their ordinal, which never changes.  No catalog table has a
-- foreign key: a parallel restore fills them in any order.

CREATE SEQUENCE dv.source_id_seq;

CREATE TABLE dv.catalog_source (
    source               regclass PRIMARY KEY,
    staging_schema       text NOT NULL,
    staging_name         text NOT NULL,
    delivery             text NOT NULL,
    on_error             text NOT NULL,
    record_source        text NOT NULL,
    key                  int[] NOT NULL,
    scope                int[] NOT NULL,
    record_source_column int,
    unchanged_marker     text,
    exclude              text[] NOT NULL,
    exclude_retired      text[] NOT NULL DEFAULT '{}', -- those of them that may be absent
    id                   bigint NOT NULL UNIQUE DEFAULT pg_catalog.nextval('dv.source_id_seq'), -- in cursors
    is_rule              boolean NOT NULL DEFAULT false
);
COMMENT ON TABLE dv.catalog_source IS 'Catalog: the sources.';

CREATE TABLE dv.catalog_column (
    source         regclass,
    ordinal        int,             -- from 0; -1 load time, -2 sequence, -3 operation
    name           text NOT NULL,
    label          text NOT NULL,   -- what it is hashed under; never reused
    retired        boolean NOT NULL DEFAULT false,
    successor      int,             -- the column that took over when it was retyped
    control_type   regtype,         -- of a column that is not data, and so not stored
    rule_type      regtype,         -- from here on, its hard rule
    format         text,
    decimal_mark   text,
    thousands_mark text,
    time_zone      text,
    null_values    text[],
    PRIMARY KEY (source, ordinal)
);
COMMENT ON TABLE dv.catalog_column IS 'Catalog: the columns of each source.';

CREATE TABLE dv.catalog_target (
    target         regclass PRIMARY KEY,
    hash_column    text NOT NULL,
    keys           text[] NOT NULL,     -- business keys, or dependent keys
    case_sensitive boolean NOT NULL,
    hubs           regclass[] NOT NULL, -- empty for a hub
    roles          text[] NOT NULL,
    is_derived     boolean              -- fed by rules; NULL until it is first mapped
);
COMMENT ON TABLE dv.catalog_target IS 'Catalog: the hubs and links.';

CREATE TABLE dv.catalog_mapping (
    source  regclass,
    target  regclass,
    columns int[],
    PRIMARY KEY (source, target, columns)
);
CREATE INDEX ON dv.catalog_mapping (target);
COMMENT ON TABLE dv.catalog_mapping IS 'Catalog: which source columns feed which hub or link.';

CREATE TABLE dv.catalog_satellite (
    satellite      regclass PRIMARY KEY,
    kind           text NOT NULL,
    parent         regclass,        -- NULL for a reference table
    source         regclass,        -- NULL once the source is dropped
    columns        int[] NOT NULL,
    payload        int[] NOT NULL,
    follows_source boolean NOT NULL, -- new columns join the payload
    driving_roles  int[] NOT NULL,
    immutable      boolean NOT NULL,
    mapped         boolean NOT NULL DEFAULT true
);
CREATE INDEX ON dv.catalog_satellite (source);
COMMENT ON TABLE dv.catalog_satellite IS 'Catalog: the satellites and reference tables.';

CREATE TABLE dv.catalog_part (
    owner regclass,
    role  text,
    part  regclass NOT NULL UNIQUE,
    PRIMARY KEY (owner, role)
);
COMMENT ON TABLE dv.catalog_part IS 'Catalog: the tables and views that come with an object.';

SELECT pg_catalog.pg_extension_config_dump('dv.source_id_seq', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_source', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_column', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_target', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_mapping', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_satellite', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_part', '');

GRANT SELECT ON dv.catalog_source, dv.catalog_column, dv.catalog_target, dv.catalog_mapping,
    dv.catalog_satellite, dv.catalog_part, dv.source_id_seq TO PUBLIC;

CREATE FUNCTION dv.forget_dropped() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_forget_dropped';
COMMENT ON FUNCTION dv.forget_dropped IS 'Internal: keeps the catalog true when tables are dropped.';

CREATE EVENT TRIGGER datavault_forget_dropped ON sql_drop EXECUTE FUNCTION dv.forget_dropped();
ALTER EVENT TRIGGER datavault_forget_dropped ENABLE ALWAYS;

