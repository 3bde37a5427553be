/*
 * changes.c
 *		Reading the trace: dv.change_cursor(), dv.changes_since() and dv.high_water_mark().
 *
 * Changes commit in order only within a source.  So a cursor is an object with
 * the last change id of each source that ever fed the relation, under the
 * source's permanent id.  A dropped source has taken its trace with it; the
 * cursor has -1 for it, and a reader who passes that point gets "everything".
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "flow/trace.h"
#include "model/names.h"
#include "store/spool.h"

PG_FUNCTION_INFO_V1(dv_change_cursor);
PG_FUNCTION_INFO_V1(dv_changes_since);
PG_FUNCTION_INFO_V1(dv_high_water_mark);
PG_FUNCTION_INFO_V1(dv_high_water_sequence);

#define SOURCE_GONE (-1)

typedef struct Feeder
{
	char *id;
	Oid source; /* invalid if it is gone */
	Oid trace; /* also invalid if it went after the snapshot was taken */
	TraceHead head;
} Feeder;

static List *
read_feeders(Oid relation)
{
	List *feeders = NIL;
	ListCell *cell;

	foreach(cell,
			query_run_at(GetActiveSnapshot(), InvalidOid,
						 "SELECT f.source_id::text, s.source, p.part"
						 "  FROM dv.catalog_feed f"
						 "  LEFT JOIN dv.catalog_source s ON s.id = f.source_id"
						 "  LEFT JOIN dv.catalog_part p ON p.owner = s.source AND p.role = 'trace'"
						 " WHERE f.relation = $1 ORDER BY f.source_id",
						 QUERY_ARGS(arg_relation(relation))))
	{
		QueryRow *row = lfirst(cell);
		Feeder *feeder = palloc(sizeof(Feeder));

		*feeder = (Feeder){row_text(row, 0), row_oid(row, 1), row_oid(row, 2), {0, NO_MARK}};
		if (!OidIsValid(feeder->source))
			feeder->head.change_id = SOURCE_GONE;
		else
			LockRelationOid(feeder->trace, AccessShareLock);

		if (get_rel_name(feeder->trace) == NULL)
			feeder->trace = InvalidOid;
		else
		{
			Store *trace = store_open_unchecked(feeder->trace, trace_layout(), AccessShareLock);

			feeder->head = trace_head(trace, 0);
			store_close(trace);
		}
		feeders = lappend(feeders, feeder);
	}
	return feeders;
}

bool
is_traced(Oid relation)
{
	return catalog_read("SELECT FROM dv.catalog_feed WHERE relation = $1 UNION ALL "
						"SELECT FROM dv.catalog_target WHERE target = $1",
						arg_relation(relation)) != NIL;
}

void
require_traced(Oid relation)
{
	if (!is_traced(relation))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("changes to %s are not traced", qualified_name(relation)),
						errhint("Name the table of a source, hub, link, satellite or reference.")));
}

List *
feeding_sources(Oid relation)
{
	List *sources = NIL;
	ListCell *cell;

	foreach(cell, read_feeders(relation))
		if (OidIsValid(((Feeder *) lfirst(cell))->trace))
			sources = lappend_oid(sources, ((Feeder *) lfirst(cell))->source);
	return sources;
}

TimestampTz
latest_delivery(Oid relation)
{
	TimestampTz latest = DT_NOBEGIN;
	ListCell *cell;

	foreach(cell, read_feeders(relation))
		latest = Max(latest, ((Feeder *) lfirst(cell))->head.mark.time);
	return latest;
}

Jsonb *
change_cursor(Oid relation)
{
	JsonbParseState *state = NULL;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach(cell, read_feeders(relation))
	{
		const Feeder *feeder = lfirst(cell);
		JsonbValue key = {jbvString, {.string = {(int) strlen(feeder->id), feeder->id}}};
		JsonbValue value = {jbvNumeric, {.numeric = int64_to_numeric(feeder->head.change_id)}};

		pushJsonbValue(&state, WJB_KEY, &key);
		pushJsonbValue(&state, WJB_VALUE, &value);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

static void
check_cursor(Jsonb *cursor)
{
	JsonbIterator *iterator = JsonbIteratorInit(&cursor->root);
	bool is_valid = JB_ROOT_IS_OBJECT(cursor);
	JsonbIteratorToken token;
	JsonbValue value;

	while (is_valid && (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
		is_valid = token != WJB_VALUE || value.type == jbvNumeric;
	if (!is_valid)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid change cursor"),
						errhint("Pass a result of dv.change_cursor() as it is.")));
}

/* Where a cursor stands in a source's trace; counts the source if the cursor names it. */
static int64
cursor_place(Jsonb *cursor, const Feeder *feeder, uint32 *nnamed)
{
	JsonbValue value;

	if (getKeyJsonValueFromContainer(&cursor->root, feeder->id, (int) strlen(feeder->id), &value) ==
		NULL)
		return 0;
	(*nnamed)++;
	return DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(value.val.numeric)));
}

static const void *
array_elements(Store *trace, int field, int *count)
{
	ArrayType *array = DatumGetArrayTypeP(store_value(trace, field));

	*count = ARR_HASNULL(array) ? -1 : ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	return ARR_DATA_PTR(array);
}

