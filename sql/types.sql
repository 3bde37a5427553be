-- Columns of every type and size come back as they went in.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA types;
SET search_path = types;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE price AS (amount numeric, currency text);
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);

-- Two values of each type.
CREATE TABLE sample (n serial, type text, a text, b text);
INSERT INTO sample (type, a, b) VALUES
    ('boolean', 't', 'f'), ('smallint', '1', '-1'), ('bigint', '9223372036854775807', '0'),
    ('real', '0.1', 'NaN'), ('float8', '0.1', '0.10000000000000002'), ('numeric', '1.50', '-1.50'),
    ('numeric(4,-2)', '1200', '1300'), ('money', '1', '2'), ('char(3)', 'abc', 'ab'),
    ('"char"', 'a', 'b'), ('name', 'oak', 'Oak'), ('varchar(5)', 'oak', 'oak '),
    ('text COLLATE "C"', '', ' '), ('bytea', '\x00', '\x0000'), ('bit(3)', '101', '100'),
    ('varbit(5)', '1', '10'), ('date', '2024-02-29', 'infinity'), ('time(0)', '10:00', '24:00'),
    ('timetz', '10:00+01', '09:00+00'), ('timestamp', '2024-01-01', '0044-03-15 BC'),
    ('timestamptz(3)', '2024-01-01', '2024-01-01 00:00:00.001'), ('interval', '1 mon', '30 days'),
    ('uuid', md5('a'), md5('b')), ('inet', '10.0.0.1', '10.0.0.1/8'), ('cidr', '10/8', '10/16'),
    ('macaddr', '08002b010203', '08002b010204'), ('json', '{"a": 1}', '{"a": 2}'),
    ('jsonb', 'null', '"null"'), ('jsonpath', '$.a', '$.b'), ('xml', '<a/>', '<b/>'),
    ('point', '(1,2)', '(2,1)'), ('polygon', '(0,0),(1,1),(1,0)', '(0,0),(2,2),(1,0)'),
    ('tsvector', 'a b', 'a c'), ('pg_lsn', '0/1', '1/0'), ('int[]', '{1,NULL}', '[0:1]={1,NULL}'),
    ('varchar(3)[]', '{{a},{b}}', '{a,b}'), ('int4range', '[1,2)', 'empty'),
    ('datemultirange', '{}', '{[2024-01-01,)}'), ('mood', 'sad', 'glad'), ('mood[]', '{sad}', '{}'),
    ('price', '(1,EUR)', '(,)'), ('price[]', '{"(1,EUR)"}', '{NULL}'), ('positive', '1', '2'),
    ('positive[]', '{1}', '{2}');
DO $$
BEGIN
    EXECUTE (SELECT format('CREATE TABLE stage (id int, %s); INSERT INTO stage VALUES (1, %s)',
                 string_agg(format('c%s %s', n, type), ', ' ORDER BY n),
                 string_agg(quote_literal(a), ', ' ORDER BY n))
             FROM sample);
END $$;
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub', '{id}');
SELECT dv.create_satellite('sat', 'hub', 'psa');
CALL dv.load('psa', '2024-01-01');

-- Change one column a day.  Each day has one new version, in which that column reads as in the stage.
DO $$
DECLARE
    s sample;
    same boolean;
