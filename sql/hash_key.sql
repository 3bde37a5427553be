-- dv.hash_key and dv.key_text.  test/xxh128sum checks the recipe against another program.
\pset null (null)

-- printf C-1001 | xxh128sum, and printf '42|\\N|a\\|b' | xxh128sum
SELECT dv.hash_key('C-1001') AS one_part, dv.hash_key(42, NULL, 'a|b') AS three_parts;

-- With every part missing, the key is zero.
SELECT dv.hash_key(NULL) AS "null", dv.hash_key('', E' \t\r\n', NULL::int) AS blank;

-- Each row is one key, however it is typed or passed.
CREATE DOMAIN code AS int;
CREATE DOMAIN codes AS code[];
SELECT what, cardinality(keys) AS spellings, (SELECT count(DISTINCT k) FROM unnest(keys) k) AS keys
FROM (VALUES
    ('42', ARRAY[dv.hash_key(42), dv.hash_key(' 42'), dv.hash_key(E'42\t\r\n'::text),
                 dv.hash_key(42::int2), dv.hash_key(42::int8), dv.hash_key(42.00),
                 dv.hash_key(42::code), dv.hash_key('42'::char(5)), dv.hash_key('42'::name),
                 dv.hash_key('42'::varchar)]),
    ('1, 2', ARRAY[dv.hash_key(1, 2), dv.hash_key(VARIADIC ARRAY[1, 2]),
                   dv.hash_key(VARIADIC ARRAY[' 1', '2 ']), dv.hash_key(VARIADIC '{1,2}'::codes)]),
    ('a, missing', ARRAY[dv.hash_key('a', NULL), dv.hash_key('a', ''), dv.hash_key('a', ' '),
                         dv.hash_key(VARIADIC ARRAY['a', NULL])]),
    ('nothing', ARRAY[dv.hash_key(NULL), dv.hash_key(VARIADIC NULL::text[]),
                      dv.hash_key(VARIADIC '{}'::text[])])
) AS v(what, keys);

