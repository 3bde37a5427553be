-- Peak memory of the loading backend under small settings, for the whole input and a quarter of it.
-- It does not vary, so one round does.
--
-- The figure is how far the address space of a new connection grows, by Linux's count.  That takes
-- in the dynamic shared memory of its parallel workers, but neither their private memory nor
-- shared_buffers.
\if :first_round

CREATE OR REPLACE PROCEDURE measure.peak_memory(task text, day int)
LANGUAGE plpgsql
SET work_mem = '4MB'
SET maintenance_work_mem = '8MB'
AS $$
DECLARE
    before int := substring(pg_read_file('/proc/self/status') FROM 'VmSize:\s*(\d+)');
    peak int;
BEGIN
    CALL dv.load('psa.customer', bench.day(day));
    peak := substring(pg_read_file('/proc/self/status') FROM 'VmPeak:\s*(\d+)');
    INSERT INTO measure.sample VALUES (task, 'datavault', 'MB', (peak - before) / 1024.0);
END
$$;

CALL bench.create_snapshot_vault();
CALL bench.stage(0, :rows / 4);
VACUUM ANALYZE;
\connect
CALL measure.peak_memory('first load of a quarter', 0);
CALL bench.stage(1, :rows / 4);
VACUUM ANALYZE;
\connect
CALL measure.peak_memory('snapshot of a quarter', 1);

CALL bench.create_snapshot_vault();
CALL bench.stage(0, :rows);
VACUUM ANALYZE;
\connect
CALL measure.peak_memory('first load, peak on an 8 MB budget', 0);
CALL bench.stage(1, :rows);
VACUUM ANALYZE;
\connect
CALL measure.peak_memory('snapshot, peak on an 8 MB budget', 1);

CALL measure.compare('first load, peak on an 8 MB budget', 'datavault', 'first load of a quarter');
CALL measure.compare('snapshot, peak on an 8 MB budget', 'datavault', 'snapshot of a quarter');

\endif
