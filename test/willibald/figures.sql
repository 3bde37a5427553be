-- Each figure as the vault gives it, beside the one worked out from the files with no database.
SET search_path = vault;
SET timezone = UTC;
CREATE TEMP TABLE figure (name text, expected text, found text);
CREATE TEMP TABLE period AS
    SELECT generate_series(timestamptz '2022-03-14', '2022-03-28', '1 week') AS at;

-- A delete is a version that ends with no other starting then.
SELECT format($$
    INSERT INTO figure
    SELECT 'keys, versions, deletes and live rows of %1$s', %3$L,
           concat_ws(' ', count(DISTINCT (%2$s)), count(*),
                     count(*) FILTER (WHERE dv_valid_to < coalesce(next, '9999-01-01')),
                     (SELECT count(*) FROM psa.%1$s_current))
    FROM (SELECT *, lead(dv_valid_from) OVER (PARTITION BY %2$s ORDER BY dv_valid_from) AS next
          FROM psa.%1$s_history) AS versions$$, file, key, expected)
FROM (VALUES
    ('kunde', 'kundeid', '410 470 1 410'),
    ('wohnort', 'kundeid, von', '1035 1049 70 965'),
    ('vereinspartner', 'vereinspartnerid', '8 9 1 7'),
    ('produkt', 'produktid', '126 378 0 126'),
    ('produktkategorie', 'katid', '128 192 128 64'),
    ('lieferadresse', 'lieferadrid', '1041 1130 16 1025'),
    ('lieferdienst', 'lieferdienstid', '82 82 2 80'),
    ('bestellung', 'bestellungid', '2062 2062 5 2057'),
    ('position', 'bestellungid, posid', '4368 4368 13 4355'),
    ('lieferung', 'bestellungid, posid', '4319 4319 0 4319'),
    ('rs_bestellung', 'bestellungid, produktid', '3714 3714 0 3714'),
    ('href_termintreue', '"anzahl tage von"', '12 14 2 10'),
    ('ref_produkt_typ', 'typ', '5 5 0 5')
) AS files (file, key, expected)
\gexec

\set ghost '''00000000-0000-0000-0000-000000000000'''

INSERT INTO figure
SELECT 'customers', '413', count(*) FROM hub_kunde WHERE kunde_hk <> :ghost;

INSERT INTO figure
SELECT 'customers known only from addresses', '997 998 999',
       string_agg(kundeid, ' ' ORDER BY kundeid)
FROM hub_kunde
WHERE kunde_hk <> :ghost AND kunde_hk NOT IN (SELECT kunde_hk FROM sat_kunde_history);

INSERT INTO figure
SELECT 'orders', '4870', count(*) FROM hub_bestellung WHERE bestellung_hk <> :ghost;

INSERT INTO figure
SELECT 'orders that go', '99 03-21, 220 03-21, 465 03-21, 1288 03-28, 1470 03-28',
       string_agg(bestellungid || to_char(dv_valid_to, ' MM-DD'), ', ' ORDER BY bestellungid::int)
FROM sat_bestellung_history JOIN hub_bestellung USING (bestellung_hk) WHERE NOT dv_is_current;

INSERT INTO figure
SELECT 'customer versions', '432', count(*) FROM sat_kunde_history;

INSERT INTO figure
SELECT 'customer 70 appears, goes and returns', 'I D I',
       string_agg(dv_operation, ' ' ORDER BY dv_load_ts)
FROM sat_kunde_status WHERE kunde_hk = dv.hash_key('70'::text);

INSERT INTO figure
SELECT 'customer 107 changes and changes back', '3 versions, 2 states',
       format('%s versions, %s states', count(*), count(DISTINCT dv_hashdiff))
FROM sat_kunde WHERE kunde_hk = dv.hash_key('107'::text);

INSERT INTO figure
SELECT 'links of customer and partner', '447', count(*)
FROM link_mitglied WHERE mitglied_hk <> :ghost;

INSERT INTO figure
SELECT 'stretches of customer and partner', '450', count(*) FROM eff_mitglied_history;

INSERT INTO figure
SELECT 'customers who return to their first partner', '12 13 16',
       string_agg(kundeid, ' ' ORDER BY kundeid)
FROM eff_mitglied_as_of('2022-03-14') a
     JOIN eff_mitglied_as_of('2022-03-21') b USING (kunde_hk)
     JOIN eff_mitglied_as_of('2022-03-28') c USING (kunde_hk)
     JOIN hub_kunde USING (kunde_hk)
WHERE a.partner_hk = c.partner_hk AND a.partner_hk <> b.partner_hk;

INSERT INTO figure
SELECT 'sets and rows of residences', '453 1055',
       count(DISTINCT (kunde_hk, dv_valid_from)) || ' ' || count(*)
FROM sat_wohnort_history;

INSERT INTO figure
SELECT 'versions of the reference tables', '14 5',
       (SELECT count(*) FROM ref_termintreue_history) || ' '
       || (SELECT count(*) FROM ref_produkt_typ_history);

-- The rest is as of each period.
CREATE TEMP TABLE web AS
    SELECT at, bestellung_hk, posid, menge, menge * preis AS revenue
    FROM period, sat_position_as_of(at) JOIN link_position USING (position_hk);
CREATE TEMP TABLE delivered AS
    SELECT at, bestellung_hk, posid
    FROM period, sat_lieferung_as_of(at) JOIN link_lieferung USING (lieferung_hk);
CREATE TEMP TABLE roadshow AS
    SELECT at, kunde_hk, kreditkarte, menge, menge * preis AS revenue
    FROM period, sat_roadshow_as_of(at) JOIN link_roadshow USING (roadshow_hk);
ANALYZE period, web, delivered, roadshow;

SELECT format($$
    INSERT INTO figure
    SELECT %L, %L, string_agg(trim_scale(total)::text, ' ' ORDER BY at)
    FROM (SELECT at, %s GROUP BY at) AS totals (at, total)$$, name, expected, query)
FROM (VALUES
    ('web revenue', '32722.25 61783.35 71384.55', 'sum(revenue) FROM web'),
    ('web quantity', '8754 16692 19130', 'sum(menge) FROM web'),
    ('roadshow revenue', '114542.05 229069.7 340511.65', 'sum(revenue) FROM roadshow'),
    ('roadshow quantity', '30544 61784 92535', 'sum(menge) FROM roadshow'),
    ('web orders with an undelivered position', '20 30 32',
     'count(DISTINCT bestellung_hk)
      FROM (SELECT at, bestellung_hk, posid FROM web EXCEPT TABLE delivered) AS open'),
    ('web revenue of the partners'' contacts', '669.7 1420.4 1582.7',
     'sum(revenue) FROM web
      WHERE (at, bestellung_hk) IN (
          SELECT at, bestellung_hk
          FROM period, eff_auftrag_as_of(at) o, eff_kontakt_as_of(at) k
          WHERE o.kunde_hk = k.kunde_hk)'),
    ('roadshow revenue with a customer', '50268.4 109929.2 172530.35',
     'sum(revenue) FROM roadshow
      WHERE kunde_hk <> ' || quote_literal(:ghost) || '
         OR (at, kreditkarte) IN (SELECT at, kreditkarte FROM period, sat_kunde_as_of(at))')
) AS totals (name, expected, query)
\gexec

\ir star.sql

SELECT CASE WHEN found = expected THEN format('ok - %s: %s', :'label', name)
            ELSE format('not ok - %s: %s: %s, not %s', :'label', name, found, expected) END
FROM figure;
