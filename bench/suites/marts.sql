-- A type 2 dimension and a fact of half of :rows keys, with three satellites and ten days of
-- history; then two more days.
CALL measure.start_afresh();
CREATE SCHEMA marts;
SET search_path = marts;
\ir ../lib/same_rows.sql
\ir ../lib/things.sql

-- The usual view: every time of change, with lead(), joined to each satellite's stretches.
SELECT format($$
    CREATE VIEW window_dimension AS
    SELECT dv.hash_key(thing_hk, ts) AS thing_key, thing_hk, id, a, b, c, ts AS dv_valid_from,
           until AS dv_valid_to, until = '9999-12-31 00:00+00' AS dv_is_current
    FROM (SELECT thing_hk, ts, a, b, c, t.until
          FROM (SELECT thing_hk, dv_load_ts, lead(dv_load_ts, 1, '9999-12-31 00:00+00')
                                             OVER (PARTITION BY thing_hk ORDER BY dv_load_ts)
                FROM (%s) changes) t (thing_hk, ts, until) %s
          WHERE coalesce(sat_a.hk, sat_b.hk, sat_c.hk) IS NOT NULL) versions
         JOIN hub_thing USING (thing_hk)$$,
    string_agg('SELECT thing_hk, dv_load_ts FROM sat_' || c, ' UNION '),
    string_agg(format($$
        LEFT JOIN (SELECT thing_hk AS hk, dv_load_ts, dv_deleted, %2$s,
                          lead(dv_load_ts, 1, 'infinity') OVER (PARTITION BY thing_hk ORDER BY dv_load_ts) AS until
                   FROM %1$s) %1$s
        ON %1$s.hk = thing_hk AND NOT %1$s.dv_deleted AND %1$s.dv_load_ts <= ts AND ts < %1$s.until$$,
        'sat_' || c, c), ' '))
FROM unnest('{a, b, c}'::text[]) c
\gexec
SELECT dv.create_dimension('dim_thing', 'hub_thing', '{sat_a, sat_b, sat_c}');

-- Sales: one for each key, spread over the ten days, and a tenth more on each later one.
CREATE FUNCTION sales(day int, keys int)
RETURNS TABLE (sale int, id int, at timestamptz, sold date, amount numeric)
LANGUAGE sql
AS $$
    SELECT i, 1 + abs(hashint4(i) % keys), bench.day(day), date '2020-01-01' + day, i % 1000 * 0.25
    FROM generate_series(day * (keys / 10) + 1, (day + 1) * (keys / 10)) AS i
$$;
CREATE TABLE stage_sale AS SELECT s.* FROM generate_series(0, 9) AS day, sales(day, :rows / 2) s;
SELECT dv.create_satellite('sat_sale', dv.create_link('link_sale', '{hub_thing}', dependent_keys => '{sale}'),
                           dv.create_source('sold', 'stage_sale', '{sale}', 'incremental', 'at'));
CALL dv.load('sold');
VACUUM ANALYZE;

-- An aggregate that needs every column, so that no time goes into sending rows.
\set scan 'SELECT count(thing_key), count(thing_hk), max(dv_valid_from), min(dv_valid_to), count(*) FILTER (WHERE dv_is_current), sum(octet_length(id) + octet_length(a) + octet_length(b) + octet_length(c)) FROM '
CALL measure.race('a scan of a virtual dimension', ARRAY[
    ['datavault', :'scan' || 'dim_thing'], ['window function', :'scan' || 'window_dimension']],
    checkpoint => false);
\if :last_round
CALL pg_temp.check_same_rows('SELECT * FROM dim_thing WHERE id IS NOT NULL',
                             'SELECT * FROM window_dimension WHERE id IS NOT NULL');
\endif

CREATE PROCEDURE look_up(dimension regclass)
LANGUAGE plpgsql
AS $$
BEGIN
    FOR i IN 1 .. 1000 LOOP
        EXECUTE format('SELECT * FROM %s WHERE thing_hk = dv.hash_key($1)', dimension) USING i;
    END LOOP;
