-- Dimensions that reach across links, into reference tables, and to a duplicate's master.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA hops;
SET search_path = hops;

CREATE TABLE stage_product (id text, name text, type int, category text, at date, op text);
CREATE TABLE stage_category (category text, title text, parent text, at date, op text);
CREATE TABLE stage_type (type int, label text, at date, op text);
CREATE TABLE stage_same (duplicate text, master text, at date, op text);
SELECT count(dv.create_source(name, ('stage_' || name)::regclass, ARRAY[key], 'cdc', 'at', NULL, 'op'))
FROM (VALUES ('product', 'id'), ('category', 'category'), ('type', 'type'), ('same', 'duplicate')) s (name, key);
SELECT dv.create_hub('hub_product', '{id}'), dv.create_hub('hub_category', '{category}') \gset
SELECT dv.create_satellite('sat_product', 'hub_product', 'product', '{name, type}'),
       dv.create_satellite('sat_category', 'hub_category', 'category', '{title}'),
       dv.create_reference('ref_type', 'type'),
       dv.create_link('link_range', '{hub_product, hub_category}'),
       dv.create_link('link_tree', '{hub_category, hub_category}', '{child, parent}'),
       dv.create_link('link_same', '{hub_product, hub_product}', '{duplicate, master}') \gset
SELECT dv.create_effectivity_satellite('eff_range', 'link_range', 'product', '{product}'),
       dv.create_effectivity_satellite('eff_tree', 'link_tree', 'category', '{child}', '{category, parent}'),
       dv.create_effectivity_satellite('eff_same', 'link_same', 'same', '{duplicate}', '{duplicate, master}') \gset

