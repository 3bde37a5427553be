/*
 * refresh.c
 *		Bringing a PIT table or bridge up to date.
 *
 * Stored snapshots are repaired for the subjects that changed before them.  New
 * ones are a copy of the last, but for the subjects that changed since; where
 * that cannot tell, they are worked out from the whole history.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "datavault.h"
#include "model/tables.h"
#include "pit/rows.h"

typedef struct Job
{
	SnapshotTable *table;
	Refresh *refresh;
	Oid list; /* the table of snapshot times */

	Times stored;
	Times kept; /* those of them that stay */
	Times added;

	RowWriter *writer;
	Subject *subject;
} Job;

/* The rows of the last stored snapshot, in key order. */
typedef struct Base
{
	Store *store;
	TimestampTz time;
	bool has_row;
	pg_uuid_t *keys;
	Position *pointers;
} Base;

/* The kernel reads around the executor, so it checks for itself. */
static void
check_inputs(const SnapshotTable *table)
{
	Oid owner = relation_owner(table->relation);
	ListCell *cell;

	foreach(cell, table->inputs)
	{
		Oid input = lfirst_oid(cell);

		if (pg_class_aclcheck(input, owner, ACL_SELECT) != ACLCHECK_OK ||
			check_enable_rls(input, owner, true) == RLS_ENABLED)
			ereport(
				ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("the owner of %s may not read all rows of %s",
						qualified_name(table->relation), qualified_name(input)),
				 errhint("It needs SELECT on that table, and no row-level security may apply.")));
	}
}

static TimestampTz
query_time(const Job *job, const char *sql, TimestampTz if_none)
{
	QueryRow *row = linitial(refresh_query(job->refresh, sql, NULL, 0));

	return row->nulls[0] ? if_none : DatumGetTimestampTz(row->values[0]);
}

static TimestampTz
first_key_time(const Job *job)
{
	const SnapshotTable *table = job->table;
	TimestampTz changed_from = refresh_input(job->refresh, table->parent->relation)->changed_from;

	if (changed_from > table->earliest)
		return table->earliest;
	return query_time(job,
					  psprintf("SELECT min(dv_load_ts) FROM %s"
							   " WHERE dv_load_ts > '1900-01-01 00:00+00'",
							   qualified_name(table->parent->relation)),
					  DT_NOEND);
}

/* Of a source that was dropped, only its rows tell. */
static TimestampTz
latest_delivery_time(const Job *job)
{
	TimestampTz latest = job->refresh->latest_delivery;
	ListCell *cell;

	if (job->refresh->changed_from != DT_NOBEGIN && job->table->latest <= latest)
		return latest;
	foreach(cell, refresh_query(job->refresh,
								"SELECT DISTINCT relation FROM dv.catalog_feed"
								" WHERE relation = ANY ($1)"
								"   AND source_id NOT IN (SELECT id FROM dv.catalog_source)",
								QUERY_ARGS(arg_relations(job->table->inputs))))
	{
		char *input = qualified_name(row_oid((QueryRow *) lfirst(cell), 0));
		TimestampTz last_row =
			query_time(job, psprintf("SELECT max(dv_load_ts) FROM %s", input), DT_NOBEGIN);

		latest = Max(latest, last_row);
	}
	return latest;
}

static Times
stored_times(const Job *job)
{
	Times times = {0};
	ListCell *cell;

	foreach(cell, refresh_query(job->refresh,
								psprintf("SELECT dv_snapshot_ts FROM %s ORDER BY 1",
										 qualified_name(job->list)),
								NULL, 0))
		times_append(&times, DatumGetTimestampTz(((QueryRow *) lfirst(cell))->values[0]));
	return times;
}

static void
plan_snapshots(Job *job, TimestampTz from, TimestampTz until)
{
	const SnapshotTable *table = job->table;
	Times wanted =
		schedule_thinned_times(&table->schedule, from, until, table->tiers, table->ntiers);

	job->stored = stored_times(job);
	for (int i = 0; i < wanted.count; i++)
	{
		bool stays =
			job->refresh->changed_from != DT_NOBEGIN && times_contain(&job->stored, wanted.at[i]);

		times_append(stays ? &job->kept : &job->added, wanted.at[i]);
	}
}

static SubjectReader *
open_subjects(const Job *job, const Refresh *changes)
{
	return job->table->steps != NIL ? bridge_subjects(job->table, changes)
									: pit_subjects(job->table, changes);
}

/* The trace has all that happened after the last snapshot only if it was not there before. */
static bool
can_copy_last(const Job *job)
{
	TimestampTz last;

	if (!enable_shortcuts || job->stored.count == 0 || job->added.count == 0 ||
		job->refresh->changed_from == DT_NOBEGIN)
		return false;
	last = job->stored.at[job->stored.count - 1];
	return job->table->latest <= last && last < job->added.at[0];
}

static void
step_base(const Job *job, Base *base)
{
	base->has_row = store_next(base->store);
	if (base->has_row)
		row_read(job->table, base->store, base->keys, base->pointers);
}

