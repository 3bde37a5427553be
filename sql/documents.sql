-- Nested documents are flattened by staging views, one for each source.
\pset footer off
\pset null (null)
SET datestyle = ISO;
SET timezone = UTC;
CREATE SCHEMA documents;
SET search_path = documents;

-- JSON: an order with its lines.  What has no column of its own stays in a jsonb payload.
CREATE TABLE inbox (doc jsonb);
CREATE VIEW stage_order AS
    SELECT doc ->> 'id' AS order_id, doc #>> '{customer,id}' AS customer_id,
           doc ->> 'placed' AS placed, doc - '{id,customer,placed,lines}'::text[] AS details
    FROM inbox;
CREATE VIEW stage_line AS
    SELECT doc ->> 'id' AS order_id, line.sku, line.quantity
    FROM inbox, jsonb_to_recordset(doc -> 'lines') AS line (sku text, quantity text);

SELECT dv.create_source('orders', 'stage_order', '{order_id}', 'incremental');
SELECT dv.type_column('orders', 'placed', 'date');
SELECT dv.create_source('lines', 'stage_line', '{order_id, sku}', scope => '{order_id}');
SELECT dv.type_column('lines', 'quantity', 'integer');

SELECT dv.create_hub('hub_order', '{order_id}'), dv.create_hub('hub_product', '{sku}');
SELECT dv.create_link('link_line', '{hub_order, hub_product}');
SELECT dv.create_satellite('sat_order', 'hub_order', 'orders');
SELECT dv.create_satellite('sat_line', 'link_line', 'lines');

INSERT INTO inbox VALUES
    ('{"id": "A", "customer": {"id": 7}, "placed": "2024-01-01",
       "gift": {"wrap": true, "fee": 1.5},
       "lines": [{"sku": "kale", "quantity": 2}, {"sku": "leek", "quantity": 1}]}'),
    ('{"id": "B", "customer": {"id": 8}, "placed": "2024-01-01",
       "lines": [{"sku": "kale", "quantity": 5}]}');
CALL dv.load('orders', '2024-01-01');
CALL dv.load('lines', '2024-01-01');

-- A comes again, spelled another way, with more kale and no leek.  B does not come, and stays.
TRUNCATE inbox;
INSERT INTO inbox VALUES
    ('{"gift": {"fee": 1.50, "wrap": true}, "placed": "2024-01-01", "customer": {"id": 7},
       "id": "A", "lines": [{"sku": "kale", "quantity": 3}]}');
CALL dv.load('orders', '2024-01-02');
CALL dv.load('lines', '2024-01-02');

-- B gains a field that the model has never heard of.
TRUNCATE inbox;
INSERT INTO inbox VALUES
    ('{"id": "B", "customer": {"id": 8}, "placed": "2024-01-01", "coupons": ["SPRING"],
       "lines": [{"sku": "kale", "quantity": 5}]}');
CALL dv.load('orders', '2024-01-03');
CALL dv.load('lines', '2024-01-03');

SELECT order_id, customer_id, placed, details, dv_valid_from::date, dv_valid_to::date
FROM sat_order_history JOIN hub_order USING (order_hk) ORDER BY order_id, dv_valid_from;
SELECT order_id, sku, quantity, dv_valid_from::date, dv_valid_to::date
FROM sat_line_history JOIN link_line USING (line_hk)
     JOIN hub_order USING (order_hk) JOIN hub_product USING (product_hk)
ORDER BY order_id, sku, dv_valid_from;

-- XML: a whole catalogue of products with their prices, so both sources are snapshots.
CREATE TABLE catalogue (doc xml);
CREATE VIEW stage_product AS
    SELECT product.* FROM catalogue,
        XMLTABLE('/catalogue/product' PASSING doc
                 COLUMNS sku text PATH '@sku', name text PATH 'name') AS product;
CREATE VIEW stage_price AS
    SELECT price.* FROM catalogue,
        XMLTABLE('/catalogue/product/price' PASSING doc
                 COLUMNS sku text PATH '../@sku', currency text PATH '@currency',
                         amount text PATH '.') AS price;

SELECT dv.create_source('products', 'stage_product', '{sku}');
SELECT dv.create_source('prices', 'stage_price', '{sku, currency}');
SELECT dv.type_column('prices', 'amount', 'numeric', decimal_mark => '.');
SELECT dv.create_satellite('sat_product', 'hub_product', 'products');
SELECT dv.create_satellite('sat_price', 'hub_product', 'prices', multi_active => true);

INSERT INTO catalogue VALUES ('<catalogue>
    <product sku="kale"><name>Kale</name>
        <price currency="EUR">2.50</price><price currency="CHF">2.80</price></product>
    <product sku="leek"><name>Leek</name><price currency="EUR">1.20</price></product>
</catalogue>');
CALL dv.load('products', '2024-01-01');
CALL dv.load('prices', '2024-01-01');

-- Kale loses its price in francs, and leek goes.
UPDATE catalogue SET doc = '<catalogue>
    <product sku="kale"><name>Kale</name><price currency="EUR">2.50</price></product>
</catalogue>';
CALL dv.load('products', '2024-01-02');
CALL dv.load('prices', '2024-01-02');

SELECT sku, name, dv_valid_from::date, dv_valid_to::date
FROM sat_product_history JOIN hub_product USING (product_hk) ORDER BY sku;
SELECT sku, currency, amount, dv_valid_from::date, dv_valid_to::date
FROM sat_price_history JOIN hub_product USING (product_hk) ORDER BY sku, dv_valid_from, currency;

SET client_min_messages = warning;
DROP SCHEMA documents CASCADE;