BEGIN
    FOR s IN SELECT * FROM sample ORDER BY n LOOP
        EXECUTE format('UPDATE stage SET c%s = %L', s.n, s.b);
        CALL dv.load('psa', date '2024-01-01' + s.n);
        EXECUTE format('SELECT format(''%%s'', sat.c%1$s) = format(''%%s'', stage.c%1$s)
                        FROM sat, stage WHERE dv_load_ts = date ''2024-01-01'' + %1$s', s.n)
            INTO same;
        ASSERT same, s.type;
    END LOOP;
END $$;
SELECT (SELECT count(*) + 1 FROM sample) AS expected, (SELECT count(*) FROM psa) AS psa,
    (SELECT count(*) FROM sat_history) AS sat;

-- The stored types are the source's, less their limits and domains.
SELECT type, format_type(stored.atttypid, stored.atttypmod) AS stored
FROM sample JOIN pg_attribute staged ON staged.attrelid = 'stage'::regclass AND staged.attname = 'c' || n
    JOIN pg_attribute stored ON stored.attrelid = 'sat'::regclass AND stored.attname = 'c' || n
WHERE (staged.atttypid, staged.atttypmod) <> (stored.atttypid, stored.atttypmod) ORDER BY n;

-- No setting makes a version.
SET datestyle = 'German';
SET timezone = 'Asia/Kolkata';
SET intervalstyle = 'iso_8601';
SET extra_float_digits = -5;
SET bytea_output = 'escape';
CALL dv.load('psa', '2024-06-01');
SELECT rows_changed, rows_unchanged FROM dv.loads WHERE load_id = dv.last_load_id();
SET datestyle = 'ISO';
SET timezone = 'UTC';

-- A delete stores NULLs, also for the NOT NULL domain.
TRUNCATE stage;
CALL dv.load('psa', '2024-07-01', force => true);
SELECT count(*) FROM sat_current;

-- Keys of other types than text.
CREATE TABLE key_stage AS
SELECT date '2024-01-31' AS day, 1.50 AS amount, true AS flag, 'glad'::mood, 'ab'::char(4) AS code;
SELECT dv.create_source('keyed', 'key_stage', '{day, amount, flag, mood, code}'),
    dv.create_hub('hub_keyed', '{day, amount, flag, mood, code}');
SELECT dv.map('keyed', 'hub_keyed') \gset
CALL dv.load('keyed', '2024-01-01');
SELECT day, amount, flag, mood, code || '.' AS code FROM hub_keyed WHERE day IS NOT NULL;

-- Long values and keys: one compressed, one stored out of line.
CREATE VIEW long_values AS
SELECT repeat('x', 1000000) AS packed, string_agg(md5(g::text), '') AS noise
FROM generate_series(1, 5000) g;
CREATE TABLE long_stage AS SELECT noise AS id, packed, noise, 1 AS n FROM long_values;
SELECT dv.create_source('long', 'long_stage', '{id}'), dv.create_hub('hub_long', '{id}');
SELECT dv.create_satellite('sat_long', 'hub_long', 'long');
CALL dv.load('long', '2024-01-01');
-- Stored another way they are no change; their last byte is one.
ALTER TABLE long_stage ALTER packed SET STORAGE EXTERNAL;
UPDATE long_stage SET packed = packed || '';
CALL dv.load('long', '2024-02-01');
UPDATE long_stage SET noise = noise || '!';
CALL dv.load('long', '2024-04-01');
-- A late snapshot makes the load copy stored long values.
UPDATE long_stage SET n = 0;
CALL dv.load('long', '2024-01-15');
-- The vault has copies of its own.
DROP TABLE long_stage;
SELECT dv.create_satellite('sat_long_late', 'hub_long', 'long');
SELECT dv_valid_from::date, n, id = v.noise AS key, s.packed = v.packed AS packed,
    s.noise = v.noise AS noise, s.noise = v.noise || '!' AS changed_noise
FROM sat_long_history s JOIN hub_long USING (long_hk), long_values v ORDER BY 1;
SELECT count(*) AS differences
FROM (TABLE sat_long EXCEPT TABLE sat_long_late) d;

-- The widest stage: 1,592 columns, with the 8 of a _history view, make the server's 1,600.
DO $$
BEGIN
    EXECUTE (SELECT format('CREATE TABLE wide_stage AS SELECT %s', string_agg(format('%s AS c%1$s', g), ', '))
             FROM generate_series(1, 1592) g);
END $$;
SELECT dv.create_source('wide', 'wide_stage', '{c1}'), dv.create_hub('hub_wide', '{c1}');
SELECT dv.create_satellite('sat_wide', 'hub_wide', 'wide');
CALL dv.load('wide', '2024-01-01');
UPDATE wide_stage SET c1592 = 0;
CALL dv.load('wide', '2024-02-01');
SELECT dv_valid_from::date, c2, c1592 FROM sat_wide_history ORDER BY 1;
SELECT c1, c1592 FROM wide_as_of('2024-01-15');

-- One more is refused, in a load and in a new source.
ALTER TABLE wide_stage ADD one_more int;
CALL dv.load('wide', '2024-03-01');
\echo :SQLSTATE
SELECT dv.create_source('wider', 'wide_stage', '{c1}');

SET client_min_messages = warning;
DROP SCHEMA types CASCADE;
