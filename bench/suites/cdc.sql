-- A CDC batch that changes, adds or deletes a tenth of the keys.
\set delivery cdc
\set task 'CDC batch'
\ir ../lib/batch.sql
