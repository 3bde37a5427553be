-- Effectivity satellites: when each relationship held.
\pset null (null)
CREATE SCHEMA effectivity;
SET search_path = effectivity;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE stage (id int, person text, team text, op text);
SELECT dv.create_source('post', 'stage', '{id}', operation_column => 'op');
SELECT dv.create_hub('hub_person', '{person}');
SELECT dv.create_hub('hub_team', '{team}');
SELECT dv.create_link('link_post', '{hub_person,hub_team}');
SELECT dv.create_effectivity_satellite('eff_any', 'link_post', 'post');
SELECT dv.create_effectivity_satellite('eff_one', 'link_post', 'post', driving_key => '{person}');
CREATE VIEW any_team AS
SELECT person, team, dv_valid_from::date, dv_valid_to::date
FROM eff_any_history JOIN hub_person USING (person_hk) JOIN hub_team USING (team_hk) ORDER BY 1, 3;
CREATE VIEW one_team AS
SELECT person, team, dv_valid_from::date, dv_valid_to::date
FROM eff_one_history JOIN hub_person USING (person_hk) JOIN hub_team USING (team_hk) ORDER BY 1, 3;

-- Two rows put Ann in red.  One goes on the 2nd; a third puts her in blue from the 4th to the 6th.
INSERT INTO stage VALUES (1, 'Ann', 'red', 'I'), (2, 'Ann', 'red', 'I'); CALL dv.load('post', '2024-01-01');
TRUNCATE stage; INSERT INTO stage VALUES (2, NULL, NULL, 'D'); CALL dv.load('post', '2024-01-02');
TRUNCATE stage; INSERT INTO stage VALUES (3, 'Ann', 'blue', 'I'); CALL dv.load('post', '2024-01-04');
TRUNCATE stage; INSERT INTO stage VALUES (3, NULL, NULL, 'D'); CALL dv.load('post', '2024-01-06');
TRUNCATE stage; INSERT INTO stage VALUES (1, NULL, NULL, 'D'); CALL dv.load('post', '2024-01-07');
-- Without a driving key, both are open at once.
TABLE any_team;
-- With one, the row delivered last decides.
TABLE one_team;

-- Late: the first row was green from the 3rd on.
TRUNCATE stage; INSERT INTO stage VALUES (1, 'Ann', 'green', 'U'); CALL dv.load('post', '2024-01-03');
TABLE any_team;
TABLE one_team;

-- Two teams at one instant disagree about the driving key.
TRUNCATE stage; INSERT INTO stage VALUES (4, 'Bob', 'red', 'I'), (5, 'Bob', 'blue', 'I');
CALL dv.load('post', '2024-01-08');

-- A missing team is a relationship with the zero key.  A missing driving key feeds nothing.
TRUNCATE stage; INSERT INTO stage VALUES (4, 'Bob', NULL, 'I'), (5, NULL, 'red', 'I'), (6, NULL, NULL, 'I');
CALL dv.load('post', '2024-01-08');
SELECT * FROM any_team WHERE dv_valid_from = '2024-01-08';
SELECT * FROM one_team WHERE dv_valid_from = '2024-01-08';

-- The views have the link's key and each role's.
SELECT post_hk = dv.hash_key('Bob', NULL) AS link, person_hk = dv.hash_key('Bob') AS person, team_hk
FROM eff_one_current;

-- A driving key of two roles, from snapshots: Ann has one team in each year.
CREATE TABLE stage_season (person text, year int, team text);
SELECT dv.create_source('season', 'stage_season', '{person,year,team}');
SELECT dv.create_hub('hub_year', '{year}');
SELECT dv.create_link('link_season', '{hub_person,hub_team,hub_year}');
SELECT dv.create_effectivity_satellite('eff_season', 'link_season', 'season', '{year,person}');
INSERT INTO stage_season VALUES ('Ann', 2023, 'red'), ('Ann', 2024, 'red'); CALL dv.load('season', '2024-01-01');
UPDATE stage_season SET team = 'blue' WHERE year = 2024; CALL dv.load('season', '2024-01-02');
DELETE FROM stage_season WHERE year = 2023; CALL dv.load('season', '2024-01-03');
SELECT year, team, dv_valid_from::date, dv_valid_to::date
FROM eff_season_history JOIN hub_year USING (year_hk) JOIN hub_team USING (team_hk) ORDER BY 1, 3;
-- In a snapshot all live rows must agree, however old they are.
INSERT INTO stage_season VALUES ('Ann', 2024, 'red'); CALL dv.load('season', '2024-01-04');

SELECT dv.create_effectivity_satellite('bad', 'hub_person', 'post');
SELECT dv.create_effectivity_satellite('bad', 'link_post', 'post', '{coach}');

SET client_min_messages = warning;
DROP SCHEMA effectivity CASCADE;
