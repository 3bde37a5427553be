-- One sales star over the web shop and the roadshow.
CREATE SCHEMA business;
CREATE SCHEMA mart;
SET search_path = business, vault;

-- The business vault.  A rule says what holds at one time, and the engine makes a history of that.
CREATE FUNCTION sales_at(t timestamptz)
RETURNS TABLE (bestellungid text, posid text, produktid text, kundeid text, vereinspartnerid text,
               channel text, ordered date, delivered date, quantity integer, revenue numeric)
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Rule 1: a web order of a partner's contact customer counts for that partner.
    SELECT bestellungid, posid, produktid, kundeid, vereinspartnerid,
           'web', bestelldatum, lieferdatum, menge, round(menge * preis, 2)
    FROM sat_position_as_of(t)
    JOIN link_position USING (position_hk)
    JOIN hub_bestellung USING (bestellung_hk)
    JOIN hub_produkt USING (produkt_hk)
    LEFT JOIN sat_bestellung_as_of(t) USING (bestellung_hk)
    LEFT JOIN (eff_auftrag_as_of(t) JOIN hub_kunde USING (kunde_hk)) USING (bestellung_hk)
    LEFT JOIN (eff_kontakt_as_of(t) JOIN hub_partner USING (partner_hk)) USING (kunde_hk)
    LEFT JOIN (sat_lieferung_as_of(t) JOIN link_lieferung USING (lieferung_hk))
         USING (bestellung_hk, posid)
    UNION ALL
    -- Rule 2: a roadshow line belongs to the customer with the same card, else to the one it names.
    -- Should two customers share a card, the refresh stops and names the line.
    SELECT bestellungid, NULL, produktid, coalesce(holder.kundeid, named.kundeid), vereinspartnerid,
           'roadshow', kaufdatum, kaufdatum, menge, round(menge * preis, 2)
    FROM sat_roadshow_as_of(t)
    JOIN link_roadshow USING (roadshow_hk)
    JOIN hub_bestellung USING (bestellung_hk)
    JOIN hub_produkt USING (produkt_hk)
    JOIN hub_partner USING (partner_hk)
    JOIN hub_kunde named USING (kunde_hk)
    LEFT JOIN (sat_kunde_as_of(t) JOIN hub_kunde USING (kunde_hk)) holder USING (kreditkarte);
END;

SELECT dv.create_rule('sales', 'sales_at(timestamptz)', key => '{bestellungid, posid, produktid}');
SELECT dv.create_link('link_sale', '{hub_bestellung, hub_produkt, hub_kunde, hub_partner}',
    dependent_keys => '{posid}');
SELECT dv.create_satellite('sat_sale', 'link_sale', 'sales');

-- The dimensions.  A product has its type and three levels of categories.
SET search_path = mart, business, vault;

SELECT dv.create_date_dimension('dim_date', '2022-01-01', '2022-12-31');
SELECT dv.create_dimension('dim_customer', 'hub_kunde', '{sat_kunde}',
    columns => '{vorname, name, geschlecht}', complete => true, materialized => true);
SELECT dv.create_dimension('dim_partner', 'hub_partner', '{sat_partner}',
    complete => true, materialized => true);
SELECT dv.create_dimension('dim_product', 'hub_produkt', '{sat_produkt}',
    complete => true, materialized => true);
SELECT dv.add_attributes('dim_product', '{ref_produkt_typ}', prefix => 'typ_');
SELECT dv.add_attributes('dim_product', '{sat_kategorie}', prefix => 'category_',
    via => '{link_sortiment}');
SELECT dv.add_attributes('dim_product', '{sat_kategorie}', prefix => 'family_',
    via => '{link_sortiment, link_hierarchie}');
SELECT dv.add_attributes('dim_product', '{sat_kategorie}', prefix => 'division_',
    via => '{link_sortiment, link_hierarchie, link_hierarchie}');

-- The fact.  Each line meets its dimensions as they were on the day of the order.
SELECT dv.create_fact('fact_sales', 'link_sale', '{sat_sale}', measures => '{quantity, revenue}',
    degenerate_keys => '{channel, bestellungid, posid}', business_date => 'ordered',
    materialized => true);
SELECT dv.add_dimension('fact_sales', 'dim_customer');
SELECT dv.add_dimension('fact_sales', 'dim_partner');
SELECT dv.add_dimension('fact_sales', 'dim_product');
SELECT dv.add_dimension('fact_sales', 'dim_date');
SELECT dv.add_dimension('fact_sales', 'dim_date', role => 'delivery', date_column => 'delivered');
SELECT dv.create_wide_view('sales_wide', 'fact_sales');

RESET search_path;
