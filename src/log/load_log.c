/*
 * load_log.c
 *		The log of loads.
 */
#include "postgres.h"

#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/query.h"
#include "log/log.h"

PG_FUNCTION_INFO_V1(dv_last_load_id);

enum
{
	LOG_LOAD_ID,
	LOG_SOURCE,
	LOG_STATUS,
	LOG_LOADED_BY,
	LOG_STARTED_AT,
	LOG_FINISHED_AT,
	LOG_FIRST_LOAD_TS,
	LOG_LAST_LOAD_TS,
	LOG_COUNTS,
	LOG_FIELDS = LOG_COUNTS + NUM_ROW_COUNTS
};

static Field log_fields[LOG_FIELDS] = {
	{"load_id", INT8OID},
	{"source", REGCLASSOID},
	{"status", TEXTOID},
	{"loaded_by", NAMEOID},
	{"started_at", TIMESTAMPTZOID},
	{"finished_at", TIMESTAMPTZOID},
	{"first_load_ts", TIMESTAMPTZOID},
	{"last_load_ts", TIMESTAMPTZOID},
	{"rows_read", INT8OID},
	{"rows_new", INT8OID},
	{"rows_changed", INT8OID},
	{"rows_deleted", INT8OID},
	{"rows_unchanged", INT8OID},
	{"rows_duplicate", INT8OID},
	{"rows_skipped", INT8OID},
	{"rows_rejected", INT8OID},
};

static int64 last_load_id = 0;

int64
next_load_id(void)
{
	return nextval_internal(catalog_relation("load_id_seq"), false);
}

void
log_load(Load *load)
{
	Layout layout = {LOG_FIELDS, log_fields};
	Store *log = store_open_unchecked(catalog_relation("load_log"), &layout, RowExclusiveLock);
	Datum values[LOG_FIELDS];
	bool nulls[LOG_FIELDS] = {false};
	NameData user;

	namestrcpy(&user, GetUserNameFromId(GetUserId(), false));
	values[LOG_LOAD_ID] = Int64GetDatum(load->id);
	values[LOG_SOURCE] = ObjectIdGetDatum(load->source->relation);
	values[LOG_STATUS] = CStringGetTextDatum("done");
	values[LOG_LOADED_BY] = NameGetDatum(&user);
	values[LOG_STARTED_AT] = TimestampTzGetDatum(load->clock);
	values[LOG_FINISHED_AT] = TimestampTzGetDatum(GetCurrentTimestamp());
	values[LOG_FIRST_LOAD_TS] = TimestampTzGetDatum(load->first_time);
	values[LOG_LAST_LOAD_TS] = TimestampTzGetDatum(load->last_time);
	nulls[LOG_FIRST_LOAD_TS] = nulls[LOG_LAST_LOAD_TS] = load->first_time > load->last_time;
	for (int i = 0; i < NUM_ROW_COUNTS; i++)
		values[LOG_COUNTS + i] = Int64GetDatum(load->counts[i]);

	store_insert(log, values, nulls);
	store_close(log);
	last_load_id = load->id;
}

Datum
dv_last_load_id(PG_FUNCTION_ARGS)
{
	if (last_load_id == 0)
		PG_RETURN_NULL();
	PG_RETURN_INT64(last_load_id);
}