/* A row that does not add up was edited, and counts as "everything". */
static bool
visit_row(Store *trace, Oid relation, ChangeCallback callback, void *argument)
{
	int nruns;
	int ncounts;
	int nkeys;
	int ntimes;
	const Oid *tables = array_elements(trace, TRACE_TABLES, &nruns);
	const int32 *counts = array_elements(trace, TRACE_COUNTS, &ncounts);
	const pg_uuid_t *keys = array_elements(trace, TRACE_KEYS, &nkeys);
	const TimestampTz *times = array_elements(trace, TRACE_TIMES, &ntimes);
	int first = 0;

	if (nruns < 0 || nruns != ncounts || nkeys != ntimes)
		return false;
	for (int run = 0; run < nruns; run++)
	{
		int count = Max(counts[run], 0);

		if (count > nkeys - first || (tables[run] == relation && counts[run] == TRACE_EVERYTHING))
			return false;
		for (int i = first; tables[run] == relation && i < first + count; i++)
			callback(&keys[i], times[i], argument);
		first += count;
	}
	return true;
}

static bool
visit_trace(Oid table, int64 after, int64 last, Oid relation, ChangeCallback callback,
			void *argument)
{
	Store *trace = store_open_unchecked(table, trace_layout(), AccessShareLock);
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "datavault trace", ALLOCSET_DEFAULT_SIZES);
	bool is_listed = true;

	store_seek_range(trace, after, ForwardScanDirection);
	while (is_listed && store_next(trace) &&
		   DatumGetInt64(store_value(trace, TRACE_CHANGE_ID)) <= last)
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);

		is_listed = visit_row(trace, relation, callback, argument);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	MemoryContextDelete(per_row);
	store_close(trace);
	return is_listed;
}

bool
changes_visit(Oid relation, Jsonb *since, Jsonb *until, ChangeCallback callback, void *argument)
{
	uint32 nsince = 0;
	uint32 nuntil = 0;
	ListCell *cell;

	if (since == NULL)
		return false;
	foreach(cell, read_feeders(relation))
	{
		const Feeder *feeder = lfirst(cell);
		int64 head = feeder->head.change_id;
		int64 after = cursor_place(since, feeder, &nsince);
		int64 last = until != NULL ? cursor_place(until, feeder, &nuntil) : head;

		if (!OidIsValid(feeder->trace))
		{
			if (after != last || (OidIsValid(feeder->source) && until == NULL))
				return false;
			continue;
		}

		/* A cursor from the future is one from before a restore. */
		if (after < 0 || after > head || last < 0)
			return false;
		if (last > head)
			ereport(ERROR,
					(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					 errmsg("cursor \"until\" is ahead of what this query can see of %s",
							qualified_name(relation)),
					 errhint("Take it in this transaction, or in one that ended before it.")));
		if (after < last && !visit_trace(feeder->trace, after, last, relation, callback, argument))
			return false;
	}
	return nsince == JB_ROOT_COUNT(since);
}

static Oid
traced_arg(FunctionCallInfo fcinfo)
{
	Oid relation = DatumGetObjectId(required_arg(fcinfo, 0, "relation"));

	require_select(relation);
	require_traced(relation);
	return relation;
}

static Jsonb *
cursor_arg(FunctionCallInfo fcinfo, int index)
{
	Jsonb *cursor = PG_ARGISNULL(index) ? NULL : PG_GETARG_JSONB_P(index);

	if (cursor != NULL)
		check_cursor(cursor);
	return cursor;
}

Datum
dv_change_cursor(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(change_cursor(traced_arg(fcinfo)));
}

static void
spool_change(const pg_uuid_t *key, TimestampTz from, void *spool)
{
	SpoolItem item = {*key, {from, 0}};

	spool_add(spool, &item, sizeof(item), NULL, 0);
}

/* The spool has each key's earliest change first. */
static void
return_changes(Spool *changes, ReturnSetInfo *result)
{
	const SpoolItem *next;

	while ((next = spool_peek(changes)) != NULL)
	{
		pg_uuid_t key = next->key;
		void *item;

		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){UUIDPGetDatum(&key), TimestampTzGetDatum(next->at.time)},
							 (bool[]){false, false});
		while ((item = spool_take(changes, &key)) != NULL)
			spool_release(changes, item);
	}
}

Datum
dv_changes_since(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Oid relation = traced_arg(fcinfo);
	Jsonb *since = cursor_arg(fcinfo, 1);
	Jsonb *until = cursor_arg(fcinfo, 2);
	Spool *changes = spool_create(spool_pool_create());

	InitMaterializedSRF(fcinfo, 0);

	/* The keys of rows that a policy hides must not show. */
	if (check_enable_rls(relation, InvalidOid, true) != RLS_ENABLED &&
		changes_visit(relation, since, until, spool_change, changes))
		return_changes(changes, result);
	else
		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){0, TimestampTzGetDatum(DT_NOBEGIN)}, (bool[]){true, false});
	spool_free(changes);
	return (Datum) 0;
}

static Position
source_mark(FunctionCallInfo fcinfo, bool *has_sequence)
{
	Oid source = DatumGetObjectId(required_arg(fcinfo, 0, "source"));
	List *feeders;

	require_select(source);
	*has_sequence = source_read_alone(source)->has_sequence;
	feeders = read_feeders(source);
	return feeders != NIL ? ((Feeder *) linitial(feeders))->head.mark : NO_MARK;
}

Datum
dv_high_water_mark(PG_FUNCTION_ARGS)
{
	bool has_sequence;
	Position mark = source_mark(fcinfo, &has_sequence);

	if (TIMESTAMP_IS_NOBEGIN(mark.time))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(mark.time);
}

Datum
dv_high_water_sequence(PG_FUNCTION_ARGS)
{
	bool has_sequence;
	Position mark = source_mark(fcinfo, &has_sequence);

	if (!has_sequence || TIMESTAMP_IS_NOBEGIN(mark.time))
		PG_RETURN_NULL();
	PG_RETURN_INT64(mark.sequence);
}
