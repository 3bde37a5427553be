/*
 * load_all.c
 *		dv.load_all(): loads sources, then refreshes what depends on them.
 *
 * Each load and each refresh is a transaction, so the call holds the turn of
 * only one thing at a time.  A star is refreshed as one.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "flow/derived.h"
#include "mart/mart.h"
#include "model/names.h"
#include "stage/stage.h"

PG_FUNCTION_INFO_V1(dv_load_all);

typedef struct Batch
{
	bool takes_all;
	List *sources;
	List *owners; /* of the listed sources */
	LoadOptions options;

	int nfailed;
	int sqlstate; /* of the first failure */
	StringInfoData failures;
} Batch;

/* A derived object, or a star. */
typedef struct Dependent
{
	List *objects;
	List *upstream; /* all that they stand on, themselves included */
} Dependent;

typedef void (*Task)(Batch *batch, Oid relation);

/*
 * Staging views run as the caller.  So being a superuser is not
 * enough here, or anyone could have a superuser's schedule run their code.
 */
static bool
is_callers(const Batch *batch, Oid relation)
{
	Oid owner = relation_owner(relation);

	return has_privs_of_role(GetUserId(), owner) &&
		   (is_member_of_role_nosuper(GetUserId(), owner) || list_member_oid(batch->owners, owner));
}

static List *
all_sources(const Batch *batch)
{
	List *sources = NIL;
	int nothers = 0;
	ListCell *cell;

	foreach(cell, query_run(InvalidOid,
							"SELECT source FROM dv.catalog_source WHERE NOT is_rule ORDER BY id",
							NULL, 0))
	{
		Oid source = row_oid((QueryRow *) lfirst(cell), 0);

		if (is_callers(batch, source))
			sources = lappend_oid(sources, source);
		else
			nothers++;
	}
	if (nothers > 0 && superuser())
		ereport(NOTICE, (errmsg_plural("left out %d source of another role",
									   "left out %d sources of other roles", nothers, nothers),
						 errhint("Call dv.load_all() as the owner, or list them in \"sources\".")));
	return sources;
}

/* What stands on another has more upstream than that has. */
static int
compare_dependents(const ListCell *a_cell, const ListCell *b_cell)
{
	const Dependent *a = lfirst(a_cell);
	const Dependent *b = lfirst(b_cell);

	if (list_length(a->upstream) != list_length(b->upstream))
		return list_length(a->upstream) - list_length(b->upstream);
	return list_oid_cmp(list_head(a->objects), list_head(b->objects));
}

static bool
have_common_member(const List *a, const List *b)
{
	const ListCell *cell;

	foreach(cell, a)
		if (list_member_oid(b, lfirst_oid(cell)))
			return true;
	return false;
}

static Dependent *
read_dependent(Oid object)
{
	Dependent *dependent = palloc0(sizeof(Dependent));
	List *star = star_members(object);
	ListCell *cell;

	dependent->objects = star != NIL ? star : list_make1_oid(object);
	foreach(cell, dependent->objects)
		dependent->upstream =
			list_concat_unique_oid(dependent->upstream, derived_upstream(lfirst_oid(cell)));
	return dependent;
}

static List *
find_dependents(const Batch *batch)
{
	List *dependents = NIL;
	List *seen = NIL;
	ListCell *cell;

	PushActiveSnapshot(GetTransactionSnapshot());
	foreach(cell,
			query_run(InvalidOid,
					  "SELECT object FROM dv.catalog_derived JOIN pg_class c ON c.oid = object"
					  " WHERE relkind <> 'v'",
					  NULL, 0))
	{
		Oid object = row_oid((QueryRow *) lfirst(cell), 0);
		Dependent *dependent;

		if (list_member_oid(seen, object) || !is_callers(batch, object))
			continue;
		dependent = read_dependent(object);
		seen = list_concat(seen, dependent->objects);
		if (batch->takes_all || have_common_member(dependent->upstream, batch->sources))
			dependents = lappend(dependents, dependent);
	}
	PopActiveSnapshot();
	list_sort(dependents, compare_dependents);
	return dependents;
}

static void
report_failure(Batch *batch, const char *what, ErrorData *error)
{
	/* A cancel or a timeout is meant for the whole call. */
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);

	if (batch->nfailed++ == 0)
		batch->sqlstate = error->sqlerrcode;
	appendStringInfo(&batch->failures, "%s%s: %s", batch->nfailed > 1 ? "\n" : "", what,
					 error->message);
	ereport(WARNING, (errcode(error->sqlerrcode), errmsg("%s failed: %s", what, error->message),
					  error->detail != NULL ? errdetail_internal("%s", error->detail) : 0,
					  error->hint != NULL ? errhint("%s", error->hint) : 0));
}

