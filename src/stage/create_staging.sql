CREATE FUNCTION dv.create_staging(
    name text,
    like_relation regclass = NULL,
    header text = NULL,
    delimiter text = ',')
RETURNS regclass
LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_staging';

COMMENT ON FUNCTION dv.create_staging IS
    'makes a staging table like a relation, or with a text column for each name in a header line';

