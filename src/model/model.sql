CREATE FUNCTION dv.create_source(
    name text, staging regclass, key text[], delivery text DEFAULT NULL,
    load_ts_column text DEFAULT NULL, sequence_column text DEFAULT NULL,
    operation_column text DEFAULT NULL, on_error text DEFAULT 'fail',
    record_source text DEFAULT NULL, exclude text[] DEFAULT NULL, scope text[] DEFAULT NULL,
    record_source_column text DEFAULT NULL, unchanged_marker text DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_source';
COMMENT ON FUNCTION dv.create_source IS 'Makes the persistent staging table of a staging relation.';

CREATE FUNCTION dv.alter_source(source regclass, on_error text DEFAULT NULL,
                                staging regclass DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_alter_source';
COMMENT ON FUNCTION dv.alter_source IS 'Changes what a source does with bad rows, or where it reads.';

CREATE FUNCTION dv.create_hub(name text, keys text[], case_sensitive boolean DEFAULT true)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_hub';
COMMENT ON FUNCTION dv.create_hub IS 'Makes a hub: a row per business key.';

CREATE FUNCTION dv.create_link(name text, hubs regclass[], roles text[] DEFAULT NULL,
                               dependent_keys text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_link';
COMMENT ON FUNCTION dv.create_link IS 'Makes a link: a row per relationship between hubs.';

CREATE FUNCTION dv.map(source regclass, target regclass, columns text[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_map';
COMMENT ON FUNCTION dv.map IS 'Feeds a hub or link from a source, or an unmapped satellite again.';

CREATE FUNCTION dv.unmap(source regclass, target regclass)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_unmap';
COMMENT ON FUNCTION dv.unmap IS 'Stops feeding a hub, link or satellite from a source. Its rows stay.';

CREATE FUNCTION dv.create_satellite(
    name text, parent regclass, source regclass, payload text[] DEFAULT NULL,
    columns text[] DEFAULT NULL, multi_active boolean DEFAULT false,
    immutable boolean DEFAULT false)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_satellite';
COMMENT ON FUNCTION dv.create_satellite IS 'Makes a satellite: the history of what a source says of a hub or link.';

CREATE FUNCTION dv.create_effectivity_satellite(
    name text, link regclass, source regclass, driving_key text[] DEFAULT NULL,
    columns text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_effectivity_satellite';
COMMENT ON FUNCTION dv.create_effectivity_satellite IS 'Makes a satellite of when each relationship held.';

CREATE FUNCTION dv.create_tracking_satellite(
    name text, parent regclass, source regclass, kind text DEFAULT 'status',
    columns text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_tracking_satellite';
COMMENT ON FUNCTION dv.create_tracking_satellite IS 'Makes a satellite of when each key appeared, changed and went, or was delivered.';

CREATE FUNCTION dv.create_reference(name text, source regclass, key text[] DEFAULT NULL,
                                    payload text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_reference';
COMMENT ON FUNCTION dv.create_reference IS 'Makes a historised code table on its natural key.';

CREATE FUNCTION dv.rename_column(source regclass, old text, new text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_rename_column';
COMMENT ON FUNCTION dv.rename_column IS 'Gives a source''s column a new name, with no false versions.';

CREATE FUNCTION dv.retire_column(source regclass, name text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_retire_column';
COMMENT ON FUNCTION dv.retire_column IS 'Reads a column as NULL until the source brings it back. Its history stays.';

CREATE FUNCTION dv.retype_column(source regclass, name text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_retype_column';
COMMENT ON FUNCTION dv.retype_column IS 'Keeps a column''s old values under another name, and starts a new column.';

CREATE FUNCTION dv.type_column(
    source regclass, name text, type regtype, format text DEFAULT NULL,
    decimal_mark text DEFAULT NULL, thousands_mark text DEFAULT NULL,
    time_zone text DEFAULT NULL, null_values text[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_type_column';
COMMENT ON FUNCTION dv.type_column IS 'Reads a text column of the staging relation as a type, in one declared form.';

