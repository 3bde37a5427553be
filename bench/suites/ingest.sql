-- One CDC event a transaction, from one pgbench client: of a new key, which adds a row to the hub,
-- the link and the satellite; and of the usual mix, where most change the satellite alone.  Waiting
-- for the disk can hide the work done, so the mix is measured once more with synchronous_commit off.
\set delivery cdc
\ir ../lib/shared_feed.sql

-- Takes the latencies of the contenders' statements, in milliseconds, from pgbench's report.
CREATE PROCEDURE pg_temp.record(task text, report text)
LANGUAGE sql
AS $$
    INSERT INTO measure.sample
    SELECT task, contender, 's', (SELECT avg(m[1]::float8) / 1000
                                  FROM regexp_matches(report, '([\d.]+) +0 +' || command, 'g') m)
    FROM (VALUES ('datavault', 'SELECT dv.ingest'), ('plain.sql', 'CALL ingest')) c (contender, command)
$$;

\set pgbench 'pgbench -n -r -M prepared -t 1000 -D turn=0 -D keys=':rows ' -f lib/ingest.pgbench'

CHECKPOINT;
\set report `PGOPTIONS='-c search_path=cdc' :pgbench -D new_keys=1`
CALL pg_temp.record('one event, new key', :'report');

CHECKPOINT;
\set report `PGOPTIONS='-c search_path=cdc' :pgbench -D new_keys=0`
CALL pg_temp.record('one event', :'report');

CHECKPOINT;
\set report `PGOPTIONS='-c search_path=cdc -c synchronous_commit=off' :pgbench -D new_keys=0`
CALL pg_temp.record('one event, async', :'report');

\if :last_round
CALL bench.check_agreement('cdc_dv', 'cdc', after => bench.day(0));
\endif

CALL measure.compare('one event, new key', 'plain.sql', times_faster => 1);
CALL measure.compare('one event', 'plain.sql', times_faster => 1);
CALL measure.compare('one event, async', 'plain.sql');
