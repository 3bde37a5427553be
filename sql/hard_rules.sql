-- Hard rules read a text column as a type, in one declared form.  Nothing is guessed.
\pset footer off
\pset null (null)
\set SHOW_CONTEXT never
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA rules;
SET search_path = rules;

-- Loads the texts through a rule, and shows what became of each.
CREATE FUNCTION read_as(type regtype, texts text[], format text = NULL, decimal_mark text = NULL,
    thousands_mark text = NULL, time_zone text = NULL, null_values text[] = NULL)
RETURNS TABLE (written text, read text) LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
    CREATE SCHEMA trial;
    CREATE TABLE trial.stage AS SELECT * FROM unnest(texts) WITH ORDINALITY AS t (value, id);
    PERFORM dv.create_source('trial.psa', 'trial.stage', '{id}', on_error => 'quarantine');
    PERFORM dv.type_column('trial.psa', 'value', type, format, decimal_mark, thousands_mark,
                           time_zone, null_values);
    CALL dv.load('trial.psa', '2024-01-01');
    RETURN QUERY
        SELECT quote_literal(s.value),
               CASE WHEN p.id IS NULL THEN 'does not fit' ELSE p.value::text END
        FROM trial.stage s LEFT JOIN trial.psa_current p USING (id) ORDER BY id;
    DROP SCHEMA trial CASCADE;
END $$;

-- Integers: plain digits within the type's range.  Blanks do not count; empty text is NULL.
SELECT * FROM read_as('smallint', ARRAY[' 42 ', '+007', '-32768', '3.0', '', ' ',
    '32768', '3.5', '1.000', '1,000', '1e3', '12abc34', '-']);
SELECT * FROM read_as('integer', ARRAY['2147483647', '2147483648']);
SELECT * FROM read_as('bigint', ARRAY['-9223372036854775808', '9223372036854775808']);
SELECT * FROM read_as('integer', ARRAY['1.000', '1.0'], thousands_mark => '.');
SELECT * FROM read_as('integer', ARRAY['1.234', '1.234,00', '1.234,50'],
    decimal_mark => ',', thousands_mark => '.');

-- With no mark declared, a point that could be a thousands mark is not read by luck.
SELECT * FROM read_as('numeric', ARRAY['1.23', '0.123', '1234.567', '-.5', '1.234e2',
    '1.234', '-12.345', '1,5', '5.', 'NaN', '1e131072', '1e-16384']);
SELECT * FROM read_as('numeric', ARRAY['1.234', '1,234'], decimal_mark => '.');
SELECT * FROM read_as('numeric', ARRAY['1.234', '1,234'], decimal_mark => ',');

-- Thousands marks may be left out, but where they stand they group by three.
SELECT * FROM read_as('numeric', ARRAY['1.234', '-1.234.567,50', '1234,5',
    '1.23', '1234.567', '0.123', '1.234567', '1,234.5'],
    decimal_mark => ',', thousands_mark => '.');
SELECT * FROM read_as('numeric', ARRAY['1’234.567', '1.234', '1 234'], thousands_mark => '’');

-- Floats neither overflow nor sink to zero.
SELECT * FROM read_as('real', ARRAY['1.5E+3', '1e-45', '1e39', '1e-46', '0x10', 'Infinity']);
SELECT * FROM read_as('double precision', ARRAY['1e308', '1e309', '1e-400']);

-- Dates: ISO 8601 unless a format says otherwise, and only days that exist.
SELECT * FROM read_as('date', ARRAY['2024-02-29', '2023-02-29', '0000-01-01', '2024-13-01',
    '01/02/2024', '24-02-01', '2024-02-01 10:00', 'today']);
SELECT * FROM read_as('date', ARRAY['05.03.2022', '5.3.2022', '03.13.2022', '31.04.2022',
    '05.03.22', '05/03/2022', '2022-03-05', '05.03.20221'], 'DD.MM.YYYY');
