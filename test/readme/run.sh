#!/bin/bash
# Runs the README's SQL, and checks the results that its comments promise.
set -euo pipefail
cd "$(dirname "$0")/../.."

fence='```'
createdb readme
result=$(sed -n "/^${fence}sql/,/^$fence/{/^$fence/!p}" README.md |
    psql -X -q -At -v ON_ERROR_STOP=1 readme | grep -E 'Oak|Elm' | LC_ALL=C sort | paste -sd,)

if [[ $result == 'C-1|Oak plc,C-2|Elm AB,Elm AB,Oak Ltd' ]]; then
    echo "ok - the README's example"
else
    echo "not ok - the README's example gives $result"
    exit 1
fi