static char *
describe_task(const char *verb, Oid relation)
{
	return psprintf("%s of %s", verb,
					get_rel_name(relation) != NULL ? qualified_name(relation)
												   : psprintf("relation %u", relation));
}

/* Runs a task and commits it, where a deferred constraint may yet fail; false if it failed. */
static bool
commit_task(Batch *batch, Task task, Oid relation, const char *what)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		PushActiveSnapshot(GetTransactionSnapshot());
		task(batch, relation);
		PopActiveSnapshot();
		ReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;
		SPI_commit();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();

		/* After a failed commit, the server has begun a new transaction itself. */
		if (IsSubTransaction())
		{
			RollbackAndReleaseCurrentSubTransaction();
			MemoryContextSwitchTo(context);
			CurrentResourceOwner = owner;
		}
	}
	PG_END_TRY();

	if (error != NULL)
		report_failure(batch, what, error);
	return error == NULL;
}

static void
load_one(Batch *batch, Oid relation)
{
	const Source *source = source_acquire(relation);

	if (batch->takes_all && source->delivery != DELIVERY_SNAPSHOT &&
		stage_find(source, true) == NULL)
		ereport(NOTICE,
				(errmsg("source %s has no staging relation to load", qualified_name(relation))));
	else
		load_source(relation, batch->options);
}

static void
refresh_one(Batch *batch, Oid object)
{
	derived_refresh(object, (NullableDatum){.isnull = true});
}

static void
refresh_dependents(Batch *batch)
{
	List *stale = NIL;
	ListCell *cell;

	foreach(cell, find_dependents(batch))
	{
		const Dependent *dependent = lfirst(cell);
		Oid object = linitial_oid(dependent->objects);
		char *what = describe_task(
			list_length(dependent->objects) > 1 ? "refresh of the star" : "refresh", object);

		if (have_common_member(dependent->upstream, stale))
			ereport(NOTICE, (errmsg("left out %s, since it depends on one that failed", what)));
		else if (commit_task(batch, refresh_one, object, what))
			continue;
		stale = list_concat(stale, dependent->objects);
	}
}

static void
require_own_transactions(FunctionCallInfo fcinfo)
{
	if (fcinfo->context == NULL || !IsA(fcinfo->context, CallContext) ||
		castNode(CallContext, fcinfo->context)->atomic || IsSubTransaction())
		ereport(ERROR, (errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
						errmsg("dv.load_all() cannot run inside a transaction block"),
						errdetail("It commits after each source."),
						errhint("Call it as a statement of its own, or call dv.load() instead.")));
	require_writable_transaction();
}

Datum
dv_load_all(PG_FUNCTION_ARGS)
{
	Batch batch = {.takes_all = PG_ARGISNULL(0)};
	ListCell *cell;

	require_own_transactions(fcinfo);

	/* From here on, memory outlasts the commits. */
	SPI_connect_ext(SPI_OPT_NONATOMIC);
	initStringInfo(&batch.failures);
	batch.options = (LoadOptions){
		.time = {PG_ARGISNULL(1) ? TimestampTzGetDatum(GetCurrentTimestamp()) : PG_GETARG_DATUM(1)},
		.is_clock_time = PG_ARGISNULL(1),
		.force = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2),
		.note = PG_ARGISNULL(3) ? NULL : PG_GETARG_TEXT_P_COPY(3),
	};
	batch.sources =
		batch.takes_all ? all_sources(&batch) : list_concat_unique_oid(NIL, list_arg(fcinfo, 0));
	foreach(cell, batch.sources)
		batch.owners = list_append_unique_oid(batch.owners, relation_owner(lfirst_oid(cell)));

	foreach(cell, batch.sources)
		commit_task(&batch, load_one, lfirst_oid(cell), describe_task("load", lfirst_oid(cell)));
	refresh_dependents(&batch);

	if (batch.nfailed > 0)
		ereport(ERROR, (errcode(batch.sqlstate),
						errmsg_plural("%d load or refresh failed", "%d loads or refreshes failed",
									  batch.nfailed, batch.nfailed),
						errdetail_internal("%s", batch.failures.data),
						errhint("All others are committed.")));
	SPI_finish();
	PG_RETURN_VOID();
}
