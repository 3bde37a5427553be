/*
 * diff_functions.c
 *		The SQL function dv.hash_diff().
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"

#include "hash/fields.h"

PG_FUNCTION_INFO_V1(dv_hash_diff);

Datum
dv_hash_diff(PG_FUNCTION_ARGS)
{
	RecordReader *reader = fcinfo->flinfo->fn_extra;
	pg_uuid_t *result = palloc(sizeof(pg_uuid_t));

	if (unlikely(reader == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = reader = record_reader_create(RECORDOID, NULL);
		MemoryContextSwitchTo(caller);
	}

	record_read(reader, PG_GETARG_DATUM(0));
	row_hash(reader->hasher, reader->values, reader->nulls, result);
	PG_RETURN_UUID_P(result);
}
