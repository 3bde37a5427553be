-- 30 CDC deliveries, which together touch a tenth of the keys: in one call, and a call each.
\set delivery cdc
\ir ../lib/shared_feed.sql

CREATE PROCEDURE pg_temp.in_one_call(keys int)
LANGUAGE plpgsql
AS $$
BEGIN
    TRUNCATE stage;
    FOR day IN 1 .. 30 LOOP
        INSERT INTO stage SELECT * FROM bench.next_delivery(keys, keys / 300, true);
    END LOOP;
    COMMIT;
    ANALYZE stage;
    CALL measure.race('30 deliveries in one call', ARRAY[['datavault', $_$CALL dv.load('customer')$_$],
                                                         ['plain.sql', 'CALL load_many_deliveries()']]);
END
$$;

-- One checkpoint for all 30, as for the single call: each one costs full-page writes.
CREATE PROCEDURE pg_temp.in_30_calls(keys int)
LANGUAGE plpgsql
AS $$
BEGIN
    CHECKPOINT;
    FOR day IN 1 .. 30 LOOP
        TRUNCATE stage;
        INSERT INTO stage SELECT * FROM bench.next_delivery(keys, keys / 300, true);
        COMMIT;
        ANALYZE stage;
        CALL measure.race('one of 30', ARRAY[['datavault', $_$CALL dv.load('customer')$_$],
                                             ['plain.sql', 'CALL load_one_delivery()']], checkpoint => false);
    END LOOP;

    WITH calls AS (DELETE FROM measure.sample WHERE task = 'one of 30' RETURNING *)
    INSERT INTO measure.sample
    SELECT '30 deliveries in 30 calls', contender, unit, sum(value) FROM calls GROUP BY contender, unit;
END
$$;

SELECT 'VACUUM ANALYZE', format('CALL pg_temp.%s(%s)', way, :rows)
FROM unnest(ARRAY['in_one_call', 'in_30_calls']) WITH ORDINALITY AS w (way, n)
ORDER BY (n + :round) % 2
\gexec

\if :last_round
CALL bench.check_agreement('cdc_dv', 'cdc', after => bench.day(0));
\endif

CALL measure.compare('30 deliveries in one call', 'datavault', '30 deliveries in 30 calls',
                     times_faster => 1);
CALL measure.compare('30 deliveries in one call', 'plain.sql');
CALL measure.compare('30 deliveries in 30 calls', 'plain.sql');
