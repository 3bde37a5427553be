#!/bin/bash
# Dumps and restores a vault, and goes on loading it, on the server that the environment names.
set -euo pipefail
cd "$(dirname "$0")"

owner=regress_dv_dump_owner
original=datavault_dump_original
copy=datavault_dump_copy
scratch=$(mktemp -d)
export PGOPTIONS='-c client_min_messages=error' PGTZ=UTC

# shellcheck disable=SC2317  # the trap calls it
clean_up() {
    dropdb --if-exists "$original"
    dropdb --if-exists "$copy"
    dropuser --if-exists "$owner"
    rm -rf "$scratch"
}
trap clean_up EXIT

run_psql() {
    psql -X -q -A -t -v ON_ERROR_STOP=1 "$@"
}

# Usage: query DATABASE SQL...   (as the vault's owner)
query() {
    printf '%s;\n' 'SET search_path = "My Vault"' "${@:2}" | run_psql -U "$owner" -d "$1" 2>&1
}

status=0

# Usage: check WHAT EXPECTED ACTUAL
check() {
    if [[ $2 == "$3" ]]; then
        echo "ok - $1"
    else
        echo "not ok - $1"
        diff <(echo "$2") <(echo "$3") | cut -c 1-200 | head | sed 's/^/#   /' || true
        status=1
    fi
}

contents() {
    local relation

    for relation in psa psa_history hub_member hub_town link_home sat_member sat_home_current \
        "sat_member_as_of('2024-01-15')" dv.loads dv.errors pit_member dv.catalog_sensitive \
        sat_census dv.business_vault \
        dim_twin twin_weights "weights_as_of('2024-01-15')" dv.bus_matrix; do
        query "$1" "SELECT r::text FROM $relation r ORDER BY 1"
    done
}

# Usage: check_copy HOW
check_copy() {
    local counts='SELECT rows_new, rows_changed, rows_deleted, rows_unchanged FROM dv.loads
                  WHERE load_id = dv.last_load_id()'

    check "$1: the tables, readers and logs are the same" "$(contents "$original")" "$(contents "$copy")"
    check "$1: the same stage makes no false version" $'0|0|0|9\n11' "$(query "$copy" \
        "CALL dv.load('psa', '2024-03-01')" "$counts" 'SELECT count(*) FROM sat_member_history')"
    check "$1: load ids go on" 2024-03-01 "$(query "$copy" \
        'SELECT last_load_ts::date FROM dv.loads ORDER BY load_id DESC LIMIT 1')"

    # 1 and 2 move to a new town, 9 goes and 11 comes.  Hubs and links have a ghost too.
    check "$1: changes reach every table" $'1|2|1|6\n14|12|5|14|13' "$(query "$copy" \
        "UPDATE stage.member SET town = 'Graz' WHERE id <= 2" \
        'UPDATE stage.member SET id = 11 WHERE id = 9' \
        "CALL dv.load('psa', '2024-04-01')" "$counts" \
        'SELECT (SELECT count(*) FROM sat_member_history), (SELECT count(*) FROM hub_member),
             (SELECT count(*) FROM hub_town), (SELECT count(*) FROM link_home),
             (SELECT count(*) FROM sat_home_history)')"
    check "$1: a PIT table only adds the new months" '41|2' "$(query "$copy" \
        "CALL dv.refresh('pit_member')" 'SELECT count(*), count(DISTINCT xmin::text) FROM pit_member')"
    check "$1: a cursor goes on" GRAZ "$(query "$copy" \
        "SELECT town FROM consumer, dv.changes_since('hub_town', seen) LEFT JOIN hub_town ON town_hk = dv_key")"
    check "$1: a rule is evaluated only for the new months" $'4\n2' "$(query "$copy" \
        "CALL dv.refresh('census')" "SELECT count(*) FROM dv.loads WHERE source = 'census'::regclass" \
        "SELECT members FROM sat_census_current WHERE town_hk = dv.hash_key('GRAZ')")"
    check "$1: a star takes the changes" $'16\n9|0' "$(query "$copy" \
        "CALL dv.refresh('weights')" 'SELECT count(*) - 1 FROM dim_member' \
        'SELECT count(*), count(*) FILTER (WHERE dv_deleted) FROM weights JOIN dim_member USING (member_key)')"
    check "$1: the loaded times are remembered" 1 "$(query "$copy" \
        "CALL dv.load('psa', '2024-03-01')" | grep -c 'differs from the one already loaded')"
    check "$1: a new column reaches the readers" 9 "$(query "$copy" \
        'ALTER TABLE stage.member ADD rank int DEFAULT 1' "CALL dv.load('psa', '2024-05-01')" \
        "SELECT sum(rank) FROM sat_member_as_of('2024-05-01')")"
    check "$1: a drop empties the catalog" 0 "$(query "$copy" \
        'DROP SCHEMA "My Vault" CASCADE' 'SELECT count(*) FROM dv.catalog_part')"
    dropdb "$copy"
}

createuser "$owner"
createdb --owner="$owner" "$original"
run_psql -d "$original" -c 'CREATE EXTENSION datavault'
run_psql -U "$owner" -d "$original" -f model.sql >/dev/null

# A parallel restore fills the catalog in any order, but hits a bad one only now and then.
check "the catalog has no foreign keys" "" "$(query "$original" \
    "SELECT conname FROM pg_constraint WHERE connamespace = 'dv'::regnamespace AND contype = 'f'")"

createdb --owner="$owner" "$copy"
pg_dump "$original" | run_psql -d "$copy" >/dev/null
check_copy "a superuser's script"

createdb --owner="$owner" "$copy"
pg_dump -U "$owner" --format=custom --file="$scratch/dump" "$original"
pg_restore --exit-on-error --jobs=2 -d "$copy" "$scratch/dump"
check_copy "the owner's archive, in parallel"

# --clean drops tables in an order that the extension refuses, so that has to go first.
createdb --owner="$owner" --template="$original" "$copy"
query "$copy" 'DELETE FROM stage.member WHERE id = 1' "CALL dv.load('psa', '2024-03-01')"
run_psql -d "$copy" -c 'DROP EXTENSION datavault CASCADE'
pg_restore --exit-on-error --clean --if-exists -d "$copy" "$scratch/dump"
check_copy "over an existing vault"

exit "$status"