-- These are all different keys.
SELECT count(*) AS spellings, count(DISTINCT k) AS keys
FROM unnest(ARRAY[
    dv.hash_key('a|', 'b'), dv.hash_key('a', '|b'), dv.hash_key('a||b'), dv.hash_key('a', '', 'b'),
    dv.hash_key('a\', 'b'), dv.hash_key('a|b'), dv.hash_key('a', 'b'), dv.hash_key('b', 'a'),
    dv.hash_key('a'), dv.hash_key('A'), dv.hash_key('a', NULL), dv.hash_key(NULL, 'a'),
    dv.hash_key('a', '\N'), dv.hash_key(E'\fa'), dv.hash_key(U&'a\00A0'),
    dv.hash_key(ARRAY['a', 'b'])]) AS k;

-- The text of each type.  Stored hashes rest on it, so no line of it may ever change.
CREATE EXTENSION citext;
CREATE EXTENSION cube;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE place AS (zip int, city text, since date);
CREATE TABLE sample (n serial, type text, input text);
INSERT INTO sample (type, input) VALUES
    ('text', ' a  b '), ('text', ' '), ('char(4)', 'ab'), ('citext', 'Ab'), ('bool', 'yes'),
    ('int2', '-32768'), ('int8', '-9223372036854775808'),
    ('numeric', '1.50'), ('numeric', '-0.00'), ('numeric', '1e8'), ('numeric', '-0.0000120'),
    ('numeric', 'NaN'), ('numeric', 'Infinity'), ('numeric', '-Infinity'), ('money', '-1.50'),
    ('date', '2024-01-31'), ('date', '0044-03-15 BC'), ('date', '5874897-12-31'),
    ('date', '-infinity'), ('timestamp', '2024-01-31 10:00'), ('timestamp', 'infinity'),
    ('timestamptz', '2024-01-31 11:00+01'), ('timestamptz', '1999-12-31 23:59:59.0120+00'),
    ('timestamptz', '0001-12-31 01:02:03+00 BC'), ('time', '10:00:00.50'), ('timetz', '10:00+02'),
    ('interval', '1 year 2 days 00:01:00.5'), ('interval', '-0.25 seconds'),
    ('uuid', 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'), ('bytea', '\x00FF'), ('bytea', ''),
    ('pg_lsn', '16/0B374D84'), ('varbit', '0101'), ('inet', '192.0.2.1/24'),
    ('macaddr', '08-00-2B-01-02-03'), ('mood', 'glad'), ('regclass', 'sample'),
    ('regtype', 'mood'), ('tsvector', 'b a:1'), ('cube', '(0.1234567890123456, 2)'),
    ('point', '(-0, 0.1234567890123456)'), ('box', '(0,0),(1,2)'), ('circle', '<(1,2),3>'),
    ('path', '[(1,2),(3,4)]'), ('path', '((1,2),(3,4))'), ('polygon', '((1,2),(3,4),(5,0))'),
    ('json', '{"b": 1.50,  "a": 2}'), ('jsonb', '{"b": [1.50, null, true], "aa": {"q": "\""}}'),
    ('jsonb', '"1"'), ('xml', E'<?xml version="1.0"?>\n<a/>'),
    ('numeric[]', '{1.50, NULL}'), ('text[]', '{"NULL", "a\"b\\"}'), ('int[]', '{}'),
    ('int[]', '[0:1]={1,2}'), ('int[]', '{{1,2},{3,4}}'), ('mood[]', '{sad}'),
    ('numrange', '(1.50,)'), ('daterange', '[2024-01-01,2024-01-31]'), ('int4range', 'empty'),
    ('int4multirange', '{[1,2],[5,6]}'), ('place', '(1010,Wien,)');

CREATE FUNCTION text_of(type text, input text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT dv.key_text(%L::%s)', input, type) INTO result;
    RETURN result;
END $$;

CREATE TABLE pinned AS SELECT *, text_of(type, input) AS key_text FROM sample;
\pset format unaligned
\pset fieldsep '  |  '
SELECT type, replace(input, E'\n', '\n') AS input, key_text FROM pinned ORDER BY n;
\pset format aligned

-- No setting changes any of them, and the settings stay as they were.
BEGIN;
SET LOCAL DateStyle = 'German';
SET LOCAL TimeZone = 'Asia/Kathmandu';
SET LOCAL IntervalStyle = 'iso_8601';
SET LOCAL extra_float_digits = -10;
SET LOCAL bytea_output = 'escape';
SET LOCAL quote_all_identifiers = on;
SET LOCAL search_path = public, pg_catalog;
SELECT * FROM pinned WHERE key_text IS DISTINCT FROM text_of(type, input);
SELECT current_setting('TimeZone') AS zone, current_setting('search_path') AS path;
ROLLBACK;

-- Numbers and times agree with the server's own text, over their whole range.
SELECT count(*) AS numerics, count(*) FILTER (WHERE dv.key_text(x) <> trim_scale(x)::text) AS wrong
FROM generate_series(-300, 300) AS e, unnest('{1, -1, 1.000, 12345.6789, -90000.0009}'::text[]) m,
    CAST(m || 'e' || e AS numeric) AS x;

SELECT count(*) AS times,
    count(*) FILTER (WHERE dv.key_text(t) <> to_json(t) #>> '{}'
                        OR dv.key_text(t::date) <> to_json(t::date) #>> '{}') AS wrong
FROM generate_series(timestamp '4000-01-01 BC', '290000-01-01', '9973 days 01:02:03.000407') AS t;

-- Upper case maps one character to one, by Unicode 15.0.
SELECT input, dv.key_text(input, case_sensitive => false) AS upper
FROM unnest(ARRAY[' c-1001 ', 'straße', 'éÿµ', 'āĀă', 'ıi', 'ǆǅ', 'σς', 'яё', 'ɐɐɐ', '𐐨', ' '])
    AS input;

-- Floats are refused, wherever they hide.
CREATE DOMAIN weight AS real;
CREATE TYPE reading AS (value float8);
SELECT dv.hash_key('a', 1.5::float8);
\echo :LAST_ERROR_SQLSTATE
\set VERBOSITY terse
SELECT dv.hash_key(NULL::real);
SELECT dv.hash_key(1::weight);
SELECT dv.hash_key('{}'::weight[]);
SELECT dv.hash_key(VARIADIC ARRAY[1.5::real]);
SELECT dv.hash_key(NULL::reading);
SELECT dv.hash_key(ROW(1, 1.5::real));
SELECT dv.key_text(1.5::real);

-- A database in another encoding gives the same hashes.
CREATE VIEW hashes AS SELECT dv.hash_key('é€', '{"éé": 1, "abc": 2, "€": 3}'::jsonb) AS key,
    (SELECT dv.hash_diff(r) FROM (SELECT 'é' AS "€", ARRAY['€'] AS "é") AS r) AS diff,
    dv.key_text('é€'::text, false) AS upper;
SELECT * FROM hashes;
SELECT pg_get_viewdef('hashes') AS query, current_database() AS home \gset
CREATE DATABASE regress_win1252 TEMPLATE template0 ENCODING 'WIN1252' LOCALE 'C';
\connect regress_win1252
SET client_encoding = 'UTF8';
CREATE EXTENSION datavault;
:query
\connect :home
DROP DATABASE regress_win1252;
