#!/bin/bash
# Loads 189 real snapshots of the S&P 500 list, and compares the vault with the files.
# The data is datasets/s-and-p-500-companies, under the PDDL.
set -euo pipefail
cd "$(dirname "$0")"

if [[ -z ${DATAVAULT_TEST_DATA-} ]]; then
    echo "ok - sp500 # SKIP DATAVAULT_TEST_DATA is not set"
    exit 0
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; dropdb sp500' EXIT
createdb sp500
tar -xf "$DATAVAULT_TEST_DATA/sp500.tar.xz" -C "$scratch"

awk -f rows.awk "$scratch"/sp500/*.csv |
    psql -X -q -A -t -v ON_ERROR_STOP=1 -d sp500 \
        -f files.sql -f three_columns.sql -f all_columns.sql |
    tee "$scratch/report"
! grep -q '^not ok' "$scratch/report"
