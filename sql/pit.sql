-- Point-in-time tables.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA pit;
SET search_path = pit;

CREATE TABLE stage_key (id text, at date);
CREATE TABLE stage_colour (id text, colour text, at date, op text);
CREATE TABLE stage_tag (id text, tag text, at date, op text);
CREATE TABLE stage_size (id text, size int, at timestamptz, seq int, op text);
SELECT dv.create_source('keys', 'stage_key', '{id}', 'incremental', 'at'),
       dv.create_source('colours', 'stage_colour', '{id}', 'cdc', 'at', NULL, 'op'),
       dv.create_source('tags', 'stage_tag', '{id, tag}', 'cdc', 'at', NULL, 'op'),
       dv.create_source('sizes', 'stage_size', '{id}', 'cdc', 'at', 'seq', 'op') \gset
SELECT dv.create_hub('hub_thing', '{id}') \gset
SELECT dv.map('keys', 'hub_thing'),
       dv.create_satellite('colour', 'hub_thing', 'colours'),
       dv.create_satellite('tag', 'hub_thing', 'tags', multi_active => true),
       dv.create_satellite('size', 'hub_thing', 'sizes'),
       dv.create_tracking_satellite('status', 'hub_thing', 'colours') \gset

CREATE PROCEDURE deliver(source regclass, stage regclass, rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE %s; INSERT INTO %1$s VALUES %s', stage, rows);
    CALL dv.load(source);
END $$;

-- With no keys there are no snapshots.
SELECT dv.create_pit('pit_thing', 'hub_thing', '{colour, tag, size, status}');
\d pit_thing
TABLE pit_thing_snapshots;

-- Inner joins keep every row.  "written" tells the transactions that wrote them apart.
CREATE VIEW report AS
SELECT id, dv_snapshot_ts::date AS day, c.colour, string_agg(t.tag, ',' ORDER BY t.tag) AS tags,
       z.size, size_load_seq AS seq, s.dv_operation AS op,
       dense_rank() OVER (ORDER BY p.xmin::text::bigint) AS written
FROM pit_thing p JOIN hub_thing USING (thing_hk)
JOIN colour c ON (c.thing_hk, c.dv_load_ts) = (colour_hk, colour_load_ts)
JOIN tag t ON (t.thing_hk, t.dv_load_ts) = (tag_hk, tag_load_ts)
JOIN size z ON (z.thing_hk, z.dv_load_ts, z.dv_load_seq) = (size_hk, size_load_ts, size_load_seq)
JOIN status s ON (s.thing_hk, s.dv_load_ts) = (status_hk, status_load_ts)
GROUP BY 1, 2, 3, 5, 6, 7, p.xmin::text ORDER BY 1, 2;

-- Hub K1 K2, and a satellite with only K1: one ghost row, and two rows in the join.
CALL deliver('keys', 'stage_key', $$('K1', '2024-01-01'), ('K2', '2024-01-01')$$);
CALL deliver('colours', 'stage_colour', $$('K1', 'red', '2024-01-01', 'I')$$);
CALL dv.refresh('pit_thing');
TABLE report;
SELECT id, colour_hk, colour_load_ts FROM pit_thing JOIN hub_thing USING (thing_hk) ORDER BY id;
SELECT count(*) AS ghosts FROM colour WHERE dv_load_ts = '1900-01-01';

-- Three versions, a set of two, changes within an instant, a delete, and a key that comes later.
-- The last delivery is at noon, so the snapshots go on to the next midnight.
CALL deliver('colours', 'stage_colour', $$('K1', 'blue', '2024-01-02', 'U'),
    ('K1', 'green', '2024-01-03', 'U'), ('K1', NULL, '2024-01-04', 'D'), ('K3', 'grey', '2024-01-03', 'I')$$);
CALL deliver('tags', 'stage_tag', $$('K1', 'x', '2024-01-02', 'I'), ('K1', 'y', '2024-01-02', 'I'),
    ('K1', 'x', '2024-01-04', 'D')$$);
CALL deliver('sizes', 'stage_size', $$('K2', 1, '2024-01-02', 1, 'I'), ('K2', 2, '2024-01-02', 2, 'U'),
    ('K3', 7, '2024-01-03', 3, 'I'), ('K3', NULL, '2024-01-03', 4, 'D'), ('K2', 3, '2024-01-03 12:00', 5, 'U')$$);
CALL dv.refresh('pit_thing');
TABLE report;
SELECT count(*) AS rows, count(DISTINCT (thing_hk, dv_snapshot_ts)) AS keys_and_snapshots FROM pit_thing;

-- Late data: K2 gets a colour on the 3rd, and K3 was there on 31 December.  Only those rows are written.
CALL deliver('colours', 'stage_colour', $$('K2', 'pink', '2024-01-03', 'I')$$);
CALL deliver('keys', 'stage_key', $$('K3', '2023-12-31')$$);
CALL dv.refresh('pit_thing');
CALL dv.refresh('pit_thing');
TABLE report;

-- One that is made now is the same.
CREATE FUNCTION differences() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    n bigint;
BEGIN
    PERFORM dv.create_pit('fresh', 'hub_thing', '{colour, tag, size, status}');
    SELECT count(*) INTO n FROM ((TABLE fresh EXCEPT ALL TABLE pit_thing)
                                 UNION ALL (TABLE pit_thing EXCEPT ALL TABLE fresh)) d;
    DROP TABLE fresh;
    RETURN n;
END $$;
SELECT differences();

-- A refresh leaves the snapshots up to "until", and no others.
CREATE VIEW extent AS
SELECT min(dv_snapshot_ts), max(dv_snapshot_ts), count(*) AS snapshots,
       (SELECT count(*) FROM pit_thing) AS rows FROM pit_thing_snapshots;
CALL dv.refresh('pit_thing', '2024-01-06 23:00');
TABLE extent;
CALL dv.refresh('pit_thing', '2024-01-01');
TABLE extent;
CALL dv.refresh('pit_thing');
SELECT differences();

-- A delivery that changes nothing still counts.
CALL deliver('keys', 'stage_key', $$('K1', '2024-01-05')$$);
CALL dv.refresh('pit_thing');
TABLE extent;

-- Weeks and months fall on their boundaries; days follow the zone's clock changes, and hours do not.
CREATE FUNCTION times(every interval, start timestamptz, zone text, until timestamptz)
RETURNS SETOF timestamptz LANGUAGE plpgsql AS $$
BEGIN
    PERFORM dv.create_pit('timed', 'hub_thing', '{colour}', every, start, zone);
    CALL dv.refresh('timed', until);
    RETURN QUERY SELECT DISTINCT dv_snapshot_ts FROM timed ORDER BY 1;
    DROP TABLE timed;
END $$;
SELECT times('1 week', NULL, 'UTC', '2024-01-15');
SELECT times('3 months', NULL, 'Europe/Berlin', '2024-07-01');
SELECT times('1 month', '2024-01-31', 'UTC', '2024-04-30');
SELECT times('1 day', '2024-03-30 00:00+01', 'Europe/Berlin', '2024-04-01');
SELECT times('24 hours', '2024-03-30 00:00+01', 'Europe/Berlin', '2024-04-01');

-- Thinning: daily for three days, weekly for a month, then monthly.
SELECT dv.thin_snapshots('pit_thing', '{1 day, 1 week, 1 month}', '{3 days, 1 month}');
CREATE VIEW days AS
SELECT string_agg(to_char(dv_snapshot_ts, 'MM-DD'), ' ' ORDER BY dv_snapshot_ts) AS days,
       sum(n) AS rows
FROM pit_thing_snapshots
FULL JOIN (SELECT dv_snapshot_ts, count(*) AS n FROM pit_thing GROUP BY 1) p USING (dv_snapshot_ts);
CALL dv.refresh('pit_thing', '2024-02-09');
TABLE days;
CALL dv.refresh('pit_thing', '2024-03-21');
TABLE days;

-- With a limit on the last interval too, older snapshots go.  With no policy, all come back.
SELECT dv.thin_snapshots('pit_thing', '{1 week}', '{2 weeks}');
CALL dv.refresh('pit_thing', '2024-03-21');
TABLE days;
SELECT dv.thin_snapshots('pit_thing', NULL);
CALL dv.refresh('pit_thing');
SELECT differences();

-- On a link, with an effectivity satellite that has a driving key.
CREATE TABLE stage_place (id text, place text, rent int, at date);
SELECT dv.create_source('places', 'stage_place', '{id}', 'incremental', 'at'),
       dv.create_hub('hub_place', '{place}') \gset
SELECT dv.create_link('link_kept', '{hub_thing, hub_place}') \gset
SELECT dv.create_effectivity_satellite('held', 'link_kept', 'places', '{thing}'),
       dv.create_satellite('rent', 'link_kept', 'places') \gset
CALL deliver('places', 'stage_place', $$('K1', 'attic', 5, '2024-01-01'), ('K1', 'barn', 6, '2024-01-02')$$);
SELECT dv.create_pit('"PIT ""on"" a link"', 'link_kept', '{held, rent}');
CALL deliver('places', 'stage_place', $$('K1', 'attic', 7, '2024-01-03')$$);
CALL dv.refresh('"PIT ""on"" a link"');
SELECT place, dv_snapshot_ts::date, held_load_ts::date, rent_load_ts::date
FROM "PIT ""on"" a link" JOIN link_kept USING (kept_hk) JOIN hub_place USING (place_hk) ORDER BY 1, 2;

-- It outlives its source, and a satellite's new name.
DROP TABLE places CASCADE;
ALTER TABLE rent RENAME TO price;
CALL dv.refresh('"PIT ""on"" a link"');
SELECT count(*), max(rent_load_ts) FROM "PIT ""on"" a link";

-- With little memory, and without shortcuts, many keys give the same rows.
INSERT INTO stage_colour
SELECT 'M' || i, 'c' || d, date '2024-01-01' + d, CASE WHEN (i + d) % 7 = 0 THEN 'D' ELSE 'U' END
FROM generate_series(1, 6000) i, generate_series(0, 4) d WHERE (i * d) % 3 = 0;
CALL dv.load('colours');
CALL dv.refresh('pit_thing');
SET maintenance_work_mem = '1MB';
SET work_mem = '64kB';
SELECT differences();
CALL deliver('colours', 'stage_colour', $$('M1', 'late', '2024-01-02', 'U'), ('M2', 'new', '2024-01-07', 'U')$$);
CALL dv.refresh('pit_thing');
SELECT differences();
SET dv.enable_shortcuts = off;
CALL deliver('colours', 'stage_colour', $$('M5', 'late', '2024-01-02', 'U'), ('M4', 'new', '2024-01-08', 'U')$$);
CALL dv.refresh('pit_thing');
SELECT differences();
RESET dv.enable_shortcuts;

-- One key in all snapshots takes a probe for each.
ANALYZE pit_thing, pit_thing_snapshots;
EXPLAIN (COSTS OFF)
SELECT * FROM pit_thing_snapshots JOIN pit_thing USING (dv_snapshot_ts) WHERE thing_hk = dv.hash_key('K1');

-- What is refused.
SELECT dv.create_tracking_satellite('seen', 'hub_thing', 'colours', 'record');
SELECT dv.create_pit('bad', 'hub_thing', '{seen}');
SELECT dv.create_pit('bad', 'hub_thing', '{held}');
SELECT dv.create_pit('bad', 'hub_thing', '{}');
SELECT dv.create_pit('bad', 'hub_thing', '{colour, colour}');
SELECT dv.create_pit('bad', 'colour', '{colour}');
SELECT dv.create_pit('bad', 'hub_thing', '{colour}', '1 month -1 day');
SELECT dv.create_pit('bad', 'hub_thing', '{colour}', '1 microsecond');
SELECT dv.create_pit('bad', 'hub_thing', '{colour}', start => '-infinity');
SELECT dv.create_pit('bad', 'hub_thing', '{colour}', time_zone => 'Atlantis');
SELECT dv.create_pit(repeat('p', 54), 'hub_thing', '{colour}');
CALL dv.refresh('pit_thing', 'infinity');
SELECT dv.thin_snapshots('pit_thing', '{1 day, 1 week, 1 month}', '{1 month}');
SELECT dv.thin_snapshots('pit_thing', '{0}');
SELECT dv.thin_snapshots('colour', '{1 day}');
SET client_min_messages = warning;
DROP TABLE colour CASCADE;

-- Building one takes SELECT on its inputs, and all their rows.  Only its owner refreshes it.
CREATE ROLE regress_dv_pit;
GRANT USAGE, CREATE ON SCHEMA pit TO regress_dv_pit;
GRANT SELECT ON hub_thing, tag TO regress_dv_pit;
SET ROLE regress_dv_pit;
SELECT dv.create_pit('mine', 'hub_thing', '{colour}');
SELECT dv.create_pit('mine', 'hub_thing', '{tag}', '1 year');
CALL dv.refresh('pit_thing');
RESET ROLE;
ALTER TABLE tag ENABLE ROW LEVEL SECURITY;
CALL dv.refresh('mine');

DROP SCHEMA pit CASCADE;
DROP ROLE regress_dv_pit;
SELECT count(*) FROM dv.catalog_snapshot;
