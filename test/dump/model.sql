-- A vault with some history, and with values whose stored form a restore changes.
CREATE SCHEMA stage;
CREATE SCHEMA "My Vault";
SET search_path = "My Vault";

CREATE TYPE stage.mood AS ENUM ('sad', 'glad');
CREATE TYPE stage.price AS (amount numeric, currency text);
CREATE TABLE stage.member (
    gone int, id int, town text, mood stage.mood, moods stage.mood[], fee stage.price,
    weight float8, seen timestamptz, profile jsonb, essay text);
ALTER TABLE stage.member DROP gone;

SELECT dv.create_source('psa', 'stage.member', '{id}', on_error => 'quarantine');
SELECT dv.create_hub('hub_member', '{id}'), dv.create_hub('hub_town', '{town}', false);
SELECT dv.create_link('link_home', '{hub_member, hub_town}');
SELECT dv.map('psa', 'link_home');

-- A dropped column gives the later ones other numbers after a restore.
ALTER TABLE psa ADD scratch int;
ALTER TABLE psa DROP scratch;

SELECT dv.create_satellite('sat_member', 'hub_member', 'psa');
SELECT dv.create_satellite('sat_home', 'link_home', 'psa', '{fee}');

INSERT INTO stage.member
SELECT g, 'town ' || g % 3, 'glad', '{sad, glad}', ROW(1.50, 'EUR')::stage.price, g / 7.0,
    '2024-01-01 10:00+01', '{"b": [1.0], "a": null}', repeat(md5(g::text), 1000)
FROM generate_series(1, 10) g;
CALL dv.load('psa', '2024-01-01', note => 'January');

ALTER TABLE stage.member ADD nickname text;
UPDATE stage.member SET nickname = 'Ace' WHERE id = 1;
DELETE FROM stage.member WHERE id = 10;
INSERT INTO stage.member (town) VALUES ('a bad row');
CALL dv.load('psa', '2024-02-01');
DELETE FROM stage.member WHERE id IS NULL;

SELECT dv.create_pit('pit_member', 'hub_member', '{sat_member}', '1 month');
SELECT dv.mark_sensitive('sat_home');

CREATE FUNCTION census_of(t timestamptz) RETURNS TABLE (town text, members bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT town, count(*) FROM sat_member_as_of(t) GROUP BY town;
END;
SELECT dv.create_rule('census', 'census_of(timestamptz)', '{town}');
SELECT dv.create_satellite('sat_census', 'hub_town', 'census');
CREATE TABLE consumer AS SELECT dv.change_cursor('hub_town') AS seen;

-- Virtual and materialized marts, with a hop and a master.
CREATE TABLE stage.twin AS SELECT 2 AS id, 1 AS master, 'town 1' AS town;
SELECT dv.create_source('twins', 'stage.twin', '{id}');
SELECT dv.create_hub('hub_twin', '{id}');
SELECT dv.create_satellite('sat_twin', 'hub_twin', 'psa');
SELECT dv.create_effectivity_satellite(
    'eff_twin', dv.create_link('link_twin', '{hub_twin, hub_twin}', '{copy, master}'), 'twins',
    '{copy}', '{id, master}');
SELECT dv.create_reference('ref_twin', 'twins');
CALL dv.load('twins', '2024-01-15');
SELECT dv.create_dimension('dim_twin', 'hub_twin', '{sat_twin}', complete => true, same_as => 'link_twin');
SELECT dv.add_attributes('dim_twin', '{ref_twin}', prefix => 'ref_');
SELECT dv.add_dimension(dv.create_fact('twin_weights', 'hub_twin', '{sat_twin}', '{weight}'), 'dim_twin');
SELECT dv.create_dimension('dim_member', 'hub_member', '{sat_member}', materialized => true, complete => true);
SELECT dv.add_dimension(dv.create_fact('weights', 'hub_member', '{sat_member}', '{weight}', materialized => true),
                        'dim_member');
