-- A first load, the next day's snapshot and that snapshot again, against textbook.sql and tuned.sql.
CALL bench.create_snapshot_vault();
\ir ../textbook.sql
\ir ../tuned.sql

CREATE FUNCTION pg_temp.contenders(day int) RETURNS text[]
RETURN ARRAY[['datavault', format($$CALL dv.load('psa.customer', bench.day(%s))$$, day)],
             ['textbook.sql', format('CALL textbook.load(bench.day(%s))', day)],
             ['tuned.sql', format('CALL tuned.load(bench.day(%s))', day)]];

CALL bench.stage(0, :rows);
VACUUM ANALYZE;
CALL measure.race('first load', pg_temp.contenders(0));

CALL bench.stage(1, :rows);
VACUUM ANALYZE;
CALL measure.race('daily snapshot', pg_temp.contenders(1));

VACUUM ANALYZE;
CALL measure.race('unchanged snapshot', pg_temp.contenders(2));

INSERT INTO measure.sample
SELECT 'stored after these loads', contender, 'MB', sum(pg_total_relation_size(oid)) / 2 ^ 20
FROM (VALUES ('datavault', '{dv, psa, vault}'::regnamespace[]), ('tuned.sql', '{tuned}'))
     AS c (contender, schemas)
JOIN pg_class ON relnamespace = ANY (schemas) AND relkind = 'r'
GROUP BY contender;

\if :last_round
CALL bench.check_agreement('vault', 'tuned');
CALL bench.check_agreement('vault', 'textbook', sees_deletes => false);
\endif

CALL measure.compare('first load', 'tuned.sql', times_faster => 2);
CALL measure.compare('first load', 'textbook.sql');
CALL measure.compare('daily snapshot', 'tuned.sql', times_faster => 2.5);
CALL measure.compare('daily snapshot', 'textbook.sql');
CALL measure.compare('unchanged snapshot', 'tuned.sql', times_faster => 4);
CALL measure.compare('unchanged snapshot', 'textbook.sql');
CALL measure.compare('first load, WAL', 'tuned.sql');
CALL measure.compare('daily snapshot, WAL', 'tuned.sql');
CALL measure.compare('stored after these loads', 'tuned.sql');
