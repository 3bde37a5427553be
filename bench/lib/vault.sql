-- The vault that every suite loads, and the check that a baseline holds the same.

CREATE FUNCTION bench.day(day int) RETURNS timestamptz
RETURN timestamptz '2020-01-01 00:00+00' + day * interval '24 hours';

-- Two hubs, their link and a satellite in a new schema, fed by the source.
CREATE PROCEDURE bench.create_vault(vault text, source regclass)
LANGUAGE plpgsql
AS $$
DECLARE
    customer regclass;
    nation regclass;
BEGIN
    EXECUTE format('CREATE SCHEMA %I', vault);
    customer := dv.create_hub(vault || '.hub_customer', '{customer_id}');
    nation := dv.create_hub(vault || '.hub_nation', '{nation_id}');
    PERFORM dv.map(source, dv.create_link(vault || '.link_customer_nation', ARRAY[customer, nation]));
    PERFORM dv.create_satellite(vault || '.sat_customer', customer, source,
                                payload => '{name, address, phone, balance, segment, comment}');
END
$$;

-- Starts afresh, with the snapshot source psa.customer and its vault in schema vault.
CREATE PROCEDURE bench.create_snapshot_vault()
LANGUAGE plpgsql
AS $$
BEGIN
    CALL measure.start_afresh();
    CREATE SCHEMA psa;
    CALL bench.create_vault('vault', dv.create_source('psa.customer', 'bench.customer',
                                                      key => '{customer_id}'));
END
$$;

-- Fails unless the vault and the baseline's schema hold the same rows, dated later than "after"
-- and up to "until".  Their hash keys differ, so rows are compared by business key.
CREATE PROCEDURE bench.check_agreement(vault text, baseline text, sees_deletes boolean = true,
                                       after timestamptz = '1900-01-01 00:00+00',
                                       until timestamptz = 'infinity')
LANGUAGE plpgsql
AS $$
DECLARE
    -- %1$I is the schema, %2$s the load time and %3$s the deletion flag.
    queries CONSTANT text[] := ARRAY[
        ['customers', 'SELECT t.%2$s AS ts, customer_id FROM %1$I.hub_customer t'],
        ['nations', 'SELECT t.%2$s AS ts, nation_id::text FROM %1$I.hub_nation t'],
        ['link pairs',
         'SELECT t.%2$s AS ts, customer_id, nation_id::text FROM %1$I.link_customer_nation t
          JOIN %1$I.hub_customer USING (customer_hk) JOIN %1$I.hub_nation USING (nation_hk)'],
        ['satellite versions',
         'SELECT t.%2$s AS ts, customer_id, name, address, phone, balance, segment, comment
          FROM %1$I.sat_customer t JOIN %1$I.hub_customer USING (customer_hk) WHERE NOT %3$s'],
        ['satellite deletes',
         'SELECT t.%2$s AS ts, customer_id
          FROM %1$I.sat_customer t JOIN %1$I.hub_customer USING (customer_hk) WHERE %3$s']];
    digest CONSTANT text := 'SELECT count(*) AS rows, sum(hashtextextended(r::text, 0)) AS hash
                             FROM (%s) r WHERE ts > $1 AND ts <= $2';
    query text[];
    ours record;
    theirs record;
BEGIN
    FOREACH query SLICE 1 IN ARRAY queries LOOP
        CONTINUE WHEN query[1] = 'satellite deletes' AND NOT sees_deletes;

        EXECUTE format(digest, format(query[2], vault, 'dv_load_ts', 'dv_deleted'))
            INTO ours USING after, until;
        EXECUTE format(digest, format(query[2], baseline, 'load_ts',
                                      CASE WHEN sees_deletes THEN 'is_deleted' ELSE 'false' END))
            INTO theirs USING after, until;

        IF (ours.rows, ours.hash) IS DISTINCT FROM (theirs.rows, theirs.hash) THEN
            RAISE 'the % of % and % differ (% and % rows)',
                query[1], vault, baseline, ours.rows, theirs.rows;
        ELSIF query[1] = 'satellite versions' AND ours.rows = 0 THEN
            RAISE 'neither % nor % loaded anything', vault, baseline;
        END IF;
    END LOOP;
END
$$;
