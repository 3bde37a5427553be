-- A feed of :rows keys, named after its kind of :delivery.  Suites that follow each other share it.
SELECT to_regnamespace(:'delivery') IS NULL AS missing \gset
\if :missing
CALL measure.start_afresh();
\endif

\set feed :delivery
\set keys :rows
\set narrow false
\ir feed.sql
