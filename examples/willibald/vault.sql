-- The raw vault.  Its names are the company's own; README.md translates them.
CREATE SCHEMA vault;
SET search_path = vault;

SELECT dv.create_hub('hub_kunde', '{kundeid}');
SELECT dv.create_hub('hub_partner', '{vereinspartnerid}');
SELECT dv.create_hub('hub_produkt', '{produktid}');
SELECT dv.create_hub('hub_kategorie', '{katid}');
SELECT dv.create_hub('hub_lieferadresse', '{lieferadrid}');
SELECT dv.create_hub('hub_lieferdienst', '{lieferdienstid}');
SELECT dv.create_hub('hub_bestellung', '{bestellungid}');

-- Customers come and go, have had several homes, and belong to one partner at a time.
SELECT dv.create_satellite('sat_kunde', 'hub_kunde', 'psa.kunde',
    '{vorname, name, geschlecht, geburtsdatum, telefon, mobil, email, kreditkarte, gueltigbis,
      kkfirma}');
SELECT dv.create_tracking_satellite('sat_kunde_status', 'hub_kunde', 'psa.kunde');
SELECT dv.create_satellite('sat_wohnort', 'hub_kunde', 'psa.wohnort', multi_active => true);
SELECT dv.create_link('link_mitglied', '{hub_kunde, hub_partner}');
SELECT dv.create_effectivity_satellite('eff_mitglied', 'link_mitglied', 'psa.kunde',
    driving_key => '{kunde}');

-- Each partner has one customer as its contact.
SELECT dv.create_satellite('sat_partner', 'hub_partner', 'psa.vereinspartner',
    '{rabatt1, rabatt2, rabatt3}');
SELECT dv.create_link('link_kontakt', '{hub_partner, hub_kunde}');
SELECT dv.create_effectivity_satellite('eff_kontakt', 'link_kontakt', 'psa.vereinspartner',
    driving_key => '{partner}', columns => '{vereinspartnerid, kundeidverein}');

-- Products, in a hierarchy of categories.
SELECT dv.create_satellite('sat_produkt', 'hub_produkt', 'psa.produkt',
    '{bezeichnung, umfang, typ, preis, pflanzort, pflanzabstand}');
SELECT dv.create_link('link_sortiment', '{hub_produkt, hub_kategorie}');
SELECT dv.create_effectivity_satellite('eff_sortiment', 'link_sortiment', 'psa.produkt',
    driving_key => '{produkt}');
SELECT dv.create_satellite('sat_kategorie', 'hub_kategorie', 'psa.produktkategorie', '{name}');
SELECT dv.create_link('link_hierarchie', '{hub_kategorie, hub_kategorie}',
    roles => '{kategorie, oberkategorie}');
SELECT dv.create_effectivity_satellite('eff_hierarchie', 'link_hierarchie', 'psa.produktkategorie',
    driving_key => '{kategorie}', columns => '{katid, oberkatid}');

-- Delivery addresses and carriers.
SELECT dv.create_satellite('sat_lieferadresse', 'hub_lieferadresse', 'psa.lieferadresse',
    '{strasse, hausnummer, adresszusatz, plz, ort, land}');
SELECT dv.create_link('link_anschrift', '{hub_lieferadresse, hub_kunde}');
SELECT dv.create_effectivity_satellite('eff_anschrift', 'link_anschrift', 'psa.lieferadresse');
SELECT dv.create_satellite('sat_lieferdienst', 'hub_lieferdienst', 'psa.lieferdienst');

-- The web shop: orders, their positions, and the delivery of each position.
SELECT dv.create_satellite('sat_bestellung', 'hub_bestellung', 'psa.bestellung',
    '{bestelldatum, wunschdatum, rabatt}');
SELECT dv.create_link('link_auftrag', '{hub_bestellung, hub_kunde, hub_lieferadresse}');
SELECT dv.create_effectivity_satellite('eff_auftrag', 'link_auftrag', 'psa.bestellung',
    driving_key => '{bestellung}', columns => '{bestellungid, kundeid, allglieferadrid}');
SELECT dv.create_link('link_position', '{hub_bestellung, hub_produkt, hub_lieferadresse}',
    dependent_keys => '{posid}');
SELECT dv.create_satellite('sat_position', 'link_position', 'psa.position',
    columns => '{bestellungid, produktid, spezlieferadrid, posid}');
SELECT dv.create_link('link_lieferung', '{hub_bestellung, hub_lieferadresse, hub_lieferdienst}',
    dependent_keys => '{posid}');
SELECT dv.create_satellite('sat_lieferung', 'link_lieferung', 'psa.lieferung');

-- The roadshow uses order numbers again, so all that it tells belongs to the line.
SELECT dv.create_link('link_roadshow', '{hub_bestellung, hub_produkt, hub_kunde, hub_partner}');
SELECT dv.create_satellite('sat_roadshow', 'link_roadshow', 'psa.rs_bestellung');

SELECT dv.create_reference('ref_termintreue', 'psa.href_termintreue');
SELECT dv.create_reference('ref_produkt_typ', 'psa.ref_produkt_typ');

RESET search_path;
