-- Baseline 3: what an expert writes by hand for an incremental or CDC feed, with the tables of
-- tuned.sql.  Each row is compared with its key's last version in the staging history, which is
-- cheaper here than keeping a copy of the current rows.  Like tuned.sql, it checks nothing, and
-- it relies on a delete being NULL in all but its key.
--
-- Everything is made in the first schema of the search_path, and filled from its table "stage".

CREATE TABLE psa AS
    SELECT changed_at AS load_ts, false AS is_deleted,
           customer_id, name, address, nation_id, phone, balance, segment, comment
    FROM stage;
CREATE TABLE hub_nation AS
    SELECT md5(nation_id::text)::uuid AS nation_hk, load_ts, 'crm' AS record_source, nation_id
    FROM psa GROUP BY load_ts, nation_id;
CREATE TABLE hub_customer AS
    SELECT md5(customer_id)::uuid AS customer_hk, load_ts, 'crm' AS record_source, customer_id
    FROM psa;
CREATE TABLE link_customer_nation AS
    SELECT md5(customer_id || '|' || nation_id)::uuid AS link_hk, load_ts, record_source,
           md5(customer_id)::uuid AS customer_hk, nation_hk
    FROM psa JOIN hub_nation USING (nation_id, load_ts);
CREATE TABLE sat_customer AS
    SELECT md5(customer_id)::uuid AS customer_hk, load_ts, 'crm' AS record_source, is_deleted,
           name, address, phone, balance, segment, comment
    FROM psa;
ALTER TABLE psa ADD PRIMARY KEY (customer_id, load_ts);
ALTER TABLE hub_nation ADD PRIMARY KEY (nation_hk);
ALTER TABLE hub_customer ADD PRIMARY KEY (customer_hk);
ALTER TABLE link_customer_nation ADD PRIMARY KEY (link_hk);
ALTER TABLE sat_customer ADD PRIMARY KEY (customer_hk, load_ts);

-- How each staged row differs from its key's version before, in the order of the history's index:
-- if the stage holds one delivery ...
CREATE VIEW one_delivery AS
SELECT s.*, operation = 'D' AS is_deleted,
       l.is_deleted IS FALSE AS was_live,
       s.nation_id IS DISTINCT FROM l.nation_id AS has_moved,
       (s.name, s.address, s.phone, s.balance, s.segment, s.comment) IS DISTINCT FROM
       (l.name, l.address, l.phone, l.balance, l.segment, l.comment) AS has_new_payload
FROM (SELECT * FROM stage ORDER BY customer_id) s
LEFT JOIN LATERAL (SELECT * FROM psa WHERE customer_id = s.customer_id
                   ORDER BY load_ts DESC LIMIT 1) l ON true;

-- ... and if it holds many, so that the version before may be a staged one.
CREATE VIEW many_deliveries AS
SELECT changed_at, operation, customer_id, name, address, nation_id, phone, balance, segment, comment,
       is_deleted,
       lag(NOT is_deleted, 1, was_live) OVER w AS was_live,
       CASE row_number() OVER w WHEN 1 THEN has_moved
            ELSE nation_id IS DISTINCT FROM lag(nation_id) OVER w END AS has_moved,
       CASE row_number() OVER w WHEN 1 THEN has_new_payload
            ELSE (name, address, phone, balance, segment, comment) IS DISTINCT FROM
                 lag((name, address, phone, balance, segment, comment)) OVER w END AS has_new_payload
FROM one_delivery
WINDOW w AS (PARTITION BY customer_id ORDER BY changed_at);

-- A procedure over each of the two views.  It is one statement, so its plan is made once.
SELECT format($template$
CREATE PROCEDURE %I()
LANGUAGE plpgsql
AS $$
BEGIN
    WITH changed AS (
        SELECT md5(customer_id)::uuid AS customer_hk, * FROM %I WHERE has_moved OR has_new_payload
    ), new_customers AS (
        INSERT INTO hub_customer
        SELECT customer_hk, changed_at, 'crm', customer_id
        FROM changed WHERE NOT was_live AND NOT is_deleted ORDER BY 1, 2
        ON CONFLICT DO NOTHING
    ), new_nations AS (
        INSERT INTO hub_nation
        SELECT md5(nation_id::text)::uuid, min(changed_at), 'crm', nation_id
        FROM changed WHERE has_moved AND NOT is_deleted GROUP BY nation_id
        ON CONFLICT DO NOTHING
    ), new_pairs AS (
        INSERT INTO link_customer_nation
        SELECT md5(customer_id || '|' || nation_id)::uuid, changed_at, 'crm',
               customer_hk, md5(nation_id::text)::uuid
        FROM changed WHERE has_moved AND NOT is_deleted ORDER BY 1, 2
        ON CONFLICT DO NOTHING
    ), new_versions AS (
        INSERT INTO sat_customer
        SELECT customer_hk, changed_at, 'crm', is_deleted, name, address, phone, balance, segment, comment
        FROM changed WHERE has_new_payload ORDER BY 1, 2
    )
    INSERT INTO psa
    SELECT changed_at, is_deleted, customer_id, name, address, nation_id, phone, balance, segment, comment
    FROM changed;
END
$$
$template$, 'load_' || view, view)
FROM unnest(ARRAY['one_delivery', 'many_deliveries']) AS view
\gexec

-- One event, with the fields of a staged row.  It runs only the statements that the event needs.
CREATE PROCEDURE ingest(event jsonb)
LANGUAGE plpgsql
AS $$
DECLARE
    e bench.change := jsonb_populate_record(NULL::bench.change, event);
    hk uuid := md5(e.customer_id);
    nation uuid;
    l psa;
BEGIN
    SELECT * INTO l FROM psa WHERE customer_id = e.customer_id ORDER BY load_ts DESC LIMIT 1;

    IF e.operation = 'D' THEN
        IF NOT l.is_deleted THEN
            INSERT INTO psa VALUES (e.changed_at, true, e.customer_id);
            INSERT INTO sat_customer VALUES (hk, e.changed_at, 'crm', true);
        END IF;
        RETURN;
    END IF;

    IF l.customer_id IS NULL THEN
        INSERT INTO hub_customer VALUES (hk, e.changed_at, 'crm', e.customer_id) ON CONFLICT DO NOTHING;
    END IF;

    IF e.nation_id IS DISTINCT FROM l.nation_id THEN
        nation := md5(e.nation_id::text);
        INSERT INTO hub_nation VALUES (nation, e.changed_at, 'crm', e.nation_id) ON CONFLICT DO NOTHING;
        INSERT INTO link_customer_nation
        VALUES (md5(e.customer_id || '|' || e.nation_id)::uuid, e.changed_at, 'crm', hk, nation)
        ON CONFLICT DO NOTHING;
    END IF;

    IF (e.name, e.address, e.phone, e.balance, e.segment, e.comment) IS DISTINCT FROM
       (l.name, l.address, l.phone, l.balance, l.segment, l.comment) THEN
        INSERT INTO sat_customer
        VALUES (hk, e.changed_at, 'crm', false, e.name, e.address, e.phone, e.balance, e.segment, e.comment);
    ELSIF e.nation_id IS NOT DISTINCT FROM l.nation_id THEN
        RETURN;
    END IF;

    INSERT INTO psa
    VALUES (e.changed_at, false, e.customer_id, e.name, e.address, e.nation_id,
            e.phone, e.balance, e.segment, e.comment);
END
$$;