CREATE PROCEDURE deliver(source text, rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE stage_%s; INSERT INTO stage_%1$s VALUES %s', source, rows);
    CALL dv.load(source::regclass);
END $$;

-- The same dimensions as views here, and as tables in another schema.
CREATE SCHEMA hops_stored;
DO $$
DECLARE
    d regclass;
    schema text;
    history boolean;
BEGIN
    FOREACH schema IN ARRAY '{hops, hops_stored}'::text[] LOOP
        FOREACH history IN ARRAY '{true, false}'::boolean[] LOOP
            d := dv.create_dimension(schema || CASE WHEN history THEN '.dim_product' ELSE '.dim_latest' END,
                                     'hub_product', '{sat_product}', history, schema <> 'hops');
            PERFORM dv.add_attributes(d, '{ref_type}', prefix => 'type_');
            PERFORM dv.add_attributes(d, '{sat_category}', via => '{link_range}', prefix => 'low_');
            PERFORM dv.add_attributes(d, '{sat_category}', '{title}', '{link_range, eff_tree}', 'top_');
        END LOOP;
        d := dv.create_dimension(schema || '.dim_merged', 'hub_product', '{sat_product}',
                                 materialized => schema <> 'hops', same_as => 'link_same');
        PERFORM dv.add_attributes(d, '{}', via => '{link_range}');
    END LOOP;
END $$;
CREATE FUNCTION refresh_and_compare() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    d text;
    n bigint;
    differing bigint := 0;
BEGIN
    FOREACH d IN ARRAY '{dim_product, dim_latest, dim_merged}'::text[] LOOP
        CALL dv.refresh('hops_stored.' || d);
        EXECUTE format('SELECT count(*) FROM ((TABLE %1$s EXCEPT ALL TABLE hops_stored.%1$s) UNION ALL
                                              (TABLE hops_stored.%1$s EXCEPT ALL TABLE %1$s)) odd', d) INTO n;
        differing := differing + n;
    END LOOP;
    RETURN differing;
END $$;
CREATE VIEW report AS
SELECT id, name, type, type_label, low_category, low_title, top_title, dv_valid_from::date, dv_valid_to::date
FROM dim_product ORDER BY id, dv_valid_from;

-- p moves from herbs to roots on the 3rd.  q has no category, and a type that is not listed.
CALL deliver('product', $$('p', 'Parsley', 1, 'herbs', '2024-01-01', 'I'),
    ('p', 'Parsley', 1, 'roots', '2024-01-03', 'U'), ('q', 'Quince', 9, NULL, '2024-01-01', 'I')$$);
CALL deliver('category', $$('herbs', 'Herbs', 'plants', '2024-01-01', 'I'),
    ('roots', 'Roots', 'food', '2024-01-01', 'I'), ('plants', 'Plants', NULL, '2024-01-01', 'I'),
    ('food', 'Food', NULL, '2024-01-01', 'I')$$);
CALL deliver('type', $$(1, 'Seed', '2024-01-01', 'I')$$);
TABLE report;
SELECT refresh_and_compare();

-- A change two hops away makes a version while p is there (the 5th), and not after it left (the 4th).
CALL deliver('category', $$('plants', 'Flora', NULL, '2024-01-04', 'U'), ('food', 'Edibles', NULL, '2024-01-05', 'U')$$);
SELECT refresh_and_compare();
-- So does one in the hierarchy, and in the reference table.
CALL deliver('category', $$('roots', 'Roots', 'plants', '2024-01-06', 'U')$$);
SELECT refresh_and_compare();
CALL deliver('type', $$(1, NULL, '2024-01-07', 'D'), (9, 'Tree', '2024-01-02', 'I')$$);
SELECT refresh_and_compare();
TABLE report;
SELECT id, type_label, low_title, top_title FROM dim_latest ORDER BY id;

-- Same-as: r is a duplicate of q from the 10th to the 14th, and q one of p from the 12th.
-- s and t name each other, so each stands for itself.
CALL deliver('product', $$('r', 'Quinze', 9, NULL, '2024-01-09', 'I'),
    ('s', 'Sage', 1, NULL, '2024-01-10', 'I'), ('t', 'Thyme', 1, NULL, '2024-01-10', 'I')$$);
CALL deliver('same', $$('r', 'q', '2024-01-10', 'I'), ('r', NULL, '2024-01-14', 'D'),
    ('s', 't', '2024-01-10', 'I'), ('t', 's', '2024-01-10', 'I')$$);
SELECT refresh_and_compare();
CALL deliver('same', $$('q', 'p', '2024-01-12', 'I')$$);
SELECT refresh_and_compare();
CALL deliver('product', $$('p', 'Persil', 1, 'roots', '2024-01-13', 'U')$$);
SELECT refresh_and_compare();
SELECT id, master_id, name, category, dv_valid_from::date, dv_valid_to::date
FROM dim_merged WHERE id > 'p' ORDER BY id, dv_valid_from;

-- A link that offers one hub twice needs the role.
CREATE TABLE stage_pair (id text, first text, second text);
SELECT dv.create_source('pair', 'stage_pair', '{id}'),
       dv.create_link('link_pair', '{hub_product, hub_category, hub_category}', '{product, first, second}') \gset
SELECT dv.create_effectivity_satellite('eff_pair', 'link_pair', 'pair', '{product}', '{id, first, second}') \gset
INSERT INTO stage_pair VALUES ('p', 'herbs', 'food');
CALL dv.load('pair', '2024-01-20');
SELECT dv.add_attributes('dim_latest', '{sat_category}', via => '{link_pair}', prefix => 'second_');
SELECT dv.add_attributes('dim_latest', '{sat_category}', via => '{link_pair}', prefix => 'second_',
                         roles => '{second}');
SELECT id, second_category, second_title FROM dim_latest WHERE id = 'p';

-- Refusals.
SELECT dv.create_effectivity_satellite('eff_any', 'link_range', 'product') \gset
SELECT dv.add_attributes('dim_product', '{sat_category}', via => '{eff_any}');
SELECT dv.add_attributes('dim_product', '{sat_category}', via => '{link_tree}');
SELECT dv.add_attributes('dim_product', '{sat_product}', via => '{link_range}');
SELECT dv.add_attributes('dim_product', '{sat_category}');
SELECT dv.add_attributes('dim_product', '{ref_type}', key => '{type, name}');
SELECT dv.add_attributes('dim_product', '{ref_type}', key => '{dv_valid_to}');
SELECT dv.add_attributes('dim_product', '{ref_type}', via => '{link_range}');
SELECT dv.create_dimension('d', 'hub_product', '{sat_product}', same_as => 'link_range');

SET client_min_messages = warning;
DROP SCHEMA hops, hops_stored CASCADE;
