-- dv.create_staging makes a table that takes any row, from a relation or a header line.
\pset footer off
CREATE SCHEMA staging;
CREATE FUNCTION staging.columns(t regclass)
RETURNS TABLE (name text, type text, not_null boolean, has_default boolean)
BEGIN ATOMIC
    SELECT quote_ident(attname), format_type(atttypid, atttypmod), attnotnull, atthasdef
    FROM pg_attribute WHERE attrelid = t AND attnum > 0 ORDER BY attnum;
END;

-- Like a relation: its columns in their base types, and nothing that could refuse a row.
CREATE DOMAIN staging.code AS varchar(5) NOT NULL DEFAULT 'x' CHECK (VALUE <> '');
CREATE TABLE staging.product (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dropped text,
    code staging.code UNIQUE,
    "Net price" numeric(8, 2) NOT NULL DEFAULT 0 CHECK ("Net price" >= 0),
    gross numeric GENERATED ALWAYS AS ("Net price" * 1.19) STORED,
    tags text[]);
ALTER TABLE staging.product DROP dropped;
SELECT * FROM staging.columns(dv.create_staging('staging.copy', 'staging.product'));
INSERT INTO staging.copy VALUES (1, '', -1), (1, NULL, NULL);
SELECT relhasindex, relchecks FROM pg_class WHERE oid = 'staging.copy'::regclass;

-- From a header: a BOM, CR, quotes, stray blanks and upper case all go.
SELECT * FROM staging.columns(dv.create_staging('staging.file', delimiter => ';',
    header => E'\uFEFF"ID"; Full Name ;"a;b";"say ""hi""";select;100%\r\n'));
-- Only the first line is read, so a whole file will do.  A tab is no stray blank here.
SELECT name FROM staging.columns(dv.create_staging('staging.tabs',
    header => E'a\tb,c\n1\t"2', delimiter => E'\t'));

-- Any name, any search path, and the caller's own rights.
CREATE ROLE regress_stager;
CREATE SCHEMA "Stage ""2""" AUTHORIZATION regress_stager;
GRANT USAGE ON SCHEMA staging TO regress_stager;
SET ROLE regress_stager;
SET search_path = "Stage ""2""", pg_catalog;
CREATE DOMAIN text AS int;
SELECT * FROM staging.columns(dv.create_staging('"Größe %s"', header => 'a'));
SET search_path = '';
SELECT dv.create_staging('"Stage ""2""".Other', '"Stage ""2"""."Größe %s"');
SELECT dv.create_staging('nowhere', header => 'a');
\set SHOW_CONTEXT never
\set VERBOSITY sqlstate
SELECT dv.create_staging('staging.not_mine', header => 'a');
\set VERBOSITY default
SELECT dv.create_staging('"Stage ""2""".secret', 'staging.product');
RESET ROLE;
RESET search_path;

-- Refusals.
SELECT dv.create_staging('staging.t', header => 'a,,c');
SELECT dv.create_staging('staging.t', header => 'a,b,');
SELECT dv.create_staging('staging.t', header => '');
SELECT dv.create_staging('staging.t', header => 'id,name, ID');
SELECT dv.create_staging('staging.t', header => 'a,' || repeat('x', 64));
SELECT dv.create_staging('staging.t', header => 'a,"b');
SELECT dv.create_staging('staging.t', header => 'a', delimiter => '\t');
SELECT dv.create_staging('staging.t');
SELECT dv.create_staging('staging.t', 'staging.product', header => 'a');
SELECT dv.create_staging(NULL, header => 'a');
SELECT dv.create_staging('staging.' || repeat('x', 64), header => 'a');
SELECT dv.create_staging('missing.t', header => 'a');
SELECT dv.create_staging('staging.file', header => 'a');

SET client_min_messages = warning;
DROP SCHEMA staging, "Stage ""2""" CASCADE;
DROP ROLE regress_stager;
