-- Takes measurements, and notes which of them the report compares.
CREATE SCHEMA measure;

CREATE TABLE measure.sample (
    task text NOT NULL,
    contender text NOT NULL,
    unit text NOT NULL CHECK (unit IN ('s', 'MB')),
    value float8 NOT NULL
);

CREATE TABLE measure.comparison (
    position serial,
    task text,
    contender text,
    other_task text,
    times_faster numeric,
    at_most numeric,
    PRIMARY KEY (task, contender, other_task)
);

-- Times each contender's statement with its commit, and notes the WAL that it wrote.  The
-- contenders are pairs of name and statement; another one starts each time a task is run.
CREATE PROCEDURE measure.race(task text, contenders text[], checkpoint boolean = true)
LANGUAGE plpgsql
AS $$
DECLARE
    n int := array_length(contenders, 1);
    earlier_races int := count(*) / n FROM measure.sample s WHERE s.task = race.task;
    i int;
    started timestamptz;
    wal_before pg_lsn;
BEGIN
    FOR turn IN 0 .. n - 1 LOOP
        i := 1 + (earlier_races + turn) % n;
        COMMIT;
        IF checkpoint THEN
            CHECKPOINT;
        END IF;

        wal_before := pg_current_wal_insert_lsn();
        started := clock_timestamp();
        EXECUTE contenders[i][2];
        COMMIT;
        INSERT INTO measure.sample
        VALUES (task, contenders[i][1], 's', extract(epoch FROM clock_timestamp() - started)),
               (task || ', WAL', contenders[i][1], 'MB',
                (pg_current_wal_insert_lsn() - wal_before) / 2 ^ 20);
    END LOOP;
END
$$;

-- Asks for a line in the report: datavault's figure for the task beside the contender's, for the
-- same task or another.  A target is to be so many times faster, or at most so many times as much.
CREATE PROCEDURE measure.compare(task text, contender text, other_task text = NULL,
                                 times_faster numeric = NULL, at_most numeric = NULL)
LANGUAGE sql
AS $$
    INSERT INTO measure.comparison (task, contender, other_task, times_faster, at_most)
    VALUES (task, contender, coalesce(other_task, task), times_faster, at_most)
    ON CONFLICT DO NOTHING
$$;

-- Drops all that the suites have made, and installs the extension anew.
CREATE PROCEDURE measure.start_afresh()
LANGUAGE plpgsql
AS $$
DECLARE
    schema regnamespace;
BEGIN
    DROP EXTENSION IF EXISTS datavault CASCADE;
    FOR schema IN
        SELECT oid FROM pg_namespace
        WHERE nspname !~ '^(pg_.*|information_schema|public|bench|measure)$'
    LOOP
        EXECUTE format('DROP SCHEMA %s CASCADE', schema);
    END LOOP;
    TRUNCATE bench.customer;
    CREATE EXTENSION datavault;
END
$$;
