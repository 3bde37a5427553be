\echo Use "CREATE EXTENSION datavault" to load this file. \quit

GRANT USAGE ON SCHEMA dv TO PUBLIC;

