-- Mistakes in the model: each gives a SQLSTATE, a message and a hint, and leaves nothing.
\pset footer off
\pset null (null)
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA model_errors;
SET search_path = model_errors;

-- Runs a call that must fail, and shows its SQLSTATE, message and hint.
CREATE FUNCTION error_of(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE call;
    RETURN 'NO ERROR';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN format(E'%s %s\n      %s', SQLSTATE, SQLERRM, coalesce(nullif(hint, ''), '(no hint)'));
END $$;
\pset format unaligned
\pset tuples_only on

CREATE TABLE stage (id int, town text, weight float8, at date, "Name" text, "NAME" text);
CREATE TABLE reserved (id int, dv_load_ts date);
CREATE SEQUENCE counter;
CREATE VIEW taken_history AS SELECT;
SELECT dv.create_source('psa', 'stage', '{id}'), dv.create_hub('hub_id', '{id}'),
    dv.create_hub('hub_town', '{town}'), dv.create_hub('hub_other', '{other}');
SELECT dv.create_link('link', '{hub_id, hub_town}'),
    dv.create_link('link_twin', '{hub_town, hub_town}', '{a, b}'),
    dv.create_satellite('sat', 'hub_id', 'psa');
CREATE VIEW model AS
SELECT (SELECT count(*) FROM pg_class WHERE relnamespace = 'model_errors'::regnamespace) AS relations,
    (SELECT count(*) FROM dv.catalog_mapping WHERE source = 'psa'::regclass) AS mappings;
SELECT relations AS relations_before, mappings AS mappings_before FROM model \gset

-- Names.
SELECT error_of($$SELECT dv.create_hub(NULL, '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('two words', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('a.b.c', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('nowhere.hub', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('pg_temp.hub', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('hub_id', '{id}')$$);
SELECT error_of($$SELECT dv.create_source('taken', 'stage', '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('hub_' || repeat('x', 60), '{id}')$$);
SELECT error_of($$SELECT dv.create_hub(repeat('x', 61), '{id}')$$);
SELECT error_of($$SELECT dv.create_hub('h', ARRAY[repeat('x', 64)])$$);
SELECT error_of($$SELECT dv.create_source(repeat('x', 56), 'stage', '{id}')$$);
SELECT error_of($$SELECT dv.create_satellite(repeat('ä', 28), 'hub_id', 'psa')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id, hub_town}', ARRAY['a', repeat('x', 61)])$$);

-- Sources.
SELECT error_of($$SELECT dv.create_source('s', 'counter', '{id}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'reserved', '{id}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id, NULL}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{idd}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{name}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', exclude => '{id}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', exclude => '{secret}')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', on_error => 'ignore')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', 'delta')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', 'cdc')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', load_ts_column => 'at')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{id}', 'snapshot', load_ts_column => 'weight')$$);
SELECT error_of($$SELECT dv.create_source('s', 'stage', '{town}', sequence_column => 'id')$$);

-- Hubs and links.
SELECT error_of($$SELECT dv.create_hub('h', '{}')$$);
SELECT error_of($$SELECT dv.create_hub('h', '{id, id}')$$);
SELECT error_of($$SELECT dv.create_hub('h', '{h_hk}')$$);
SELECT error_of($$SELECT dv.create_hub('h', '{dv_load_ts}')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id}')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id, stage}')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id, link}')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id, hub_id}')$$);
SELECT error_of($$SELECT dv.create_link('l', '{hub_id, hub_town}', '{a}')$$);

-- Mappings.
SELECT error_of($$SELECT dv.map('stage', 'hub_id')$$);
SELECT error_of($$SELECT dv.map('psa', 'stage')$$);
SELECT error_of($$SELECT dv.map('psa', 'hub_other')$$);
SELECT error_of($$SELECT dv.map('psa', 'hub_other', '{weight}')$$);
SELECT error_of($$SELECT dv.map('psa', 'link', '{id}')$$);
SELECT error_of($$SELECT dv.map('psa', 'link_twin')$$);

-- Satellites.
SELECT error_of($$SELECT dv.create_satellite('s', 'stage', 'psa')$$);
SELECT error_of($$SELECT dv.create_satellite('s', 'sat', 'psa')$$);
SELECT error_of($$SELECT dv.create_satellite('s', 'hub_id', 'hub_town')$$);
SELECT error_of($$SELECT dv.create_satellite('s', 'hub_town', 'psa', '{colour}')$$);
SELECT error_of($$SELECT dv.create_satellite('s', 'hub_town', 'psa', columns => '{id, town}')$$);

-- Loads.
SELECT error_of($$CALL dv.load(NULL)$$);
SELECT error_of($$CALL dv.load('stage')$$);
SELECT error_of($$CALL dv.load('hub_id')$$);

-- None of them has left anything behind.
SELECT relations = :relations_before, mappings = :mappings_before FROM model;

-- A table that was altered by hand stops the load.
INSERT INTO stage VALUES (1, 'Graz');
ALTER TABLE sat RENAME town TO city;
SELECT error_of($$CALL dv.load('psa')$$);
ALTER TABLE sat RENAME city TO town;
ALTER TABLE hub_id DROP CONSTRAINT hub_id_pkey;
SELECT error_of($$CALL dv.load('psa')$$);
ALTER TABLE hub_id ADD PRIMARY KEY (id_hk);
CALL dv.load('psa');
SELECT town FROM sat_current;

SET client_min_messages = warning;
DROP SCHEMA model_errors CASCADE;
