/*
 * trace.c
 *		Writing a source's trace.
 *
 * A row of the trace holds runs of keys, one run a table.  A large load writes
 * each run as it fills; a single event takes a single row.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/rel.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "flow/trace.h"
#include "log/log.h"

/* A row of this many stays below the size at which the server tries to compress it. */
#define ROW_KEYS 72
#define ROW_RUNS 16

#define RECENT_CHANGES 16

typedef struct Run
{
	Oid table;
	int32 count; /* or TRACE_EVERYTHING */
	pg_uuid_t keys[ROW_KEYS];
	TimestampTz times[ROW_KEYS];
} Run;

struct Trace
{
	const Source *source;
	MemoryContext context;
	Store *store; /* opened for the first row */
	int64 change_id;
	int64 nrows;
	Position mark;
	List *runs; /* one for each table */

	/* The row being put together. */
	int nruns;
	Oid tables[ROW_RUNS];
	int32 counts[ROW_RUNS];
	int nkeys;
	pg_uuid_t keys[ROW_KEYS];
	TimestampTz times[ROW_KEYS];
};

Trace *
trace_begin(const Source *source, int64 change_id)
{
	Trace *trace = palloc(sizeof(Trace));

	trace->source = source;
	trace->context = CurrentMemoryContext;
	trace->store = NULL;
	trace->change_id = change_id;
	trace->nrows = trace->nruns = trace->nkeys = 0;
	trace->mark = NO_MARK;
	trace->runs = NIL;
	return trace;
}

TraceHead
trace_head(Store *trace, int64 after)
{
	store_seek_range(trace, after, BackwardScanDirection);
	if (!store_next(trace))
		return (TraceHead){0, NO_MARK};
	return (TraceHead){DatumGetInt64(store_value(trace, TRACE_CHANGE_ID)),
					   {DatumGetTimestampTz(store_value(trace, TRACE_MARK_TS)),
						DatumGetInt64(store_value(trace, TRACE_MARK_SEQ))}};
}

void
trace_delivery(Trace *trace, Position at)
{
	trace->mark.time = Max(trace->mark.time, at.time);
	trace->mark.sequence = Max(trace->mark.sequence, at.sequence);
}

static void
open_trace(Trace *trace)
{
	MemoryContext caller = MemoryContextSwitchTo(trace->context);
	TraceHead head;

	trace->store = store_open(trace->source->trace, trace_layout());
	if (trace->change_id == 0)
		trace->change_id = next_load_id();

	/* An index scan goes through all that match on a page, so a busy source tries a few first. */
	head = trace_head(trace->store, trace->change_id - RECENT_CHANGES);
	if (head.change_id == 0)
		head = trace_head(trace->store, 0);
	trace_delivery(trace, head.mark);
	MemoryContextSwitchTo(caller);
}

/* An array of a type whose elements need no padding. */
static Datum
packed_array(Oid type, const void *elements, int count, Size width)
{
	Size size = ARR_OVERHEAD_NONULLS(1) + count * width;
	ArrayType *array;

	if (count == 0)
		return PointerGetDatum(construct_empty_array(type));
	array = palloc(size);
	SET_VARSIZE(array, size);
	array->ndim = 1;
	array->dataoffset = 0;
	array->elemtype = type;
	ARR_DIMS(array)[0] = count;
	ARR_LBOUND(array)[0] = 1;
	memcpy(ARR_DATA_PTR(array), elements, count * width);
	return PointerGetDatum(array);
}

static void
write_row(Trace *trace)
{
	Datum values[TRACE_FIELDS];
	bool nulls[TRACE_FIELDS] = {false};

	if (trace->store == NULL)
		open_trace(trace);
	values[TRACE_CHANGE_ID] = Int64GetDatum(trace->change_id);
	values[TRACE_ENTRY] = Int64GetDatum(trace->nrows++);
	values[TRACE_MARK_TS] = TimestampTzGetDatum(trace->mark.time);
	values[TRACE_MARK_SEQ] = Int64GetDatum(trace->mark.sequence);
	values[TRACE_TABLES] = packed_array(REGCLASSOID, trace->tables, trace->nruns, sizeof(Oid));
	values[TRACE_COUNTS] = packed_array(INT4OID, trace->counts, trace->nruns, sizeof(int32));
	values[TRACE_KEYS] = packed_array(UUIDOID, trace->keys, trace->nkeys, sizeof(pg_uuid_t));
	values[TRACE_TIMES] =
		packed_array(TIMESTAMPTZOID, trace->times, trace->nkeys, sizeof(TimestampTz));
	store_insert(trace->store, values, nulls);

	for (int i = TRACE_TABLES; i <= TRACE_TIMES; i++)
		pfree(DatumGetPointer(values[i]));
	trace->nruns = trace->nkeys = 0;
}

/* Moves a run into the row. */
static void
close_run(Trace *trace, Run *run)
{
	int nkeys = run->count == TRACE_EVERYTHING ? 0 : run->count;

	if (trace->nkeys + nkeys > ROW_KEYS || trace->nruns == ROW_RUNS)
		write_row(trace);
	trace->tables[trace->nruns] = run->table;
	trace->counts[trace->nruns++] = run->count;
	memcpy(trace->keys + trace->nkeys, run->keys, nkeys * sizeof(pg_uuid_t));
	memcpy(trace->times + trace->nkeys, run->times, nkeys * sizeof(TimestampTz));
	trace->nkeys += nkeys;
	run->count = 0;
}

static Run *
run_of(Trace *trace, const Store *table)
{
	MemoryContext caller;
	ListCell *cell;
	Run *run;

	foreach(cell, trace->runs)
		if (((Run *) lfirst(cell))->table == RelationGetRelid(table->relation))
			return lfirst(cell);

	caller = MemoryContextSwitchTo(trace->context);
	run = palloc(sizeof(Run));
	run->table = RelationGetRelid(table->relation);
	run->count = table->was_empty ? TRACE_EVERYTHING : 0;
	trace->runs = lappend(trace->runs, run);
	MemoryContextSwitchTo(caller);
	return run;
}

void
trace_key(Trace *trace, const Store *table, const pg_uuid_t *key, TimestampTz time)
{
	Run *run = run_of(trace, table);

	if (run->count == TRACE_EVERYTHING)
		return;
	if (run->count > 0 && hash_equal(&run->keys[run->count - 1], key))
	{
		run->times[run->count - 1] = Min(run->times[run->count - 1], time);
		return;
	}
	if (run->count == ROW_KEYS)
		close_run(trace, run);
	run->keys[run->count] = *key;
	run->times[run->count++] = time;
}

void
trace_end(Trace *trace)
{
	ListCell *cell;

	foreach(cell, trace->runs)
		close_run(trace, lfirst(cell));
	if (trace->nruns > 0 || !TIMESTAMP_IS_NOBEGIN(trace->mark.time))
		write_row(trace);
	if (trace->store != NULL)
		store_close(trace->store);
}

void
trace_enlist(Oid source, Oid relation)
{
	catalog_write("INSERT INTO dv.catalog_feed"
				  " SELECT $2, id FROM dv.catalog_source WHERE source = $1 ON CONFLICT DO NOTHING",
				  arg_relation(source), arg_relation(relation));
}
