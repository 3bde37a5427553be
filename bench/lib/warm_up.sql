-- Pays the costs of first use, which would otherwise fall on whoever runs first.

-- WAL segments: make more than a timed call fills, and have checkpoints recycle them all.  This is
-- the only setting beyond server.conf.
ALTER SYSTEM SET min_wal_size = '4GB';
SELECT pg_reload_conf();
SELECT pg_logical_emit_message(false, 'warm up', ''), pg_switch_wal()
FROM generate_series(1, least(:rows / 8000, 256));

-- Memory: a table with a row a page touches shared_buffers, and as much of the kernel's page cache.
CREATE UNLOGGED TABLE filler (pad char(500)) WITH (fillfactor = 10);
INSERT INTO filler
SELECT '' FROM pg_settings, generate_series(1, least(setting::int, :rows))
WHERE name = 'shared_buffers';
DROP TABLE filler;

CHECKPOINT;