END
$$;
CALL measure.race('1000 lookups in a virtual dimension', ARRAY[
    ['datavault', $$CALL look_up('dim_thing')$$], ['window function', $$CALL look_up('window_dimension')$$]],
    checkpoint => false);

CREATE PROCEDURE build_dimension(schema text)
LANGUAGE plpgsql
AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %I', schema);
    PERFORM dv.create_dimension(schema || '.dim_thing', 'hub_thing', '{sat_a, sat_b, sat_c}',
                                materialized => true, complete => true);
END
$$;
CALL build_dimension('alone');
CALL build_dimension('star');
SELECT dv.add_dimension(dv.create_fact('star.sales', 'link_sale', '{sat_sale}', '{amount}',
                                       business_date => 'sold', materialized => true),
                        'star.dim_thing');

-- Those two calls write the fact twice, so the contender builds it in one statement.
CREATE PROCEDURE build_star(schema text)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL build_dimension(schema);
    EXECUTE format($f$
        CREATE TABLE %1$I.sales AS
        SELECT sale_hk, sale, sold, amount, thing_key
        FROM link_sale l JOIN sat_sale_current USING (sale_hk)
             JOIN %1$I.dim_thing d ON d.thing_hk = l.thing_hk
              AND sold::timestamp AT TIME ZONE 'UTC' >= dv_valid_from
              AND sold::timestamp AT TIME ZONE 'UTC' < dv_valid_to;
        ALTER TABLE %1$I.sales ADD PRIMARY KEY (sale_hk);
        CREATE INDEX ON %1$I.sales (thing_key);
        ANALYZE %1$I.sales$f$, schema);
END
$$;

-- Loads one in so many of a day's changes and sales, and races the refreshes.
CREATE PROCEDURE race_day(day int, keys int, one_in int, label text, is_checked boolean)
LANGUAGE plpgsql
AS $$
BEGIN
    TRUNCATE stage, stage_sale;
    INSERT INTO stage SELECT * FROM changes(day, keys) WHERE id % one_in = 0;
    INSERT INTO stage_sale SELECT * FROM sales(day, keys) WHERE sale % one_in = 0;
    CALL dv.load('things');
    CALL dv.load('sold');
    ANALYZE hub_thing, sat_a, sat_b, sat_c, link_sale, sat_sale;
    CALL measure.race('refreshing a dimension, ' || label, ARRAY[
        ['datavault', $q$CALL dv.refresh('alone.dim_thing')$q$],
        ['building it again', $q$CALL build_dimension('alone_again')$q$]]);
    CALL measure.race('refreshing a star, ' || label, ARRAY[
        ['datavault', $q$CALL dv.refresh('star.sales')$q$],
        ['building it again', $q$CALL build_star('star_again')$q$]]);
    IF is_checked THEN
        CALL pg_temp.check_same_rows('TABLE alone.dim_thing', 'TABLE alone_again.dim_thing');
        CALL pg_temp.check_same_rows('TABLE star.sales', 'TABLE star_again.sales');
    END IF;
    DROP SCHEMA alone_again, star_again CASCADE;
    CALL measure.compare('refreshing a dimension, ' || label, 'building it again', times_faster => 5);
    CALL measure.compare('refreshing a star, ' || label, 'building it again', times_faster => 5);
END
$$;

CALL measure.compare('a scan of a virtual dimension', 'window function', times_faster => 2);
CALL measure.compare('1000 lookups in a virtual dimension', 'window function');

-- A whole day, as in the pit suite; then a third of one, which is near the daily load of workload.sql.
VACUUM ANALYZE;
CALL race_day(10, :rows / 2, 1, '16% of keys changed', :last_round::boolean);
VACUUM ANALYZE;
CALL race_day(11, :rows / 2, 3, '5% of keys changed', :last_round::boolean);
