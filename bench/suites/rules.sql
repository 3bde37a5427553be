-- After a daily snapshot: refreshing a rule and its satellite, and asking for the changes.
-- The plain rule keeps a table of current results to compare with, and cannot take late data.
\if :first_round
CALL bench.create_snapshot_vault();
CALL bench.stage(0, :rows / 2);
CALL dv.load('psa.customer', bench.day(0));
ANALYZE;

CREATE FUNCTION vault.tier_of(t timestamptz) RETURNS TABLE (customer_id text, tier int)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT customer_id, balance::int / 2
    FROM vault.sat_customer_as_of(t) JOIN vault.hub_customer USING (customer_hk);
END;
SELECT dv.create_rule('vault.tier', 'vault.tier_of(timestamptz)', '{customer_id}');
SELECT dv.create_satellite('vault.sat_tier', 'vault.hub_customer', 'vault.tier');

CREATE SCHEMA plain;
CREATE TABLE plain.current_tier (customer_id text PRIMARY KEY, tier int NOT NULL);
CREATE TABLE plain.sat_tier (customer_hk uuid, load_ts timestamptz, tier int,
                             PRIMARY KEY (customer_hk, load_ts));
CREATE PROCEDURE plain.refresh(t timestamptz)
LANGUAGE plpgsql SET jit = off
AS $$
BEGIN
    CREATE TEMPORARY TABLE delta ON COMMIT DROP AS
    SELECT customer_id, new.tier
    FROM vault.tier_of(t) new FULL JOIN plain.current_tier old USING (customer_id)
    WHERE new.tier IS DISTINCT FROM old.tier;
    ANALYZE delta;

    INSERT INTO plain.sat_tier SELECT dv.hash_key(customer_id), t, tier FROM delta ORDER BY 1;
    DELETE FROM plain.current_tier c USING delta d
    WHERE d.customer_id = c.customer_id AND d.tier IS NULL;
    INSERT INTO plain.current_tier SELECT * FROM delta WHERE tier IS NOT NULL ORDER BY 1
    ON CONFLICT (customer_id) DO UPDATE SET tier = excluded.tier;
END
$$;
CALL plain.refresh(bench.day(0));
\endif

SELECT dv.change_cursor('vault.sat_customer') AS seen, max(load_id) AS last_load FROM dv.loads \gset
CALL bench.stage(:round, :rows / 2);
CALL dv.load('psa.customer', bench.day(:round));
VACUUM ANALYZE;

CALL measure.race('a rule, one more day', ARRAY[
    ['datavault', $$CALL dv.refresh('vault.tier')$$],
    ['plain SQL', format('CALL plain.refresh(bench.day(%s))', :round)]]);

CALL measure.race('changes since yesterday', ARRAY[
    ['datavault', format($$CREATE TEMPORARY TABLE ours AS
                           SELECT * FROM dv.changes_since('vault.sat_customer', %L)$$, :'seen')],
    ['plain SQL', format($$CREATE TEMPORARY TABLE theirs AS
                           SELECT customer_hk, min(dv_load_ts) FROM vault.sat_customer
                           WHERE dv_load_id > %s GROUP BY 1$$, :last_load)]]);

DO $$
BEGIN
    IF EXISTS ((TABLE ours EXCEPT TABLE theirs) UNION ALL (TABLE theirs EXCEPT TABLE ours)) THEN
        RAISE 'the lists of changes differ';
    END IF;
    IF EXISTS (SELECT
               FROM (SELECT * FROM vault.sat_tier WHERE dv_load_id <> 0) s
               FULL JOIN plain.sat_tier p ON p.customer_hk = s.customer_hk AND p.load_ts = s.dv_load_ts
               WHERE s.tier IS DISTINCT FROM p.tier OR s.dv_deleted IS NULL OR p.load_ts IS NULL) THEN
        RAISE 'the computed satellites differ';
    END IF;
END
$$;

CALL measure.compare('a rule, one more day', 'plain SQL');
CALL measure.compare('changes since yesterday', 'plain SQL');
