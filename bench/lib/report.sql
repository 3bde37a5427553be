-- Prints each comparison: the two medians, their ratio and the target.
CREATE FUNCTION pg_temp.show(value float8, unit text) RETURNS text
RETURN CASE WHEN unit = 'MB' THEN to_char(value, '99990.0 "MB"')
            WHEN value < 0.1 THEN to_char(value * 1000, '990.000 "ms"')
            ELSE to_char(value, '990.000 "s "') END;

\pset footer off
\echo
\echo :rows 'keys; medians of' :repeats 'rounds'

WITH median AS (
    SELECT task, contender, unit, percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS value
    FROM measure.sample
    GROUP BY task, contender, unit
)
SELECT c.task,
       pg_temp.show(ours.value, ours.unit) AS datavault,
       CASE c.other_task WHEN c.task THEN c.contender ELSE c.other_task END AS against,
       pg_temp.show(theirs.value, theirs.unit) AS "which takes",
       CASE WHEN ours.unit = 'MB' THEN to_char(ratio, '990.00"x the size"')
            WHEN at_most IS NOT NULL THEN to_char(ratio, '990.00"x the time"')
            ELSE to_char(1 / ratio, '990.00"x as fast"') END AS ratio,
       coalesce('>= ' || times_faster || 'x', '<= ' || at_most || 'x') AS target,
       CASE coalesce(1 / ratio >= times_faster, ratio <= at_most)
           WHEN true THEN 'yes' WHEN false THEN 'NO' END AS met
FROM measure.comparison c
LEFT JOIN median ours ON (ours.task, ours.contender) = (c.task, 'datavault')
LEFT JOIN median theirs ON (theirs.task, theirs.contender) = (c.other_task, c.contender),
LATERAL (SELECT ours.value / theirs.value) AS r (ratio)
ORDER BY c.position;
