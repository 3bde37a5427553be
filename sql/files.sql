-- The same data gives the same vault, however the file was saved.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA files;
SET search_path = files;

-- Writes the file, byte for byte, into the server's data directory.
CREATE PROCEDURE save(content text) LANGUAGE plpgsql AS $$
DECLARE
    object oid := lo_from_bytea(0, convert_to(content, 'UTF8'));
BEGIN
    PERFORM lo_export(object, 'datavault_test.csv'), lo_unlink(object);
END $$;

-- The way in that the manual shows: a table from the header line, then COPY.
CREATE PROCEDURE land(delimiter text = ',', program text = 'cat') LANGUAGE plpgsql AS $$
DECLARE
    command text := program || ' datavault_test.csv';
BEGIN
    CREATE TABLE first_line (line text);
    EXECUTE format('COPY first_line FROM PROGRAM %L (DELIMITER ''|'')', command || ' | head -n 1');
    PERFORM dv.create_staging('stage', header => line, delimiter => delimiter) FROM first_line;
    DROP TABLE first_line;
    EXECUTE format('COPY stage FROM PROGRAM %L (FORMAT csv, HEADER, DELIMITER %L)',
                   command, delimiter);
END $$;

-- Builds a new vault from the stage, and returns its rows.
CREATE FUNCTION vault() RETURNS SETOF jsonb
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    CREATE SCHEMA trial;
    PERFORM dv.create_source('trial.item', 'stage', '{id}');
    PERFORM dv.type_column('trial.item', 'price', 'numeric', decimal_mark => ',');
    PERFORM dv.type_column('trial.item', 'sold on', 'date', 'DD.MM.YYYY');
    PERFORM dv.create_hub('trial.hub_item', '{id}');
    PERFORM dv.create_satellite('trial.sat_item', 'trial.hub_item', 'trial.item');
    CALL dv.load('trial.item', '2024-01-01');
    RETURN QUERY
        SELECT to_jsonb(h) - 'dv_load_id' || to_jsonb(s) - 'dv_load_id'
        FROM trial.hub_item h JOIN trial.sat_item_history s USING (item_hk)
        ORDER BY id;
    DROP SCHEMA trial CASCADE;
END $$;

\set plain 'id,name,price,sold on\n1,Möhre,"1,5",05.03.2022\n2,"Kale\n\ncurly",2,\n'
CALL save(:'plain');
CALL land();
CREATE TABLE expected AS SELECT * FROM vault() AS item;
SELECT item['id'] AS id, item['name'] AS name, item['price'] AS price, item['sold on'] AS sold_on
FROM expected;
CREATE VIEW verdict AS SELECT ARRAY(SELECT vault()) = ARRAY(TABLE expected) AS same_vault;
DROP TABLE stage;

-- A byte order mark.
CALL save(E'\uFEFF' || :'plain');
CALL land();
TABLE verdict;
DROP TABLE stage;

-- CRLF.
CALL save(E'id,name,price,sold on\r\n1,Möhre,"1,5",05.03.2022\r\n2,"Kale\n\ncurly",2,\r\n');
CALL land();
TABLE verdict;
DROP TABLE stage;

-- Semicolons, then tabs.
CALL save(E'id;name;price;sold on\n1;Möhre;1,5;05.03.2022\n2;"Kale\n\ncurly";2;\n');
CALL land(';');
TABLE verdict;
DROP TABLE stage;
CALL save(E'id\tname\tprice\tsold on\n1\tMöhre\t1,5\t05.03.2022\n2\t"Kale\n\ncurly"\t2\t\n');
CALL land(E'\t');
TABLE verdict;
DROP TABLE stage;

-- Headers in another case and with blanks; the columns in another order; every field quoted.
CALL save(E' Sold On ,"ID",NAME ,Price\n'
           '"05.03.2022","1","Möhre","1,5"\n"","2","Kale\n\ncurly","2"');
CALL land();
TABLE verdict;
DROP TABLE stage;

-- The empty rows that a spreadsheet leaves behind.
CALL save(:'plain' || E',,,\n"","","",""\n');
CALL land();
TABLE verdict;
DROP TABLE stage;

-- Blank lines, which COPY refuses.  The one inside a value stays.
CALL save(E'\n' || :'plain' || E'\n\n');
CALL land(program => $$awk '(quotes += gsub(/"/, "&")) % 2 || /[^ \t\r]/'$$);
TABLE verdict;
DROP TABLE stage;

-- A title above the header.
CALL save(E'Price list, March\n\n' || :'plain');
CALL land(program => 'tail -n +3');
TABLE verdict;
DROP TABLE stage;

-- No COPY at all.
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE stage (id text, name text, price text, "sold on" text)
    SERVER files OPTIONS (filename 'datavault_test.csv', format 'csv', header 'true');
CALL save(E'\uFEFF' || :'plain' || E',,,\n');
TABLE verdict;
DROP FOREIGN TABLE stage;

-- From one delivery to the next, a file that is only saved another way makes no version.
CALL save(:'plain');
CALL land();
SELECT dv.create_source('item', 'stage', '{id}');
SELECT dv.type_column('item', 'price', 'numeric', decimal_mark => ',');
CALL dv.load('item', '2024-01-01');
DROP TABLE stage;
CALL save(E'\uFEFFPRICE ;ID;Name;Sold on\r\n'
           '1,50;1;Möhre;05.03.2022\r\n;;;\r\n2,00;2;"Kale\n\ncurly";');
CALL land(';');
CALL dv.load('item', '2024-01-02');
SELECT id, price, dv_valid_from, dv_is_current FROM item_history ORDER BY id;

COPY (SELECT WHERE false) TO PROGRAM 'rm datavault_test.csv';
SET client_min_messages = warning;
DROP SCHEMA files CASCADE;
