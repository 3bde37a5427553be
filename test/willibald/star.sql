-- The figures of each period once more, through the mart.  Part of figures.sql.
SET search_path = mart;

CREATE TEMP TABLE line AS SELECT at, f.* FROM period, fact_sales_as_of(at) f;
CREATE TEMP TABLE joined AS
    SELECT at, sale_hk, channel, bestellungid, ordered, quantity, revenue, kundeid,
           vereinspartnerid, produktid, typ_bezeichnung, category_name, family_name, division_name,
           delivery.date AS delivered
    FROM line
    JOIN dim_customer USING (customer_key)
    JOIN dim_partner USING (partner_key)
    JOIN dim_product USING (product_key)
    JOIN dim_date USING (date_key)
    JOIN dim_date delivery ON delivery.date_key = delivery_key;

SELECT format($$
    INSERT INTO figure
    SELECT 'star: ' || %L, %L, string_agg(trim_scale(total)::text, ' ' ORDER BY at)
    FROM (SELECT at, %s FROM joined WHERE %s GROUP BY at) AS totals (at, total)$$,
    name, expected, total, condition)
FROM (VALUES
    ('web revenue', '32722.25 61783.35 71384.55', 'sum(revenue)', $$channel = 'web'$$),
    ('web quantity', '8754 16692 19130', 'sum(quantity)', $$channel = 'web'$$),
    ('roadshow revenue', '114542.05 229069.7 340511.65', 'sum(revenue)', $$channel = 'roadshow'$$),
    ('roadshow quantity', '30544 61784 92535', 'sum(quantity)', $$channel = 'roadshow'$$),
    ('web orders with an undelivered position', '20 30 32',
     'count(DISTINCT bestellungid)', $$channel = 'web' AND delivered IS NULL$$),
    ('web revenue that counts for a partner', '669.7 1420.4 1582.7',
     'sum(revenue)', $$channel = 'web' AND vereinspartnerid IS NOT NULL$$),
    ('roadshow revenue with a customer', '50268.4 109929.2 172530.35',
     'sum(revenue)', $$channel = 'roadshow' AND kundeid IS NOT NULL$$)
) AS totals (name, expected, total, condition)
\gexec

INSERT INTO figure
SELECT 'star: lines that the joins to the dimensions lose or double', '0', count(*)
FROM (SELECT FROM line LEFT JOIN joined USING (at, sale_hk)
      GROUP BY at, sale_hk HAVING count(joined.channel) <> 1) AS wrong;

INSERT INTO figure
SELECT 'star: stored lines, and those in the wide view', '8069 8069',
       (SELECT count(*) FROM fact_sales) || ' ' || (SELECT count(*) FROM sales_wide);

INSERT INTO figure
SELECT 'star: lines that differ between the table and the last period', '0', count(*)
FROM ((TABLE fact_sales EXCEPT ALL SELECT * FROM fact_sales_as_of('2022-03-28'))
      UNION ALL
      (SELECT * FROM fact_sales_as_of('2022-03-28') EXCEPT ALL TABLE fact_sales)) AS different;

-- The files in force on the day of the order, or else the first ones, give the same hierarchy.
CREATE TEMP TABLE hierarchy AS
    SELECT at, produktid, t.bezeichnung, c.name AS category, f.name AS family, d.name AS division
    FROM period
    CROSS JOIN psa.produkt_as_of(at) p
    JOIN psa.ref_produkt_typ_as_of(at) t USING (typ)
    JOIN psa.produktkategorie_as_of(at) c ON trim(c.katid) = trim(p.katid)
    JOIN psa.produktkategorie_as_of(at) f ON f.katid = c.oberkatid
    JOIN psa.produktkategorie_as_of(at) d ON d.katid = f.oberkatid;

INSERT INTO figure
SELECT 'star: lines whose product has another type or hierarchy than on that day', '0', count(*)
FROM joined j
LEFT JOIN hierarchy h
       ON h.produktid = j.produktid
      AND h.at = least(greatest(date_trunc('week', ordered), '2022-03-14'), '2022-03-28')
WHERE h.at IS NULL
   OR (typ_bezeichnung, category_name, family_name, division_name)
      IS DISTINCT FROM (bezeichnung, category, family, division);
