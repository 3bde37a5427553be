-- The key and the row hash of every staged row, against the expressions of textbook.sql.
\if :first_round
CALL measure.start_afresh();
CALL bench.stage(0, :rows);
VACUUM ANALYZE bench.customer;
\endif

-- A new connection has yet to load the library and to map the stage's pages.
SELECT count(dv.hash_key(customer_id)) FROM bench.customer;

CALL measure.race('key and row hash', ARRAY[
    ['datavault',
     $$SELECT count(dv.hash_key(customer_id)),
              count(dv.hash_diff((name, address, phone, balance, segment, comment)))
       FROM bench.customer$$],
    ['md5()',
     $$SELECT count(md5(customer_id)::uuid),
              count(md5(concat_ws('|', name, address, phone, balance, segment, comment))::uuid)
       FROM bench.customer$$]]);

CALL measure.compare('key and row hash', 'md5()', times_faster => 8);
