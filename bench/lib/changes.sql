-- Incremental and CDC deliveries of customers shaped like those of workload.sql.

-- Each delivery takes the next tick, which gives its time and the version of its rows.  Tick 0,
-- at bench.day(0), is a vault's first load.
CREATE SEQUENCE bench.tick AS int;

CREATE TYPE bench.change AS (
    changed_at timestamptz, operation text, customer_id text, name text, address text,
    nation_id int, phone text, balance numeric(12, 2), segment text, comment text
);

-- Customer i at a tick.  The balance changes with each tick, and one customer in seven moves.
CREATE FUNCTION bench.change(i bigint, tick int, operation text) RETURNS SETOF bench.change
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT timestamptz '2020-01-01 00:00+00' + tick * interval '1 minute',
           operation,
           'C' || lpad(i::text, 9, '0'),
           'Customer#' || lpad(i::text, 9, '0'),
           substr(md5(i::text), 1, 10 + i::int % 22),
           (i::int + CASE WHEN i % 7 = 0 THEN tick ELSE 0 END) % 25,
           (10 + i % 25) || '-' || (100 + i % 899) || '-' || (1000 + i % 8999),
           (((i * 7919 + tick * 131) % 1000000) * 0.01)::numeric(12, 2),
           (ARRAY['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY'])[1 + i % 5],
           substr(repeat(md5((i + 1)::text), 3), 1, 30 + i::int % 60)
$$;

-- The next delivery for a vault of so many keys: "size" customers from all over it.  A tenth are
-- new; with deletes, a twentieth go, and carry their key alone.
CREATE FUNCTION bench.next_delivery(keys int, size int, deletes boolean) RETURNS SETOF bench.change
LANGUAGE sql
AS $$
    WITH delivery AS (
        SELECT tick,
               CASE WHEN n % 10 = 0 THEN keys + 1 + n / 10
                    ELSE 1 + n % keys * 2654435761 % keys END AS i,
               n % 20 = 1 AND deletes AS is_deleted
        FROM CAST(nextval('bench.tick') AS int) AS tick,
             generate_series(tick::bigint * size, (tick + 1)::bigint * size - 1) AS n
    )
    SELECT c.*
    FROM delivery, bench.change(i, tick, CASE WHEN i > keys THEN 'I' ELSE 'U' END) c
    WHERE NOT is_deleted
    UNION ALL
    SELECT changed_at, operation, customer_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM delivery, bench.change(i, tick, 'D')
    WHERE is_deleted
$$;
