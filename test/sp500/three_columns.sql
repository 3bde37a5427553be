-- Symbol, name and sector, into two hubs, their link and a satellite.
CREATE SCHEMA narrow;
SET search_path = narrow, public;

SELECT dv.create_source('company', dv.create_staging('stage', header => 'Symbol,Name,Sector'),
                        '{symbol}') \g /dev/null
SELECT dv.create_hub('hub_symbol', '{symbol}'), dv.create_hub('hub_sector', '{sector}') \g /dev/null
SELECT dv.map('company', dv.create_link('link_member', '{hub_symbol, hub_sector}')) \g /dev/null
SELECT dv.create_satellite('sat_company', 'hub_symbol', 'company') \g /dev/null

SELECT 'TRUNCATE stage',
       format('INSERT INTO stage SELECT symbol, name, sector FROM listed WHERE at = %L', at),
       format('CALL dv.load(''company'', %L)', at)
FROM file ORDER BY at
\gexec

SELECT verdict('symbols ever', count(*), 829) FROM hub_symbol WHERE dv_load_ts > '1900-01-02';
SELECT verdict('symbols at the end', count(*), 503) FROM sat_company_current;
SELECT verdict('returns after an absence', count(*) FILTER (WHERE dv_valid_from > left_at), 33)
FROM (SELECT dv_valid_from,
             lag(dv_valid_to) OVER (PARTITION BY symbol_hk ORDER BY dv_valid_from) AS left_at
      FROM sat_company_history) AS versions;

SELECT verdict('the staging history gives each file back', differences(
    'SELECT at, symbol, name, sector FROM listed',
    'SELECT at, symbol, name, sector FROM file, company_as_of(at)'), 0);
SELECT verdict('the satellite gives each file back', differences(
    'SELECT at, symbol, name, sector FROM listed',
    'SELECT at, symbol, name, sector
     FROM file, sat_company_as_of(at) JOIN hub_symbol USING (symbol_hk)'), 0);
SELECT verdict('a version for each change and no other', differences(
    version_starts('symbol, name, sector'),
    'SELECT dv_valid_from, symbol FROM sat_company_history JOIN hub_symbol USING (symbol_hk)'), 0);
SELECT verdict('each pair of symbol and sector is linked since its first file', differences(
    $$SELECT symbol, coalesce(trim(sector), ''), min(at) FROM listed GROUP BY 1, 2$$,
    $$SELECT symbol, CASE WHEN s.dv_load_ts > '1900-01-02' THEN sector ELSE '' END, l.dv_load_ts
      FROM link_member l JOIN hub_symbol USING (symbol_hk) JOIN hub_sector s USING (sector_hk)
      WHERE l.dv_load_ts > '1900-01-02'$$), 0);
