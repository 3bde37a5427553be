#!/bin/bash
# Loads examples/willibald in two orders, and checks figures that were worked out from the files.
set -euo pipefail
cd "$(dirname "$0")"
example=../../examples/willibald

if [[ -z ${DATAVAULT_TEST_DATA-} ]]; then
    echo "ok - willibald # SKIP DATAVAULT_TEST_DATA is not set"
    exit 0
fi

sql() {
    psql -X -q -A -t -v ON_ERROR_STOP=1 "$@"
}

# Usage: build DATABASE PERIOD...
build() {
    local -x PGDATABASE=$1
    shift
    sql -o /dev/null -c 'CREATE EXTENSION datavault' \
        -f $example/sources.sql -f $example/vault.sql -f $example/star.sql
    $example/load.sh "$DATAVAULT_TEST_DATA/willibald" "$@"
    sql -v label="willibald $*" -f figures.sql
}

# Usage: same DESCRIPTION
same() {
    sql -d willibald_shuffled -f contents.sql >"$scratch/shuffled"
    diff "$scratch/in_order" "$scratch/shuffled" | sed 's/^/# /' || echo -n "not "
    echo "ok - willibald: $1"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; dropdb willibald_in_order; dropdb willibald_shuffled' EXIT
createdb willibald_in_order
createdb willibald_shuffled

{
    build willibald_in_order 1 2 3
    build willibald_shuffled 3 1 2 1
    sql -d willibald_in_order -f contents.sql >"$scratch/in_order"
    same "both orders give the same hubs, links, histories and marts"
    sql -d willibald_shuffled -o /dev/null -c 'SET client_min_messages = warning' \
        -c 'DROP SCHEMA mart, business CASCADE' -f $example/star.sql
    same "a star that is dropped and made again is the same"
} | tee "$scratch/report"
! grep -q '^not ok' "$scratch/report"
