-- The definitions of marts; src/mart/mart.h explains nodes and columns.

CREATE TABLE dv.catalog_mart (
    mart       regclass PRIMARY KEY,
    kind       text NOT NULL,
    history    boolean NOT NULL,
    complete   boolean NOT NULL,
    periodic   boolean NOT NULL,
    first_date date,
    last_date  date
);
COMMENT ON TABLE dv.catalog_mart IS 'Catalog: the dimensions, facts, aggregates and wide views.';

CREATE TABLE dv.catalog_mart_node (
    mart        regclass,
    node        int,
    parent      int NOT NULL,
    reach       text NOT NULL,
    relation    regclass,
    via         regclass,
    from_column text,
    to_column   text,
    key         int[] NOT NULL,
    satellites  regclass[] NOT NULL,
    PRIMARY KEY (mart, node)
);
COMMENT ON TABLE dv.catalog_mart_node IS 'Catalog: the tables that each mart reaches, and how.';

CREATE TABLE dv.catalog_mart_column (
    mart        regclass,
    place       int,
    name        text NOT NULL,
    purpose     text NOT NULL,
    node        int NOT NULL,
    relations   regclass[] NOT NULL,
    sources     text[] NOT NULL, -- a column of each of the relations
    dimension   regclass,
    unit        text,
    aggregation text,
    PRIMARY KEY (mart, place)
);
COMMENT ON TABLE dv.catalog_mart_column IS 'Catalog: the columns of each mart, and where they come from.';

SELECT pg_catalog.pg_extension_config_dump('dv.catalog_mart', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_mart_node', '');
SELECT pg_catalog.pg_extension_config_dump('dv.catalog_mart_column', '');

CREATE VIEW dv.marts AS
SELECT mart, kind, c.relkind <> 'v' AS materialized, n.relation AS built_on, history, complete
  FROM dv.catalog_mart JOIN dv.catalog_mart_node n USING (mart)
       JOIN pg_catalog.pg_class c ON c.oid = mart
 WHERE n.node = 0;
COMMENT ON VIEW dv.marts IS 'Each dimension, fact, aggregate and wide view.';

CREATE VIEW dv.bus_matrix AS
SELECT mart AS fact, dimension, pg_catalog.left(name, -4) AS role, name AS key_column
  FROM dv.catalog_mart_column WHERE purpose = 'dimension';
COMMENT ON VIEW dv.bus_matrix IS 'Which fact or aggregate uses which dimension, in which role.';

CREATE VIEW dv.measures AS
SELECT name AS measure, unit, aggregation, mart AS fact
  FROM dv.catalog_mart_column WHERE purpose = 'measure';
COMMENT ON VIEW dv.measures IS 'Each measure with its definition, and the facts and aggregates that have it.';

GRANT SELECT ON dv.catalog_mart, dv.catalog_mart_node, dv.catalog_mart_column, dv.marts,
    dv.bus_matrix, dv.measures TO PUBLIC;

CREATE FUNCTION dv.create_dimension(
    name text, hub regclass, satellites regclass[], history boolean DEFAULT true,
    materialized boolean DEFAULT false, complete boolean DEFAULT false,
    same_as regclass DEFAULT NULL, first_of text[] DEFAULT NULL, columns text[] DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_dimension';
COMMENT ON FUNCTION dv.create_dimension IS 'Makes a dimension of a hub and its satellites, of type 2 or 1.';

CREATE FUNCTION dv.add_attributes(
    dimension regclass, satellites regclass[], columns text[] DEFAULT NULL,
    via regclass[] DEFAULT NULL, prefix text DEFAULT NULL, names text[] DEFAULT NULL,
    key text[] DEFAULT NULL, first_of text[] DEFAULT NULL, roles text[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_add_attributes';
COMMENT ON FUNCTION dv.add_attributes IS 'Adds columns to a dimension: of satellites, also across many-to-one links, or of a reference table.';

CREATE FUNCTION dv.create_date_dimension(name text, first date, last date)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_date_dimension';
COMMENT ON FUNCTION dv.create_date_dimension IS 'Makes a dimension with a row per day.';

CREATE FUNCTION dv.create_fact(
    name text, parent regclass, satellites regclass[], measures text[],
    degenerate_keys text[] DEFAULT NULL, business_date text DEFAULT NULL,
    materialized boolean DEFAULT false, unit text DEFAULT NULL, aggregation text DEFAULT NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_fact';
COMMENT ON FUNCTION dv.create_fact IS 'Makes a fact of a link, hub, PIT table or bridge, and its _as_of function.';

CREATE FUNCTION dv.add_measures(
    fact regclass, measures text[], satellites regclass[] DEFAULT NULL, names text[] DEFAULT NULL,
    unit text DEFAULT NULL, aggregation text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_add_measures';
COMMENT ON FUNCTION dv.add_measures IS 'Adds measures to a fact or an aggregate.';

CREATE FUNCTION dv.add_dimension(
    fact regclass, dimension regclass, role text DEFAULT NULL, via regclass[] DEFAULT NULL,
    date_column text DEFAULT NULL, roles text[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_add_dimension';
COMMENT ON FUNCTION dv.add_dimension IS 'Gives a fact the key of a dimension, as it was at the business date.';

CREATE FUNCTION dv.create_aggregate(
    name text, fact regclass, group_by text[], measures text[] DEFAULT NULL,
    materialized boolean DEFAULT false)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_aggregate';
COMMENT ON FUNCTION dv.create_aggregate IS 'Makes the totals of a fact by some of its columns and its dimensions'' attributes.';

CREATE FUNCTION dv.create_wide_view(name text, fact regclass)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dv_create_wide_view';
COMMENT ON FUNCTION dv.create_wide_view IS 'Makes one view of a fact with the attributes of its dimensions.';

CREATE FUNCTION dv.extend_wide_view(view regclass)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dv_extend_wide_view';
COMMENT ON FUNCTION dv.extend_wide_view IS 'Adds to a wide view the columns that its fact and dimensions have gained.';

CREATE FUNCTION dv.stretches(show text, drivers int, widths int[], VARIADIC timelines "any")
RETURNS SETOF record LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 2
AS 'MODULE_PATHNAME', 'dv_stretches';
COMMENT ON FUNCTION dv.stretches IS 'Internal: lays the timelines of one key side by side.';

CREATE FUNCTION dv.reference_key(VARIADIC parts "any") RETURNS uuid
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dv_reference_key';
COMMENT ON FUNCTION dv.reference_key IS 'The dv_key of a reference table''s row: like dv.hash_key, but nothing is trimmed.';

CREATE FUNCTION dv.convert_or_null(value "any", type anyelement) RETURNS anyelement
LANGUAGE c STABLE PARALLEL UNSAFE COST 100 AS 'MODULE_PATHNAME', 'dv_convert_or_null';
COMMENT ON FUNCTION dv.convert_or_null IS 'Internal: a value of a retyped column in the type that a mart keeps.';

CREATE FUNCTION dv.fact_as_of(fact anyelement, at timestamptz) RETURNS SETOF anyelement
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'dv_fact_as_of';
COMMENT ON FUNCTION dv.fact_as_of IS 'Internal: what each fact''s _as_of function calls.';

CREATE FUNCTION dv.refuse_stale(fact regclass) RETURNS uuid
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dv_refuse_stale';
COMMENT ON FUNCTION dv.refuse_stale IS 'Internal: says that a materialized dimension lacks a key.';
