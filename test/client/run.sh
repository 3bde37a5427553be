#!/bin/bash
# Reads marts through psqlODBC as a read-only role, on the server that the environment names.
set -euo pipefail
cd "$(dirname "$0")"
export PGDATABASE=datavault_client PGCLIENTENCODING=UTF8
role=regress_dv_client

createdb --template=template0 --encoding=UTF8 "$PGDATABASE"
trap 'dropdb "$PGDATABASE"; dropuser --if-exists "$role"' EXIT
psql -X -q -v ON_ERROR_STOP=1 -o /dev/null \
    -c "CREATE ROLE $role LOGIN" -c "ALTER ROLE $role SET default_transaction_read_only = on" \
    -c "ALTER ROLE $role SET timezone = 'UTC'" -f star.sql
/usr/bin/python3 read.py "$role"
