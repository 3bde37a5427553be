#!/bin/bash
# Loads periods of the Willibald data, in the order given, into the database that psql reaches.
#
# Usage: load.sh DIRECTORY PERIOD...
set -euo pipefail

declare -A load_times=([1]=2022-03-14 [2]=2022-03-21 [3]=2022-03-28)

cd "${1:?usage: $0 DIRECTORY PERIOD...}"
shift
for period in "$@"; do
    load_time="${load_times[$period]:?is no period} 00:00+00"
    sources=
    for file in "period$period"/*.csv; do
        name=$(basename "$file" .csv)
        sources+=${sources:+,}psa.$name
        cat <<SQL
TRUNCATE stage.$name;
\\copy stage.$name FROM '$file' (FORMAT csv, HEADER, DELIMITER ';', ENCODING 'UTF8')
SQL
    done
    # Only the sources that delivered.  The same call refreshes the rule and the star.
    echo "CALL dv.load_all('{$sources}', '$load_time', note => 'period $period');"
done | psql -X -q -v ON_ERROR_STOP=1
