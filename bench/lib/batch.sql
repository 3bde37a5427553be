-- One round of the incremental or cdc suite, as :delivery says.
\ir shared_feed.sql

TRUNCATE stage;
INSERT INTO stage SELECT * FROM bench.next_delivery(:rows, :rows / 10, :'delivery' = 'cdc');
VACUUM ANALYZE;
CALL measure.race(:'task', ARRAY[['datavault', $$CALL dv.load('customer')$$],
                                 ['plain.sql', 'CALL load_one_delivery()']]);

\if :last_round
CALL bench.check_agreement(:'feed' || '_dv', :'feed', after => bench.day(0));
\endif

CALL measure.compare(:'task', 'plain.sql', times_faster => 2);
