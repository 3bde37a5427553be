-- A bicycle club exports its whole member list once a month.  Those snapshots go into a vault,
-- which works out what changed and keeps every version, and on into a star for reports.
-- Run it with "make demo".
SET timezone = 'UTC';
\pset footer off

CREATE EXTENSION datavault;
CREATE SCHEMA stage;
CREATE SCHEMA psa;
CREATE SCHEMA vault;

CREATE TABLE stage.member (member_no text, name text, town text, plan text, fee numeric(6, 2));

-- The model: members, towns, who lives where, and what is known of a member.
\echo 'The model'
SELECT dv.create_source('psa.member', 'stage.member', key => '{member_no}') AS staging_history;
SELECT dv.create_hub('vault.hub_member', '{member_no}') AS hub,
       dv.create_hub('vault.hub_town', '{town}') AS hub;
SELECT dv.create_link('vault.link_member_town', '{vault.hub_member, vault.hub_town}') AS link;
SELECT dv.map('psa.member', 'vault.link_member_town') \g /dev/null
SELECT dv.create_satellite('vault.sat_member', 'vault.hub_member', 'psa.member') AS satellite;

-- January: the first list.
INSERT INTO stage.member VALUES
    ('M-1', 'Ada Brandt',  'Bremen', 'basic',  20),
    ('M-2', 'Bo Lindgren', 'Malmö',  'family', 45),
    ('M-3', 'Cem Aydin',   'Bremen', 'basic',  20);
CALL dv.load('psa.member', '2024-01-01', note => 'January');

-- February: Ada changes her plan, Cem leaves, Dora joins.
TRUNCATE stage.member;
INSERT INTO stage.member VALUES
    ('M-1', 'Ada Brandt',  'Bremen', 'racing', 60),
    ('M-2', 'Bo Lindgren', 'Malmö',  'family', 45),
    ('M-4', 'Dora Novak',  'Graz',   'basic',  20);
CALL dv.load('psa.member', '2024-02-01', note => 'February');

-- March: Ada moves, and Cem is back.
TRUNCATE stage.member;
INSERT INTO stage.member VALUES
    ('M-1', 'Ada Brandt',  'Graz',   'racing', 60),
    ('M-2', 'Bo Lindgren', 'Malmö',  'family', 45),
    ('M-3', 'Cem Aydin',   'Bremen', 'family', 45),
    ('M-4', 'Dora Novak',  'Graz',   'basic',  20);
CALL dv.load('psa.member', '2024-03-01', note => 'March');

\echo 'What each load changed (dv.loads)'
SELECT load_id, note, status, rows_read, rows_new, rows_changed, rows_deleted, rows_unchanged
FROM dv.loads
ORDER BY load_id;

\echo 'The history of member M-1 (vault.sat_member_history)'
SELECT dv_valid_from::date, dv_valid_to::date, dv_is_current, name, town, plan, fee
FROM vault.sat_member_history
WHERE member_hk = dv.hash_key('M-1')
ORDER BY dv_valid_from;

\echo 'The club on 15 February, without Cem (vault.sat_member_as_of)'
SELECT member_no, name, town, plan, fee
FROM vault.sat_member_as_of('2024-02-15')
JOIN vault.hub_member USING (member_hk)
ORDER BY member_no;

-- A star for reports: the members as a dimension, and the fees due each month as a fact.
\o /dev/null
CREATE SCHEMA mart;
SELECT dv.create_pit('vault.pit_member', 'vault.hub_member', '{vault.sat_member}', every => '1 month');
SELECT dv.create_dimension('mart.dim_member', 'vault.hub_member', '{vault.sat_member}',
                           columns => '{name, town, plan}', complete => true);
SELECT dv.create_date_dimension('mart.dim_date', '2024-01-01', '2024-12-31');
SELECT dv.create_fact('mart.fees', 'vault.pit_member', '{vault.sat_member}', measures => '{fee}');
SELECT dv.add_dimension('mart.fees', 'mart.dim_member');
SELECT dv.add_dimension('mart.fees', 'mart.dim_date');
\o

-- April: Bo leaves.  One call loads every source and refreshes all that stands on them.
DELETE FROM stage.member WHERE member_no = 'M-2';
CALL dv.load_all(load_ts => '2024-04-01', note => 'April');

\echo 'Fees by month, and by the town that each member lived in then (mart.fees)'
SELECT year_month, town, string_agg(name, ', ' ORDER BY name) AS members, sum(fee) AS fees
FROM mart.fees
JOIN mart.dim_member USING (member_key)
JOIN mart.dim_date USING (date_key)
GROUP BY year_month, town
ORDER BY year_month, town;
