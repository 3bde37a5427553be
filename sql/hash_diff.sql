-- dv.hash_diff.  hash_key.sql shows the text of each type, and test/xxh128sum the recipe.
\pset null (null)

-- printf 'id\0\0\0\0\00242name\0\0\0\0\003oak' | xxh128sum
SELECT dv.hash_diff(r) FROM (SELECT 'oak' AS name, 42 AS id) AS r;

-- A row of NULLs hashes like no bytes at all; no row has no hash.
SELECT dv.hash_diff(ROW(NULL, NULL)) AS nulls, dv.hash_diff(ROW()) AS no_columns,
    dv.hash_diff(NULL::pg_class) AS no_row;

-- The hash of a select list.  OFFSET makes the server form the row; without it the planner
-- passes the fields, and the two must agree.
CREATE FUNCTION hash_of(list text) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    formed uuid;
    passed uuid;
BEGIN
    EXECUTE format('SELECT dv.hash_diff(r) FROM (SELECT %s OFFSET 0) r', list) INTO formed;
    EXECUTE format('SELECT dv.hash_diff(r)
                    FROM (SELECT %s, NULLIF(g, 1) AS nothing FROM generate_series(1, 1) g) r', list)
        INTO passed;
    ASSERT formed = passed;
    RETURN formed;
END $$;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE price AS (amount numeric, currency text);
CREATE DOMAIN quantity AS int;
CREATE TYPE floatrange AS RANGE (subtype = float8);

-- Not changes.
SELECT a, b, hash_of(a) = hash_of(b) AS same FROM (VALUES
    ('1 a, 2 b', '2 b, 1 a'),
    ('1 a', '1 a, NULL::date b'),
    ('1.5 a', '1.50 a'),
    ('1::int2 a', '1::int8 a'),
    ('10000::int8 a', '10000.0 a'),
    ('1::quantity a', '1 a'),
    ('0.1::real a', '0.1::real::float8 a'),
    ($$'-0'::float8 a$$, '0::float8 a'),
    ($$-'NaN'::float8 a$$, $$'NaN'::real a$$),
    ($$'x'::char(3) a$$, $$'x'::text a$$),
    ($$'x '::varchar a$$, $$'x '::text a$$),
    ($$'x'::name a$$, $$'x'::text a$$),
    ('ARRAY[1, NULL] a', 'ARRAY[1.0, NULL] a'),
    ($$'{-0,0.5}'::real[] a$$, $$'{0,0.5}'::float8[] a$$),
    ('numrange(1.5, 2) a', 'numrange(1.50, 2.0) a'),
    ($$floatrange('-0', 1) a$$, 'floatrange(0, 1) a'),
    ($$'{[1.5,2)}'::nummultirange a$$, $$'{[1.50,2)}'::nummultirange a$$),
    ($$'(1.5,EUR)'::price a$$, $$'(1.50,EUR)'::price a$$),
    ($$'{"x":[1.5]}'::jsonb a$$, $$'{"x": [1.50]}'::jsonb a$$),
    ($$point('-0', 1) a$$, 'point(0, 1) a'),
    ($$E'\n\n<x/>'::xml a$$, $$E'\n<x/>'::xml a$$)
) AS v(a, b);

-- Changes: within each group, every row has a hash of its own.
SELECT what, count(*) AS rows, count(DISTINCT hash_of(list)) AS hashes FROM (VALUES
    ('case and blanks', ARRAY[$$'oak' a$$, $$'Oak' a$$, $$'Oak ' a$$, $$'' a$$, 'NULL a']),
    ('numbers', ARRAY['1.5 a', '-1.5 a', '15 a', '0.15 a', '150000 a', $$'NaN'::numeric a$$]),
    ('floats', ARRAY['0.3::float8 a', '0.1::float8 + 0.2 a', '0.3::real a', '-0.3::float8 a']),
    ('moved values', ARRAY['1 a', '1 b', '1 a, 2 b', '2 a, 1 b', '12 a, 3 b', '1 a, 23 b']),
    ('label or value', ARRAY[$$'bc' a$$, $$'c' ab$$, $$'' abc$$]),
    ('equal labels', ARRAY['1 a, NULL a', 'NULL a, 1 a', '1 a, 2 a', '2 a, 1 a']),
    ('intervals', ARRAY[$$interval '1 day' a$$, $$interval '24 hours' a$$]),
    ('arrays', ARRAY[$$'{1,2}'::int[] a$$, $$'{2,1}'::int[] a$$, $$'[0:1]={1,2}'::int[] a$$,
                     $$'{{1,2}}'::int[] a$$, $$'{{1},{2}}'::int[] a$$, $$'{}'::int[] a$$]),
    ('array members', ARRAY[$$ARRAY['x', 'y'] a$$, $$ARRAY['x,y'] a$$, $$ARRAY['x","y'] a$$,
                            $$ARRAY['NULL'] a$$, 'ARRAY[NULL] a', $$ARRAY[''] a$$]),
    ('ranges', ARRAY['numrange(1, 2) a', $$numrange(1, 2, '[]') a$$, 'numrange(1, NULL) a',
                     $$numrange(1, 'Infinity') a$$, 'numrange(1, 1) a', 'numrange(NULL, NULL) a']),
    ('records', ARRAY['ROW(1, NULL) a', 'ROW(NULL, 1) a', 'ROW(NULL) a', 'ROW(ROW(1)) a', 'NULL a',
                      '(SELECT r FROM (SELECT 1 x, NULL x) r) a',
                      '(SELECT r FROM (SELECT NULL x, 1 x) r) a']),
    ('json', ARRAY[$$'{"x":1}'::json a$$, $$'{"x": 1}'::json a$$, $$'{"x":1,"x":1}'::json a$$]),
    ('jsonb', ARRAY[$$'1'::jsonb a$$, $$'"1"'::jsonb a$$, $$'[1]'::jsonb a$$, $$'[[1]]'::jsonb a$$,
                    $$'null'::jsonb a$$, $$'{}'::jsonb a$$, $$'{"x":null}'::jsonb a$$, 'NULL a'])
) AS v(what, lists), unnest(lists) AS list
GROUP BY what ORDER BY what;

-- A type made anew, as by a restore, has other OIDs and no dropped fields.
ALTER TYPE price ADD ATTRIBUTE note text, DROP ATTRIBUTE currency, ADD ATTRIBUTE currency text;
\set list '$$ARRAY[''glad''::mood] a, ''mood''::regtype b, ''(1,,EUR)''::price c$$'
SELECT hash_of(:list) AS before \gset
DROP TYPE mood, price;
CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE TYPE price AS (amount numeric, note text, currency text);
SELECT hash_of(:list) = :'before' AS same;

-- Inline, compressed and out of line.
CREATE TABLE inline (t text, b bytea, n numeric, a int[], j jsonb);
CREATE TABLE compressed (LIKE inline) WITH (toast_tuple_target = 128);
CREATE TABLE out_of_line (LIKE inline) WITH (toast_tuple_target = 128);
ALTER TABLE inline ALTER t SET STORAGE plain, ALTER b SET STORAGE plain, ALTER n SET STORAGE plain,
    ALTER a SET STORAGE plain, ALTER j SET STORAGE plain;
ALTER TABLE out_of_line ALTER t SET STORAGE external, ALTER b SET STORAGE external,
    ALTER n SET STORAGE external, ALTER a SET STORAGE external, ALTER j SET STORAGE external;
INSERT INTO inline
SELECT s, s::bytea, s::numeric, array_fill(1, '{300}'), to_jsonb(s) FROM repeat('12', 700) AS s;
INSERT INTO compressed TABLE inline;
INSERT INTO out_of_line TABLE inline;
SELECT pg_column_compression(t) AS compression, dv.hash_diff(ROW(t, b, n, a, j)) AS hash
FROM (TABLE inline UNION ALL TABLE compressed UNION ALL TABLE out_of_line) AS r;
SELECT pg_relation_size(reltoastrelid) > 0 AS toasted FROM pg_class WHERE relname = 'out_of_line';

-- Around the limit of a function's arguments, and at that of a table's columns, the last counts.
SELECT columns, hash_of(list || ', 1 z') <> hash_of(list || ', 2 z') AS last_counts
FROM unnest(ARRAY[98, 99, 100, 1600]) AS columns,
    LATERAL (SELECT string_agg('0 c' || i, ', ') FROM generate_series(2, columns) i) AS l(list);

-- Every type of the catalogs.
SELECT (SELECT count(dv.hash_diff(r)) = count(*) FROM pg_proc r) AS pg_proc,
    (SELECT count(dv.hash_diff(r)) = count(*) FROM pg_class r) AS pg_class,
    (SELECT count(dv.hash_diff(r)) = count(*) FROM pg_statistic r) AS pg_statistic;

-- One call may meet records of several types.
SELECT dv.hash_diff(r) IN (hash_of('1 f1'), hash_of($$'x' f1, 2 f2$$)) AS right
FROM (SELECT CASE WHEN i = 2 THEN ROW(1) ELSE ROW('x'::text, 2) END
      FROM generate_series(1, 3) i OFFSET 0) AS v(r);

-- A parallel worker agrees with the leader, also on types that need settings pinned.
CREATE TABLE mixed AS
SELECT i, 'inline'::regclass AS c, 'sad'::mood AS m, ROW(i, 'x', 'y')::price AS p
FROM generate_series(1, 100) AS i;
CREATE TABLE leader AS
SELECT i, dv.hash_diff(mixed) AS diff, dv.hash_key(c, m, p) AS key FROM mixed;
SET force_parallel_mode = on;
EXPLAIN (COSTS OFF) SELECT dv.hash_diff(mixed), dv.hash_key(c, m, p) FROM mixed;
SELECT count(*) AS equal FROM mixed JOIN leader USING (i)
WHERE diff = dv.hash_diff(mixed) AND key = dv.hash_key(c, m, p);
RESET force_parallel_mode;

-- The planner passes the fields of a ROW(), unless a grouping set may null the row.
EXPLAIN (VERBOSE, COSTS OFF) SELECT dv.hash_diff(ROW(i, m)) FROM mixed;
SELECT dv.hash_diff(ROW(i, m)) IS NULL AS total, count(*)
FROM mixed WHERE i = 1 GROUP BY ROLLUP (ROW(i, m)) ORDER BY 1;

-- The function that takes them wants one constant label each.
SELECT dv.hash_diff_fields('{a,b}', 1);
SELECT dv.hash_diff_fields(ARRAY[m::text], i) FROM mixed;
SELECT dv.hash_diff_fields('{NULL}', 1);
