/*
 * load.c
 *		The calls that load a source: dv.load() and dv.ingest(), and backfill.
 */
#include "postgres.h"

#include "access/table.h"
#include "fmgr.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/query.h"
#include "log/log.h"
#include "model/names.h"
#include "stage/stage.h"
#include "vault/feed.h"

PG_FUNCTION_INFO_V1(dv_load);
PG_FUNCTION_INFO_V1(dv_ingest);

typedef struct LoadCall
{
	Oid relation;
	Jsonb *events; /* NULL to read the staging relation */
	LoadOptions options;
	LoadMode mode;

	const Source *source;
	Stage *stage;
	int64 id;
} LoadCall;

typedef struct BackfillCall
{
	const Source *source;
	List *mappings;
	List *satellites;
} BackfillCall;

/* Also makes the load's memory context the current one. */
static Load *
load_begin(const Source *source, int64 id)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "datavault load", ALLOCSET_DEFAULT_SIZES);
	Load *load;

	MemoryContextSwitchTo(context);
	load = palloc0(sizeof(Load));
	load->source = source;
	load->id = id;
	load->context = context;
	load->trace = trace_begin(source, id);
	load->pool = spool_pool_create();
	load->clock = GetCurrentTimestamp();
	load->first_time = DT_NOEND;
	load->last_time = DT_NOBEGIN;
	return load;
}

static void
load_end(Load *load)
{
	trace_end(load->trace);
	MemoryContextSwitchTo(MemoryContextGetParent(load->context));
	MemoryContextDelete(load->context);
}

static void
run_load(void *argument)
{
	LoadCall *call = argument;
	const Source *source = call->source;
	const LoadOptions *options = &call->options;
	Load *load = load_begin(source, next_load_id());
	Intake *intake;
	Feed *feed;

	call->id = load->id;
	load->time = options->time.isnull ? load->clock : DatumGetTimestampTz(options->time.value);
	load->by_clock = (options->time.isnull || options->is_clock_time) &&
					 source_control(source, CONTROL_LOAD_TS)->name == NULL;
	load->force = options->force;
	load->mode = call->mode;

	intake = intake_begin(load);
	if (call->events != NULL)
		stage_events(intake, call->events);
	else
		stage_scan(intake, call->stage);
	intake_end(intake);

	feed = feed_begin(load, source->mappings, source->satellites);
	psa_merge(intake, feed_history, feed);
	feed_finish(feed);

	if (options->note != NULL)
		journal_note(load, options->note);
	journal_finish(load);
	log_load(load);
	load_end(load);
}

void
refuse_rule(const Source *source)
{
	if (source->is_rule)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is a rule", qualified_name(source->relation)),
						errdetail("Its rows come from its function alone."),
						errhint("Call dv.refresh() to bring it up to date.")));
}

static void
call_load(LoadCall *call)
{
	call->source = source_acquire(call->relation);
	refuse_rule(call->source);
	if (call->events != NULL && call->source->delivery == DELIVERY_SNAPSHOT)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("cannot ingest events into snapshot source %s", qualified_name(call->relation)),
			 errdetail("A snapshot deletes every key that it lacks."),
			 errhint("Use dv.load(), or a source with delivery => 'incremental' or 'cdc'.")));
	call->stage = stage_reconcile(&call->source, call->events != NULL);
	source_exclusively(call->relation, run_load, call);
}

void
load_source(Oid relation, LoadOptions options)
{
	call_load(&(LoadCall){.relation = relation, .options = options});
}

void
load_result(const Source *source, Stage *stage, TimestampTz time, LoadMode mode)
{
	LoadCall call = {
		.options = {.time = {TimestampTzGetDatum(time)}, .force = true},
		.mode = mode,
		.source = source,
		.stage = stage,
	};

	source_exclusively(source->relation, run_load, &call);
}

Datum
dv_load(PG_FUNCTION_ARGS)
{
	LoadOptions options = {
		.time = fcinfo->args[1],
		.force = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2),
		.note = PG_ARGISNULL(3) ? NULL : PG_GETARG_TEXT_PP(3),
	};

	load_source(DatumGetObjectId(required_arg(fcinfo, 0, "source")), options);
	PG_RETURN_VOID();
}

Datum
dv_ingest(PG_FUNCTION_ARGS)
{
	LoadCall call = {
		.relation = DatumGetObjectId(required_arg(fcinfo, 0, "source")),
		.events = DatumGetJsonbP(required_arg(fcinfo, 1, "events")),
		.options.time = fcinfo->args[2],
	};

	call_load(&call);
	PG_RETURN_INT64(call.id);
}

static BlockNumber
relation_pages(Oid table)
{
	Relation relation = table_open(table, AccessShareLock);
	BlockNumber pages = RelationGetNumberOfBlocks(relation);

	table_close(relation, NoLock);
	return pages;
}

static void
run_backfill(void *argument)
{
	BackfillCall *call = argument;
	Load *load = load_begin(call->source, 0);
	Feed *feed = feed_begin(load, call->mappings, call->satellites);

	/* Only the order of magnitude matters, and a page holds dozens of rows. */
	load->expected_keys = 20 * (int64) relation_pages(call->source->relation);
	history_replay(call->source, feed_history, feed);
	feed_finish(feed);
	journal_finish(load);
	load_end(load);
}

void
backfill(const Source *source, List *mappings, List *satellites)
{
	BackfillCall call = {source, mappings, satellites};
	ListCell *cell;

	foreach(cell, mappings)
		if (source_writes_target(source, ((Mapping *) lfirst(cell))->target))
			trace_enlist(source->relation, ((Mapping *) lfirst(cell))->target->relation);
	foreach(cell, satellites)
		trace_enlist(source->relation, ((Satellite *) lfirst(cell))->relation);
	source_exclusively(source->relation, run_backfill, &call);
}
