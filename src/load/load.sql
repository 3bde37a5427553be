CREATE PROCEDURE dv.load(source regclass, load_ts timestamptz DEFAULT NULL,
                         force boolean DEFAULT false, note text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_load';
COMMENT ON PROCEDURE dv.load IS 'Loads a source''s staging relation into its history and all that it feeds.';

CREATE FUNCTION dv.ingest(source regclass, events jsonb, load_ts timestamptz DEFAULT NULL)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_ingest';
COMMENT ON FUNCTION dv.ingest IS 'Loads one JSON event, or an array of them, and returns the load''s id.';