static Base *
open_base(const Job *job)
{
	const SnapshotTable *table = job->table;
	Base *base = palloc(sizeof(Base));

	base->store = store_open_unchecked(table->relation, table->layout, AccessShareLock);
	base->time = job->stored.at[job->stored.count - 1];
	base->keys = palloc(table->nkeys * sizeof(pg_uuid_t));
	base->pointers = palloc(table->npointers * sizeof(Position));
	store_seek(base->store, TimestampTzGetDatum(base->time), ForwardScanDirection);
	step_base(job, base);
	return base;
}

/* Copies the rows before these keys, or all.  Returns whether the next row has them. */
static bool
copy_base(const Job *job, Base *base, const pg_uuid_t *keys)
{
	for (; base->has_row; step_base(job, base))
	{
		int order =
			keys == NULL ? -1 : memcmp(base->keys, keys, job->table->nkeys * sizeof(pg_uuid_t));

		if (order >= 0)
			return order == 0;
		rows_add_unchanged(job->writer, base->keys, base->pointers);
	}
	return false;
}

static void
apply_change(const Job *job, Base *base)
{
	Subject *subject = job->subject;
	int first_stale = times_before(&job->kept, subject->changed_from);
	bool is_in_base = base != NULL && copy_base(job, base, subject->keys);

	Assert(first_stale >= 0);
	if (first_stale < job->kept.count)
		subject_complete(subject, job->kept.at[first_stale], NULL);
	else if (base != NULL)
		subject_complete(subject, job->added.at[0],
						 is_in_base && subject->changed_from > base->time ? base->pointers : NULL);

	for (int i = first_stale; i < job->kept.count; i++)
		rows_repair(job->writer, subject, job->kept.at[i]);
	if (base != NULL)
		rows_add(job->writer, subject);
	if (is_in_base)
		step_base(job, base);
}

static void
apply_changes(const Job *job, Base *base)
{
	SubjectReader *reader = open_subjects(job, job->refresh);

	while (reader->next(reader, job->subject))
		apply_change(job, base);
	reader->close(reader);
}

static void
add_from_history(const Job *job)
{
	SubjectReader *reader = open_subjects(job, NULL);

	while (reader->next(reader, job->subject))
	{
		subject_complete(job->subject, job->added.at[0], NULL);
		rows_add(job->writer, job->subject);
	}
	reader->close(reader);
}

static void
write_rows(Job *job)
{
	job->writer = rows_open(job->table, &job->added, job->stored.count == 0);
	for (int i = 0; i < job->stored.count; i++)
		if (!times_contain(&job->kept, job->stored.at[i]))
			rows_remove_snapshot(job->writer, job->stored.at[i]);

	if (can_copy_last(job))
	{
		Base *base = open_base(job);

		apply_changes(job, base);
		copy_base(job, base, NULL);
		store_close(base->store);
	}
	else
	{
		if (times_before(&job->kept, job->refresh->changed_from) < job->kept.count)
			apply_changes(job, NULL);
		if (job->added.count > 0)
			add_from_history(job);
	}
	rows_close(job->writer);
}

static void
write_list(const Job *job)
{
	Store *list = store_open(job->list, snapshot_list_layout());

	store_scan(list);
	while (store_next(list))
		if (!times_contain(&job->kept, DatumGetTimestampTz(store_value(list, 0))))
			store_delete(list, &list->slot->tts_tid);
	for (int i = 0; i < job->added.count; i++)
		store_insert(list, (Datum[]){TimestampTzGetDatum(job->added.at[i])}, (bool[]){false});
	store_close(list);
}

static void
run_job(Job *job, NullableDatum until)
{
	const SnapshotTable *table = job->table;
	TimestampTz earliest = first_key_time(job);
	TimestampTz latest = latest_delivery_time(job);

	plan_snapshots(job, earliest,
				   until.isnull ? schedule_next(&table->schedule, latest)
								: DatumGetTimestampTz(until.value));

	PushCopiedSnapshot(job->refresh->snapshot);
	job->subject = subject_open(table);
	write_rows(job);
	subject_close(job->subject);
	PopActiveSnapshot();
	write_list(job);

	catalog_write("UPDATE dv.catalog_snapshot SET earliest = $2, latest = $3"
				  " WHERE object = $1 AND (earliest, latest) <> ($2, $3)",
				  arg_relation(table->relation), arg_time(earliest),
				  arg_time(Max(latest, job->subject->latest)));

	/* Without statistics, the first reports would get bad plans. */
	if (job->stored.count == 0 && job->added.count > 0)
		run_as_owner(table->relation,
					 psprintf("ANALYZE (SKIP_LOCKED) %s, %s", qualified_name(table->relation),
							  qualified_name(job->list)));
}

void
snapshot_table_refresh(Oid relation, NullableDatum until)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "datavault refresh", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Job job = {0};

	if (!until.isnull && TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(until.value)))
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("argument \"until\" must be finite"),
						errhint("Leave it out to refresh up to the latest delivery.")));

	derived_acquire(relation);
	job.table = snapshot_table_read(relation);
	job.list = part_read(relation, SNAPSHOT_LIST_ROLE);
	check_inputs(job.table);

	job.refresh = refresh_begin(relation, NULL);
	if (refresh_finds_empty(job.refresh))
		refresh_start_over(job.refresh);
	run_job(&job, until);
	refresh_end(job.refresh);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
