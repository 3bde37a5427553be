-- A PIT table of half of :rows keys, three satellites and ten snapshots; then an eleventh day.
CALL measure.start_afresh();
CREATE SCHEMA pit;
SET search_path = pit;
\ir ../lib/same_rows.sql
\ir ../lib/things.sql

-- The fastest plain SQL found: a join on lead(), and the primary key afterwards.
CREATE PROCEDURE build_plain(last_day int)
LANGUAGE plpgsql
AS $$
DECLARE
    pointers text;
    joins text;
BEGIN
    SELECT string_agg(format($f$coalesce(%1$s.thing_hk, '00000000-0000-0000-0000-000000000000') AS %1$s_hk,
                                coalesce(%1$s.dv_load_ts, '1900-01-01 00:00+00') AS %1$s_load_ts$f$, s), ', '),
           string_agg(format($f$LEFT JOIN (SELECT thing_hk, dv_load_ts, dv_deleted,
                                                  lead(dv_load_ts, 1, 'infinity')
                                                  OVER (PARTITION BY thing_hk ORDER BY dv_load_ts) AS until
                                           FROM %1$s) %1$s
                                ON %1$s.thing_hk = h.thing_hk AND NOT %1$s.dv_deleted
                                AND %1$s.dv_load_ts <= ts AND ts < %1$s.until$f$, s), ' ')
    INTO pointers, joins FROM unnest('{sat_a, sat_b, sat_c}'::text[]) s;

    EXECUTE format($f$CREATE TABLE plain AS
                      SELECT h.thing_hk, ts AS dv_snapshot_ts, %s
                      FROM hub_thing h JOIN unnest(%L::timestamptz[]) AS ts ON h.dv_load_ts <= ts %s
                      WHERE h.dv_load_ts > '1900-01-01 00:00+00'$f$,
                   pointers, ARRAY(SELECT bench.day(generate_series(0, last_day))), joins);
    ALTER TABLE plain ADD PRIMARY KEY (dv_snapshot_ts, thing_hk);
    ANALYZE plain;
END
$$;

VACUUM ANALYZE;
CALL measure.race('building a PIT', ARRAY[
    ['datavault', $$SELECT dv.create_pit('pit', 'hub_thing', '{sat_a, sat_b, sat_c}')$$],
    ['lead() join', 'CALL build_plain(9)']]);
\if :last_round
CALL pg_temp.check_same_rows('TABLE pit', 'TABLE plain');
\endif
DROP TABLE plain;

TRUNCATE stage;
INSERT INTO stage SELECT * FROM changes(10, :rows / 2);
CALL dv.load('things');
VACUUM ANALYZE;
CALL measure.race('adding a day to a PIT', ARRAY[
    ['datavault', $$CALL dv.refresh('pit')$$],
    ['building it again', $$SELECT dv.create_pit('again', 'hub_thing', '{sat_a, sat_b, sat_c}')$$]]);
\if :last_round
CALL pg_temp.check_same_rows('TABLE pit', 'TABLE again');
\endif

CALL measure.compare('building a PIT', 'lead() join', times_faster => 2);
CALL measure.compare('adding a day to a PIT', 'building it again', times_faster => 5);
