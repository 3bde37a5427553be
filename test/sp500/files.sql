-- The files' rows, from standard input, and a way to report a check.
SET client_min_messages = warning;
CREATE EXTENSION datavault;

CREATE UNLOGGED TABLE line (at timestamptz, number int, symbol text, name text, sector text,
                            industry text, seat text, added text, cik text, founded text);
\copy line FROM pstdin (FORMAT csv)
CREATE INDEX ON line (at);
ANALYZE line;

CREATE VIEW listed AS
    SELECT at, symbol, name, sector, industry, seat, added, cik, founded FROM line WHERE number > 1;
CREATE TABLE file AS
    SELECT at, rank() OVER (ORDER BY at) AS position,
           array_remove(ARRAY[symbol, name, sector, industry, seat, added, cik, founded], NULL)
               AS header
    FROM line WHERE number = 1;

CREATE FUNCTION verdict(name text, found bigint, expected bigint) RETURNS text
RETURN CASE WHEN found = expected THEN 'ok - sp500: ' || name
            ELSE format('not ok - sp500: %s: %s, not %s', name, found, expected) END;

-- How many rows are in one query's result and not in the other's.
CREATE FUNCTION differences(one text, other text, OUT count bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('WITH a AS (%s), b AS (%s) SELECT count(*) FROM '
                   '((TABLE a EXCEPT ALL TABLE b) UNION ALL (TABLE b EXCEPT ALL TABLE a)) AS d',
                   one, other) INTO count;
END $$;

-- A query for where versions start: at each row that the file before did not have.
CREATE FUNCTION version_starts(columns text) RETURNS text
RETURN format('SELECT at, symbol FROM file JOIN ('
              'SELECT position, %1$s FROM listed JOIN file USING (at) EXCEPT '
              'SELECT position + 1, %1$s FROM listed JOIN file USING (at)) AS new USING (position)',
              columns);

SELECT verdict('files', count(*), 189) FROM file;
