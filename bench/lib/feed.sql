-- Makes two equal vaults behind one staging table, unless they are there already, and puts the
-- first on the search_path:
--
--   schema :feed      the staging table "stage", and the tables and procedures of plain.sql
--   schema :feed_dv   the extension's vault, with its source :feed.customer
--
-- Takes the variables feed, delivery (incremental or cdc), keys, and narrow, which leaves the
-- long columns of the first load empty so that a large one is quick.
SET search_path = :feed;
SELECT to_regnamespace(:'feed') IS NULL AS missing \gset

\if :missing
CREATE SCHEMA :feed;
CREATE TABLE stage (LIKE bench.change);

\if :narrow
INSERT INTO stage (changed_at, operation, customer_id, nation_id, balance)
SELECT changed_at, operation, customer_id, nation_id, balance
FROM generate_series(1, :keys) AS i, bench.change(i, 0, 'I');
\else
INSERT INTO stage SELECT c.* FROM generate_series(1, :keys) AS i, bench.change(i, 0, 'I') c;
\endif
ANALYZE stage;

CALL bench.create_vault(:'feed' || '_dv', dv.create_source(
    :'feed' || '.customer', 'stage', key => '{customer_id}',
    delivery => :'delivery', load_ts_column => 'changed_at',
    operation_column => CASE :'delivery' WHEN 'cdc' THEN 'operation' END,
    exclude => CASE :'delivery' WHEN 'incremental' THEN ARRAY['operation'] END));
CALL dv.load('customer');

\ir ../plain.sql
TRUNCATE stage;
VACUUM ANALYZE;
\endif