SELECT * FROM read_as('date', ARRAY['05/03/2022', '13/03/2022'], 'MM/DD/YYYY');
SELECT * FROM read_as('date', ARRAY['20220111', '2022111'], 'YYYYMMDD');
SELECT * FROM read_as('date', ARRAY['5-MAR-2022', '5-March-2022'], 'DD-Mon-YYYY');
SELECT * FROM read_as('date', ARRAY['March 5, 2022'], 'Month DD, YYYY');
SELECT * FROM read_as('date', ARRAY['2022年3月5日'], 'YYYY年MM月DD日');

-- Times.
SELECT * FROM read_as('time',
    ARRAY['10:30', '10:30:15.25', '10:30:15.1234567', '24:00', '10:60', '23:59:60', '10:30Z']);
SELECT * FROM read_as('time', ARRAY['12:05 AM', '12:05 PM', '1:05 pm', '13:05 PM', '0:05 AM'],
    'HH12:MI AM');
SELECT * FROM read_as('time', ARRAY['9.30.00,250 Uhr', '9.30.00,25 Uhr'], 'HH24.MI.SS,MS "Uhr"');

-- A timestamp does not drop an offset, and a timestamptz does not make one up.
SELECT * FROM read_as('timestamp',
    ARRAY['2024-01-31T10:00:00.5', '2024-01-31 10:00', '2024-01-31', '2024-01-31T10:00:00+01']);
SELECT * FROM read_as('timestamptz', ARRAY['2024-01-31T10:00:00Z', '2024-01-31 10:00:00+0530',
    '2024-01-31 10:00 -08:00', '2024-01-31 10:00', '2024-01-31 10:00+16', '2024-01-31 10:00 CET']);
SELECT * FROM read_as('timestamptz', ARRAY['31.01.2024 10:00 +01'], 'DD.MM.YYYY HH24:MI OF');
SELECT * FROM read_as('timestamptz', ARRAY['2024-07-01 12:00'], time_zone => '+03:00');

-- In Berlin, 02:30 was skipped on 31 March 2024, and came twice on 27 October.
SELECT * FROM read_as('timestamptz', ARRAY['2024-01-31 12:00', '2024-07-01 12:00',
    '2024-03-31 01:59', '2024-03-31 02:30', '2024-03-31 03:00',
    '2024-10-27 01:59', '2024-10-27 02:30', '2024-10-27 02:30+01', '2024-10-27 03:00'],
    time_zone => 'Europe/Berlin');

-- The session's settings change how a value is shown, not how it is read.
SET datestyle = 'German, DMY';
SET timezone = 'Asia/Tokyo';
SELECT * FROM read_as('timestamptz', ARRAY['2024-01-02 00:00'], time_zone => 'UTC');
SET datestyle = ISO;
SET timezone = UTC;

-- The other types.
SELECT * FROM read_as('boolean', ARRAY['TRUE', 'f', 'Yes', 'n', '1', 'off', 'tr', '2']);
SELECT * FROM read_as('boolean', ARRAY['Ja', 'NEIN', 'true'], 'ja/nein');
SELECT * FROM read_as('uuid', ARRAY['{6B7F3D85-BE0B-8604-1E5A-D2C64208E444}',
    '6b7f3d85be0b86041e5ad2c64208e444', '6b7f3d85-be0b-8604-1e5a-d2c64208e44']);
SELECT * FROM read_as('pg_lsn', ARRAY['16/b374d848', '16/', '123456789/0']);
SELECT * FROM read_as('jsonb',
    ARRAY['{"b": 1.234, "a": [true]}', '{"a": }', '[1] 2', '"\u0000"', '"\ud800"', '1e999999']);
SELECT read FROM read_as('json', ARRAY['{"b":1,  "a":2}', repeat('[', 100000)]);

-- Spellings of NULL.  In text, blanks count and the empty string is a value.
SELECT * FROM read_as('date', ARRAY[' n/a ', '00.00.0000', 'N/A'], 'DD.MM.YYYY',
    null_values => '{n/a, 00.00.0000}');
