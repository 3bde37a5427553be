-- A digest of each hub, link, history and mart, less the column that tells which call wrote a row.
SELECT format($$SELECT %1$L, count(*), md5(string_agg(content, '' ORDER BY content))
                FROM (SELECT (to_jsonb(r) - 'dv_load_id')::text AS content FROM %1$s r) AS rows$$,
              oid::regclass)
FROM pg_class
WHERE relnamespace = ANY ('{psa, vault, business, mart}'::regnamespace[]) AND relkind IN ('r', 'v')
  AND relname ~ '^(hub|link|dim|fact)_|_history$'
ORDER BY oid::regclass::text
\gexec
