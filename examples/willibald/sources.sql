-- The thirteen files as sources: a staging table of text for each, then the hard rules.
CREATE SCHEMA stage;
CREATE SCHEMA psa;

SELECT dv.create_source('psa.' || file,
                        dv.create_staging('stage.' || file, header => header, delimiter => ';'),
                        key::text[],
                        CASE file WHEN 'rs_bestellung' THEN 'incremental' ELSE 'snapshot' END)
FROM (VALUES
    ('kunde', '{kundeid}',
     'KundeID;VereinsPartnerID;Vorname;Name;Geschlecht;Geburtsdatum;Telefon;Mobil;Email;'
     'Kreditkarte;GueltigBis;KKFirma'),
    ('wohnort', '{kundeid, von}',
     'KundeID;Von;Bis;Strasse;Hausnummer;Adresszusatz;Plz;Ort;Land'),
    ('vereinspartner', '{vereinspartnerid}',
     'VereinsPartnerID;KundeIDVerein;Rabatt1;Rabatt2;Rabatt3'),
    ('produkt', '{produktid}',
     'ProduktID;KatID;Bezeichnung;Umfang;Typ;Preis;Pflanzort;Pflanzabstand'),
    ('produktkategorie', '{katid}',
     'KatID;OberKatID;Name'),
    ('lieferadresse', '{lieferadrid}',
     'LieferAdrID;KundeID;Strasse;Hausnummer;Adresszusatz;Plz;Ort;Land'),
    ('lieferdienst', '{lieferdienstid}',
     'LieferDienstID;Name;Telefon;Fax;Email;Strasse;Hausnummer;Plz;Ort;Land'),
    ('bestellung', '{bestellungid}',
     'BestellungID;KundeID;AllgLieferAdrID;Bestelldatum;Wunschdatum;Rabatt'),
    ('position', '{bestellungid, posid}',
     'BestellungID;PosID;ProduktID;SpezLieferAdrID;Menge;Preis'),
    ('lieferung', '{bestellungid, posid}',
     'BestellungID;PosID;LieferAdrID;LieferDienstID;LieferDatum'),
    ('rs_bestellung', '{bestellungid, produktid}',
     'BestellungID;KundeID;VereinsPartnerID;Kaufdatum;Kreditkarte;GueltigBis;KKFirma;ProduktID;'
     'Menge;Preis;Rabatt'),
    ('href_termintreue', '{anzahl tage von}',
     'Anzahl Tage von;Anzahl Tage bis;Bezeichnung;Bewertung'),
    ('ref_produkt_typ', '{typ}',
     'Typ;Bezeichnung')
) AS files (file, key, header);

-- Identifiers and postcodes stay text.  So do GueltigBis, which a spreadsheet has damaged, and
-- the day counts of href_termintreue, which hold codes such as xxx.
SELECT dv.type_column(source::regclass, name, 'date', format => 'DD.MM.YYYY')
FROM (VALUES ('psa.kunde', 'geburtsdatum'), ('psa.wohnort', 'von'), ('psa.wohnort', 'bis'),
             ('psa.bestellung', 'bestelldatum'), ('psa.bestellung', 'wunschdatum'),
             ('psa.lieferung', 'lieferdatum'), ('psa.rs_bestellung', 'kaufdatum')
) AS dates (source, name);

-- One delivery writes 2,00 where the next writes 2; as numbers they are no change.
SELECT dv.type_column(source::regclass, name, 'numeric', decimal_mark => ',')
FROM (VALUES ('psa.produkt', 'preis'), ('psa.position', 'preis'), ('psa.bestellung', 'rabatt'),
             ('psa.rs_bestellung', 'preis'), ('psa.rs_bestellung', 'rabatt'),
             ('psa.vereinspartner', 'rabatt1'), ('psa.vereinspartner', 'rabatt2'),
             ('psa.vereinspartner', 'rabatt3')
) AS amounts (source, name);

SELECT dv.type_column(source::regclass, name, 'integer')
FROM (VALUES ('psa.position', 'menge'), ('psa.rs_bestellung', 'menge'),
             ('psa.produkt', 'typ'), ('psa.ref_produkt_typ', 'typ')
) AS counts (source, name);
