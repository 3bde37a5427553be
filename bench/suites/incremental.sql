-- An incremental batch that changes or adds a tenth of the keys.
\set delivery incremental
\set task 'incremental batch'
\ir ../lib/batch.sql
