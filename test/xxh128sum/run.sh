#!/bin/bash
# Checks the recipes of docs/hashing.md against xxh128sum, on the server that the environment names.
set -euo pipefail
export LC_ALL=C PGCLIENTENCODING=UTF8

database=datavault_xxh128sum
createdb --template=template0 --encoding=UTF8 "$database"
trap 'dropdb "$database"' EXIT

query() {
    psql -X -q -A -t -v ON_ERROR_STOP=1 -d "$database" -c "$1"
}
query 'CREATE EXTENSION datavault'

status=0

# Usage: check WHAT QUERY <BYTES
check() {
    local expected actual

    expected=$(xxh128sum | cut -d ' ' -f 1)
    actual=$(query "$2" | tr -d -) || true
    if [[ $actual == "$expected" ]]; then
        echo "ok - $1"
    else
        echo "not ok - $1: got $actual, expected $expected"
        status=1
    fi
}

# Usage: check_key ARGUMENTS TEXT
check_key() {
    check "hash_key($1)" "SELECT dv.hash_key($1)" < <(printf %s "$2")
}

# Prints the bytes of a hash diff.  Usage: fields [LABEL TEXT]..., sorted by label
fields() {
    local length

    while (($#)); do
        length=$(printf %08x "${#2}" | sed 's/../\\x&/g')
        printf '%b\0%b%s' "$1" "$length" "$2"
        shift 2
    done
}

# Usage: check_diff SELECT_LIST [LABEL TEXT]...
check_diff() {
    check "hash_diff of ($1)" "SELECT dv.hash_diff(r) FROM (SELECT $1) r" < <(fields "${@:2}")
}

check_key "'C-1001'" 'C-1001'
check_key "E' \\t42\\r\\n', -7, 1.50, true" '42|-7|1.5|true'
check_key "'a', NULL, ' '" 'a|\N|\N'
check_key "'a|b', 'c\\d', '\\N'" 'a\|b|c\\d|\\N'
check_key "'Größe €'" 'Größe €'
check_key "dv.key_text('größe', false)" 'GRÖßE'
check_key "date '2024-01-31', timestamp '2024-01-31 10:00'" '2024-01-31|2024-01-31T10:00:00'
check_key "timestamptz '2024-01-31 11:00:00.250+01'" '2024-01-31T10:00:00.25Z'
check_key "uuid 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'" 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
check_key "bytea '\\x00FF'" '00ff'

check_diff "NULL a"
check_diff "' oak' b, 1.50 a, '' ab, NULL c" a 1.5 ab '' b ' oak'
check_diff "1 z, 2 ä, 3 \"Z\"" Z 3 z 1 ä 2
check_diff "1 a, NULL a, 3 a" a 1 'a\xff\xff' 3
check_diff "0.1::real a, 1e15::float8 b, '-inf'::float8 c" a 0.10000000149011612 b 1e+15 c -Infinity
check_diff "ARRAY[1, NULL] a, ROW('x', 2) b" a '{"1",NULL}' b '("f1":"x","f2":"2")'

# XXH3 changes its method at 16, 128 and 240 bytes, and long input is streamed.
for length in 1 16 17 128 129 240 241 2030 2048 2049 100000; do
    text=$(head -c "$length" /dev/zero | tr '\0' x)
    check_key "repeat('x', $length)" "$text"
    check_diff "repeat('x', $length) a, repeat('x', $length) b" a "$text" b "$text"
done
check_key "repeat('x|', 3000)" "$(printf 'x\\|%.0s' {1..3000})"

exit "$status"
