-- A rule that followed late data equals one made afterwards, at a size that takes the bulk
-- writer, the change filter and parallel workers; and with awkward names.
\pset tuples_only on
\pset format unaligned
SET timezone = 'UTC';
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE SCHEMA "Rules {again}";
SET search_path = "Rules {again}";

CREATE TABLE stage (id int, n int);
SELECT dv.create_source('feed', 'stage', '{id}', 'incremental'), dv.create_hub('hub_id', '{id}');
SELECT dv.map('feed', 'hub_id');
CREATE PROCEDURE deliver(day int, step int) LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE stage;
    INSERT INTO stage SELECT i, i * day % 11 FROM generate_series(step, 12000, step) i;
    CALL dv.load('feed', make_date(2024, 1, day));
END $$;
CREATE FUNCTION "it's %s"(t timestamptz) RETURNS TABLE (id int, "The ""Class""" int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT id, n / 2 FROM feed_as_of(t) WHERE n <> 3;
END;
CREATE PROCEDURE derive(name text) LANGUAGE plpgsql AS $$
DECLARE
    rule regclass := dv.create_rule(name, '"it''s %s"(timestamptz)', '{id}');
    link regclass := dv.create_link(name || '_link', '{hub_id}', dependent_keys => ARRAY['The "Class"']);
BEGIN
    PERFORM dv.create_satellite(name || '_sat', 'hub_id', rule),
            dv.create_effectivity_satellite(name || '_eff', link, rule, '{id}');
END $$;

CALL derive('early');
CALL deliver(2, 1);
CALL deliver(9, 7);
CALL dv.refresh('early');
CALL deliver(5, 5);
CALL deliver(1, 13);
SET search_path = '';
CALL dv.refresh('"Rules {again}".early');
SET search_path = "Rules {again}";
CALL deliver(3, 3);
CALL dv.refresh('early');
CALL derive('late');

-- For each table: is it large, and how many rows differ?
SELECT format($$WITH a AS (SELECT replace((to_jsonb(t) - 'dv_load_id')::text, 'early', 'late') FROM early%1$s t),
                     b AS (SELECT (to_jsonb(t) - 'dv_load_id')::text FROM late%1$s t)
                SELECT (SELECT count(*) > 10000 FROM a), count(*) FROM (TABLE a EXCEPT TABLE b UNION ALL (TABLE b EXCEPT TABLE a)) d$$, suffix)
FROM unnest('{"", _sat, _link, _eff}'::text[]) suffix \set ECHO none \gexec
\set ECHO all

SET client_min_messages = warning;
DROP SCHEMA "Rules {again}" CASCADE;
