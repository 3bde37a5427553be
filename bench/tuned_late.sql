-- Baseline 4: a late snapshot into the tables of tuned.sql.  The caller says when the next loaded
-- snapshot was taken.  Where the stage differs from the state before it, the new version goes in.
-- At the next snapshot, a version that now repeats it goes, and if there is none the old one returns.
CREATE PROCEDURE tuned.load_late(ts timestamptz, next_ts timestamptz)
LANGUAGE plpgsql
AS $$
DECLARE
    -- Rows of the first load replace none, which spares the search for replaced rows most of the table.
    first_ts timestamptz := min(load_ts) FROM tuned.hub_nation;
BEGIN
    CREATE TEMP TABLE changed ON COMMIT DROP AS
    SELECT md5(customer_id)::uuid AS customer_hk, customer_id,
           s.customer_id IS NULL AS is_deleted,
           s.name, s.address, s.nation_id, s.phone, s.balance, s.segment, s.comment,
           b.load_ts AS before_ts,
           s.nation_id IS DISTINCT FROM b.nation_id AND s.customer_id IS NOT NULL AS has_moved,
           (s.name, s.address, s.phone, s.balance, s.segment, s.comment) IS DISTINCT FROM
           (b.name, b.address, b.phone, b.balance, b.segment, b.comment) AS has_new_payload
    FROM bench.customer s
    FULL JOIN (SELECT * FROM tuned.psa p
               WHERE load_ts < ts AND NOT is_deleted
                 AND NOT EXISTS (SELECT FROM tuned.psa q
                                 WHERE q.customer_id = p.customer_id AND q.load_ts > p.load_ts
                                   AND q.load_ts > first_ts AND q.load_ts < ts)
              ) b USING (customer_id)
    WHERE (s.name, s.address, s.nation_id, s.phone, s.balance, s.segment, s.comment) IS DISTINCT FROM
          (b.name, b.address, b.nation_id, b.phone, b.balance, b.segment, b.comment);
    ANALYZE changed (customer_id, customer_hk);

    INSERT INTO tuned.hub_customer AS t
    SELECT customer_hk, ts, 'crm', customer_id FROM changed WHERE before_ts IS NULL ORDER BY 1
    ON CONFLICT (customer_hk) DO UPDATE SET load_ts = ts WHERE t.load_ts > ts;

    INSERT INTO tuned.hub_nation AS t
    SELECT md5(nation_id::text)::uuid, ts, 'crm', nation_id FROM changed WHERE has_moved GROUP BY nation_id
    ON CONFLICT (nation_hk) DO UPDATE SET load_ts = ts WHERE t.load_ts > ts;

    INSERT INTO tuned.link_customer_nation AS t
    SELECT md5(customer_id || '|' || nation_id)::uuid, ts, 'crm', customer_hk, md5(nation_id::text)::uuid
    FROM changed WHERE has_moved ORDER BY 1
    ON CONFLICT (link_hk) DO UPDATE SET load_ts = ts WHERE t.load_ts > ts;

    -- Mostly the next snapshot brought the same change, and its row only has to move back in time.
    -- The keys for which that is not so remain.
    WITH moved_versions AS (
        UPDATE tuned.sat_customer t SET load_ts = ts
        FROM changed c
        WHERE t.customer_hk = c.customer_hk AND t.load_ts = next_ts AND has_new_payload
          AND (t.name, t.address, t.phone, t.balance, t.segment, t.comment) IS NOT DISTINCT FROM
              (c.name, c.address, c.phone, c.balance, c.segment, c.comment)
        RETURNING t.customer_hk
    ), remaining AS (
        SELECT * FROM changed
        WHERE has_new_payload AND customer_hk NOT IN (TABLE moved_versions)
    )
    INSERT INTO tuned.sat_customer
    SELECT customer_hk, ts, 'crm', is_deleted, name, address, phone, balance, segment, comment
    FROM remaining
    UNION ALL
    SELECT customer_hk, next_ts, 'crm', before_ts IS NULL,
           b.name, b.address, b.phone, b.balance, b.segment, b.comment
    FROM remaining r LEFT JOIN tuned.psa b ON (b.customer_id, b.load_ts) = (r.customer_id, before_ts)
    ON CONFLICT DO NOTHING;

    WITH moved_versions AS (
        UPDATE tuned.psa t SET load_ts = ts
        FROM changed c
        WHERE t.customer_id = c.customer_id AND t.load_ts = next_ts
          AND (t.name, t.address, t.nation_id, t.phone, t.balance, t.segment, t.comment) IS NOT DISTINCT FROM
              (c.name, c.address, c.nation_id, c.phone, c.balance, c.segment, c.comment)
        RETURNING t.customer_id
    ), remaining AS (
        SELECT * FROM changed WHERE customer_id NOT IN (TABLE moved_versions)
    )
    INSERT INTO tuned.psa
    SELECT ts, is_deleted, customer_id, name, address, nation_id, phone, balance, segment, comment
    FROM remaining
    UNION ALL
    SELECT next_ts, before_ts IS NULL, r.customer_id,
           b.name, b.address, b.nation_id, b.phone, b.balance, b.segment, b.comment
    FROM remaining r LEFT JOIN tuned.psa b ON (b.customer_id, b.load_ts) = (r.customer_id, before_ts)
    ON CONFLICT DO NOTHING;
END
$$;
