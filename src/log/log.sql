CREATE SEQUENCE dv.load_id_seq;
CREATE SEQUENCE dv.journal_entry_seq;

-- Like the server's own statistics, this is readable by all, and holds no text
-- from a source.  Notes and bad rows are in each source's journal.
CREATE TABLE dv.load_log (
    load_id        bigint PRIMARY KEY,
    source         regclass NOT NULL,
    status         text NOT NULL,
    loaded_by      name NOT NULL,
    started_at     timestamptz NOT NULL,
    finished_at    timestamptz NOT NULL,
    first_load_ts  timestamptz,
    last_load_ts   timestamptz,
    rows_read      bigint NOT NULL,
    rows_new       bigint NOT NULL,
    rows_changed   bigint NOT NULL,
    rows_deleted   bigint NOT NULL,
    rows_unchanged bigint NOT NULL,
    rows_duplicate bigint NOT NULL,
    rows_skipped   bigint NOT NULL,
    rows_rejected  bigint NOT NULL
);
COMMENT ON TABLE dv.load_log IS 'Internal: the rows behind dv.loads.';

SELECT pg_catalog.pg_extension_config_dump('dv.load_id_seq', '');
SELECT pg_catalog.pg_extension_config_dump('dv.journal_entry_seq', '');
SELECT pg_catalog.pg_extension_config_dump('dv.load_log', '');

CREATE FUNCTION dv.journal(source regclass, of_load bigint, bad_rows boolean,
                           OUT load_id bigint, OUT message text, OUT row_data jsonb)
RETURNS SETOF record
LANGUAGE c STABLE ROWS 100 AS 'MODULE_PATHNAME', 'dv_journal';
COMMENT ON FUNCTION dv.journal IS 'Internal: the bad rows or notes of a source that the user may read.';

CREATE VIEW dv.loads WITH (security_barrier) AS
SELECT l.*, (SELECT message FROM dv.journal(l.source, l.load_id, false)) AS note
FROM dv.load_log l
WHERE pg_catalog.has_table_privilege(l.source, 'SELECT');
COMMENT ON VIEW dv.loads IS 'A row per load of the sources that the user may read.';

CREATE VIEW dv.errors AS
SELECT j.load_id, s.source, j.message AS reason, j.row_data
FROM dv.catalog_source s, dv.journal(s.source, NULL, true) j;
COMMENT ON VIEW dv.errors IS 'A row per quarantined row of the sources that the user may read.';

GRANT SELECT ON dv.load_id_seq, dv.journal_entry_seq, dv.load_log, dv.loads, dv.errors TO PUBLIC;

CREATE FUNCTION dv.last_load_id() RETURNS bigint
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'dv_last_load_id';
COMMENT ON FUNCTION dv.last_load_id IS 'The id of this connection''s latest load.';

