CREATE FUNCTION dv.hash_key(VARIADIC parts "any") RETURNS uuid
AS 'MODULE_PATHNAME', 'dv_hash_key' LANGUAGE c IMMUTABLE PARALLEL SAFE;

COMMENT ON FUNCTION dv.hash_key("any") IS
'The hash key of a business key: XXH3-128 of its trimmed parts, joined with "|"';

CREATE FUNCTION dv.key_text(part "any", case_sensitive boolean DEFAULT true) RETURNS text
AS 'MODULE_PATHNAME', 'dv_key_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION dv.key_text("any", boolean) IS
'One part of a business key as a hub stores it, or NULL if it is missing';

CREATE FUNCTION dv.hash_diff_fields(labels text[], VARIADIC fields "any") RETURNS uuid
AS 'MODULE_PATHNAME', 'dv_hash_diff_fields' LANGUAGE c IMMUTABLE PARALLEL SAFE;

COMMENT ON FUNCTION dv.hash_diff_fields(text[], "any") IS
'Internal: what the planner makes of dv.hash_diff(ROW(...))';

CREATE FUNCTION dv.hash_diff_support(internal) RETURNS internal
AS 'MODULE_PATHNAME', 'dv_hash_diff_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION dv.hash_diff_support(internal) IS
'Internal: the planner support function of dv.hash_diff';

CREATE FUNCTION dv.hash_diff(payload record) RETURNS uuid
AS 'MODULE_PATHNAME', 'dv_hash_diff' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
SUPPORT dv.hash_diff_support;

COMMENT ON FUNCTION dv.hash_diff(record) IS
'A hash of the names and exact values of the columns of a row that are not NULL';