SELECT * FROM read_as('text', ARRAY['n/a', ' n/a', '', 'x'], null_values => '{n/a}');

-- A form that leaves room for a guess is refused when it is declared.
SELECT read_as('date', '{}', 'DD.MM.YY');
SELECT read_as('date', '{}', 'MM/YYYY');
SELECT read_as('date', '{}', 'YYYY-MM-DD HH24');
SELECT read_as('timestamp', '{}', 'YYYY-MM-DD HH24:MM');
SELECT read_as('timestamp', '{}', 'YYYY-MM-DD HH:MI');
SELECT read_as('timestamp', '{}', 'YYYY-MM-DD HH24:MI OF');
SELECT read_as('time', '{}', 'HH12:MI');
SELECT read_as('timestamptz', '{}', 'DD.MM.YYYY HH24:MI');
SELECT read_as('timestamptz', '{}', time_zone => 'UTC+3');
SELECT read_as('timestamptz', '{}', time_zone => 'Europe/Atlantis');
SELECT read_as('numeric', '{}', thousands_mark => '.');
SELECT read_as('numeric', '{}', decimal_mark => '');
SELECT read_as('numeric', '{}', '999D99');
SELECT read_as('boolean', '{}', 'ja');
SELECT read_as('money', '{}');

-- A misfit is a bad row that names the column, the value and the form.
CREATE TABLE stage (id text, born text, price text);
SELECT dv.create_source('strict', 'stage', '{id}');
SELECT dv.type_column('strict', 'id', 'integer');
SELECT dv.type_column('strict', 'born', 'date', 'DD.MM.YYYY');
SELECT dv.type_column('strict', 'price', 'numeric');
INSERT INTO stage VALUES ('1', '05.03.1990', '2.5'), ('2', '03/05/1990', '3');
CALL dv.load('strict', '2024-01-01');
UPDATE stage SET born = '03.05.1990', price = '1.234' WHERE id = '2';
CALL dv.load('strict', '2024-01-01');
SELECT count(*) FROM strict_history;

-- Values are compared as their types: another spelling is no new version and no new key.
UPDATE stage SET price = '3' WHERE id = '2';
CALL dv.load('strict', '2024-01-01');
UPDATE stage SET id = '01', born = '5.3.1990', price = '2.50' WHERE id = '1';
CALL dv.load('strict', '2024-01-02');
SELECT id, born, price, pg_typeof(born), dv_valid_from, dv_is_current
FROM strict_history ORDER BY id;

-- In quarantine the row is kept as it was written, and its key keeps its state.
SELECT dv.create_source('lenient', 'stage', '{id}', on_error => 'quarantine');
SELECT dv.type_column('lenient', 'price', 'numeric');
CALL dv.load('lenient', '2024-01-01');
UPDATE stage SET price = '3 EUR' WHERE id = '2';
CALL dv.load('lenient', '2024-01-02');
SELECT id, price FROM lenient_current ORDER BY id;
SELECT reason, row_data FROM dv.errors WHERE source::text LIKE '%lenient' \gx

-- The load time and the sequence can be typed too.  As text, 10 would come before 9.
CREATE TABLE changes (id text, colour text, at text, seq text);
SELECT dv.create_source('colour', 'changes', '{id}', 'incremental',
    load_ts_column => 'at', sequence_column => 'seq');
SELECT dv.type_column('colour', 'at', 'timestamptz', 'DD.MM.YYYY HH24:MI',
    time_zone => 'Europe/Berlin');
SELECT dv.type_column('colour', 'seq', 'bigint');
INSERT INTO changes VALUES
    ('K', 'blue', '01.07.2024 12:00', '10'), ('K', 'red', '01.07.2024 12:00', '9');
CALL dv.load('colour');
SELECT colour, dv_valid_from, dv_load_seq, dv_is_current FROM colour_history ORDER BY dv_load_seq;

SET client_min_messages = warning;
DROP SCHEMA rules CASCADE;
