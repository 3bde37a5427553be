-- A hub of half of :rows keys with three satellites, and ten days of history.
-- Each day, each satellite changes for a different 5% of the keys, 1% are new and 0.5% go.
CREATE FUNCTION changes(day int, keys int)
RETURNS TABLE (id int, at timestamptz, op text, a text, b text, c text)
LANGUAGE sql
AS $$
    SELECT i, bench.day(day), CASE WHEN goes THEN 'D' ELSE 'U' END,
           md5(i || 'a' || (day + phase) / 20), md5(i || 'b' || (day + phase + 7) / 20),
           md5(i || 'c' || (day + phase + 14) / 20)
    FROM generate_series(1, keys + day * (keys / 100)) AS i,
         LATERAL (SELECT (hashint4(i) & 1023) % 20 AS phase, day > 0 AND i % 200 = day AS goes) k
    WHERE day = 0 OR i > keys + (day - 1) * (keys / 100) OR goes OR (day + phase) % 20 IN (0, 13, 6)
$$;

CREATE TABLE stage AS
SELECT c.* FROM generate_series(0, 9) AS day, changes(day, :rows / 2) c;
SELECT dv.create_source('things', 'stage', '{id}', load_ts_column => 'at', operation_column => 'op');
SELECT dv.create_hub('hub_thing', '{id}');
SELECT dv.create_satellite('sat_' || c, 'hub_thing', 'things', ARRAY[c]) FROM unnest('{a, b, c}'::text[]) c;
CALL dv.load('things');
