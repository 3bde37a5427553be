-- VOLATILE keeps the planner from moving the call below a staging view's joins
-- and filters.  Its cost makes a parallel plan worth while.
CREATE FUNCTION dv.stage_row(source regclass, load_ts timestamptz, filter bigint, VARIADIC "any")
RETURNS bytea
LANGUAGE c VOLATILE PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'dv_stage_row';
COMMENT ON FUNCTION dv.stage_row IS 'Internal: types, hashes and filters a row during a load''s scan.';

