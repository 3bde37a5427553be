-- A late snapshot.  After day 0 some days are missing; each round brings the first of them, and
-- then, for comparison, a new day's snapshot on time.
SELECT :repeats + 1 AS after_gap, :repeats + 1 + :round AS today \gset

\if :first_round
CALL bench.create_snapshot_vault();
\ir ../tuned.sql
\ir ../tuned_late.sql

SELECT format('CALL bench.stage(%s, %s)', day, :rows),
       'ANALYZE',
       format($$CALL dv.load('psa.customer', bench.day(%s))$$, day),
       format('CALL tuned.load(bench.day(%s))', day)
FROM unnest(ARRAY[0, :after_gap]) AS day
\gexec
\endif

CALL bench.stage(:round, :rows);
VACUUM ANALYZE;
CALL measure.race('late snapshot', ARRAY[
    ['datavault', format($$CALL dv.load('psa.customer', bench.day(%s))$$, :round)],
    ['tuned_late.sql', format('CALL tuned.load_late(bench.day(%s), bench.day(%s))', :round, :after_gap)]]);

CALL bench.stage(:today, :rows);
VACUUM ANALYZE;
CALL measure.race('a snapshot on time', ARRAY[
    ['datavault', format($$CALL dv.load('psa.customer', bench.day(%s))$$, :today)]]);

\if :last_round
CALL bench.check_agreement('vault', 'tuned', after => bench.day(0), until => bench.day(:after_gap));
\endif

CALL measure.compare('late snapshot', 'datavault', 'a snapshot on time', at_most => 3);
CALL measure.compare('late snapshot', 'tuned_late.sql');
