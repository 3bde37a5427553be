-- All columns, staged under each file's own header.  Three become eight, and two are renamed; one
-- of those is later renamed again, and back.
CREATE SCHEMA wide;
SET search_path = wide, public;

SELECT dv.create_source('company', dv.create_staging('stage', header => 'Symbol,Name,Sector'),
                        '{symbol}') \g /dev/null
SELECT dv.create_satellite('sat_company', dv.create_hub('hub_symbol', '{symbol}'), 'company')
\g /dev/null

CREATE PROCEDURE deliver(delivery file, previous_header text[]) LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE stage;
    PERFORM dv.create_staging('stage', header => array_to_string(delivery.header, ','));
    EXECUTE format('INSERT INTO stage SELECT symbol, name, sector %s FROM listed WHERE at = $1',
                   CASE cardinality(delivery.header)
                       WHEN 8 THEN ', industry, seat, added, cik, founded' END)
        USING delivery.at;
    PERFORM dv.rename_column('company', lower(was), lower(becomes))
    FROM unnest(previous_header, delivery.header) AS names (was, becomes) WHERE was <> becomes;
    CALL dv.load('company', delivery.at);
END $$;

SELECT format('CALL deliver(%L, %L)', file, lag(header) OVER (ORDER BY at)) FROM file ORDER BY at
\gexec

\set columns 'security, "gics sector", "gics sub-industry", "headquarters location", "date added"'
SELECT verdict('all columns: the staging history gives each file back', differences(
    'TABLE listed',
    format('SELECT at, symbol, %s, cik, founded FROM file, company_as_of(at)', :'columns')), 0);
SELECT verdict('all columns: the satellite gives each file back', differences(
    'TABLE listed',
    format('SELECT at, symbol, %s, cik, founded
            FROM file, sat_company_as_of(at) JOIN hub_symbol USING (symbol_hk)', :'columns')), 0);

CREATE VIEW starts AS
    SELECT version_starts('symbol, name, sector, industry, seat, added, cik, founded');
SELECT verdict('all columns: no false version in the staging history', differences(
    (TABLE starts), 'SELECT dv_valid_from, symbol FROM company_history'), 0);
SELECT verdict('all columns: no false version in the satellite', differences(
    (TABLE starts),
    'SELECT dv_valid_from, symbol FROM sat_company_history JOIN hub_symbol USING (symbol_hk)'), 0);
