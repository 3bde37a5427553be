/*
 * merge.c
 *		Merging a load's rows into the staging history, key by key.
 *
 * What arrives becomes further steps in the key's history, wherever in time
 * that is.  The steps from there on are then stated to the timeline merge
 * again, so a late delivery needs no rules of its own.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/keys.h"
#include "catalog/layouts.h"
#include "catalog/query.h"
#include "log/log.h"
#include "psa/merge.h"

Step *
merge_add_step(Merge *merge, Position at, Version *row, int64 load_id)
{
	Step *step = palloc0(sizeof(Step));

	step->at = at;
	step->row = row != NULL && !row->deleted ? row : NULL;
	step->load_id = load_id;
	step->is_new = true;
	merge->added = lappend(merge->added, step);
	return step;
}

Step *
merge_add_arrival(Merge *merge, const Arrival *arrival)
{
	Step *step = merge_add_step(merge, arrival->at, arrival->row, merge->load->id);

	step->unchanged = arrival->row->tag;
	step->has_arrived = true;
	trace_delivery(merge->load->trace, arrival->at);
	merge->load->counts[ROWS_DUPLICATE] += arrival->copies - 1;
	return step;
}

void
merge_count_repeat(Merge *merge, const Arrival *arrival)
{
	merge->load->counts[ROWS_UNCHANGED]++;
	merge->load->counts[ROWS_DUPLICATE] += arrival->copies - 1;
}

void
merge_write_note(Merge *merge, Position at, int64 load_id, bool is_hold, const bytea *unchanged)
{
	Datum values[NOTE_FIELDS] = {UUIDPGetDatum(&merge->history->key),
								 TimestampTzGetDatum(at.time),
								 Int64GetDatum(at.sequence),
								 Int64GetDatum(load_id),
								 BoolGetDatum(is_hold),
								 PointerGetDatum(unchanged)};
	bool nulls[NOTE_FIELDS] = {[NOTE_UNCHANGED] = unchanged == NULL};

	store_insert(merge->reader->notes, values, nulls);
}

Version *
version_copy(const Source *source, const Version *row)
{
	Version *copy = memcpy(palloc(sizeof(Version)), row, sizeof(Version));

	copy->values = memcpy(palloc(source->ncolumns * sizeof(Datum)), row->values,
						  source->ncolumns * sizeof(Datum));
	copy->nulls = memcpy(palloc(source->ncolumns), row->nulls, source->ncolumns);
	return copy;
}

Version *
version_fill_unchanged(const Source *source, Version *row, const bytea *unchanged,
					   const Version *before)
{
	if (unchanged == NULL)
		return row;

	row = version_copy(source, row);
	for (int i = 0; i < source->ncolumns; i++)
	{
		/* A retyped column's value may be in any of its generations. */
		bool is_marked = false;

		for (int j = newest_column(source, i); j != NO_COLUMN; j = source->columns[j].predecessor)
			is_marked |= came_unchanged(unchanged, j);
		if (!is_marked)
			continue;
		row->nulls[i] = before == NULL || before->nulls[i];
		row->values[i] = row->nulls[i] ? (Datum) 0 : before->values[i];
	}
	row_hash(source->hasher, row->values, row->nulls, &row->hashdiff);
	return row;
}

Version *
version_tombstone(const Source *source, const Version *row)
{
	Version *gone = version_copy(source, row);

	gone->deleted = true;
	gone->hashdiff = zero_hash;
	for (int i = 0; i < source->ncolumns; i++)
		gone->nulls[i] |= !source->columns[i].is_key;
	return gone;
}

static void
check_same_key(const Source *source, const Version *a, const Version *b)
{
	KeyPart a_parts[MAX_KEY_PARTS];
	KeyPart b_parts[MAX_KEY_PARTS];

	exact_parts(source, source->key, a->values, a->nulls, a_parts);
	exact_parts(source, source->key, b->values, b->nulls, b_parts);
	if (!parts_equal(a_parts, b_parts, list_length(source->key)))
		ereport(ERROR, (errcode(ERRCODE_UNIQUE_VIOLATION),
						errmsg("keys %s and %s of source %s have the same hash",
							   describe_key(source, source->key, a->values, a->nulls),
							   describe_key(source, source->key, b->values, b->nulls),
							   qualified_name(source->relation)),
						errhint("Change one of them in a staging view.")));
}

/* States a step to the timeline merge; returns whether it changes the key's state. */
static bool
state_step(Merge *merge, Step *step, const Version *before)
{
	const Source *source = merge->source;
	Version *version;

	if (step->row == NULL && before == NULL)
		return false;
	if (step->row == NULL)
		version = version_tombstone(source, before);
	else
	{
		version = version_fill_unchanged(source, step->row, step->unchanged, before);
		if (!step->has_arrived && !hash_equal(&version->hashdiff, &step->row->hashdiff))
		{
			step->is_new = true;
			if (step->is_change)
				merge->history->withdrawn = lappend(merge->history->withdrawn, step->row);
		}
		if (version == step->row && !step->has_arrived)
			version = memcpy(palloc(sizeof(Version)), version, sizeof(Version));
		if (step->has_arrived && before != NULL)
			check_same_key(source, version, before);
		step->row = version;
	}

	version->at = step->at;
	version->load_id = step->load_id;
	version->tag = step->unchanged;
	version->record_source = version->deleted
								 ? source->record_source
								 : row_record_source(source, version->values, version->nulls);
	return timeline_put(merge->reader->psa, list_make1(version));
}

static void
count_step(Load *load, const Step *step, bool was_live)
{
	bool deletes = step->is_change && step->row == NULL;

	if (step->delivery != NULL)
	{
		step->delivery->live_before += was_live;
		step->delivery->deletes += deletes;
	}
	else if (!step->has_arrived)
		return;

	if (step->is_change)
		load->counts[deletes ? ROWS_DELETED : was_live ? ROWS_CHANGED : ROWS_NEW]++;
	else if (step->has_arrived)
		load->counts[ROWS_UNCHANGED]++;
}

/* Writes the history with its added steps; returns whether anything downstream may change. */
static bool
write_history(Merge *merge)
{
	History *history = merge->history;
	Timeline *psa = merge->reader->psa;
	bool keeps_notes = merge->intake->snapshots == NULL;
	bool has_news = history->withdrawn != NIL;
	ListCell *cell;

	history->steps =
		history->steps == NIL ? merge->added : list_concat(history->steps, merge->added);
	if (list_length(history->steps) > 1)
		sort_steps(history->steps);

	foreach(cell, history->steps)
	{
		Step *step = lfirst(cell);
		const Version *before = psa->state != NIL ? linitial(psa->state) : NULL;
		bool was_change = step->is_change;

		if (step->at.time < history->from)
			continue;
		step->is_change = state_step(merge, step, before);
		step->is_new = (step->is_new && keeps_notes) || step->is_change != was_change;
		has_news |= step->is_new;
		count_step(merge->load, step, before != NULL);

		if (ItemPointerIsValid(&step->note) && step->is_change)
			store_delete(merge->reader->notes, &step->note);
		else if (!ItemPointerIsValid(&step->note) && !step->is_change && keeps_notes)
			merge_write_note(merge, step->at, step->load_id, false, step->unchanged);
	}
	timeline_end(psa);

	if (!keeps_notes && has_news && psa->stored == NIL)
		merge->intake->snapshots->keys_known++;
	return has_news;
}

static bool
merge_key(Merge *merge, const pg_uuid_t *key)
{
	Snapshots *snapshots = merge->intake->snapshots;
	Arrivals arrivals;
	Scope *scope;

	merge->added = NIL;
	arrivals_take(merge->intake, key, &arrivals);
	if (hash_equal(key, &zero_hash))
		return false;

	if (snapshots == NULL && arrivals.list != NIL)
		place_changes(merge, key, arrivals.list);
	else if (snapshots != NULL && (scope = snapshots_find(snapshots, &arrivals.scope)) != NULL)
		place_snapshots(merge, key, &arrivals, scope);
	return merge->added != NIL && write_history(merge);
}

static int64
last_sequence(const Source *source)
{
	Store *trace = store_open(source->trace, trace_layout());
	int64 sequence = trace_head(trace, 0).mark.sequence;

	store_close(trace);
	return sequence;
}

void
psa_merge(Intake *intake, HistoryCallback callback, void *argument)
{
	Merge merge = {intake, intake->load, intake->load->source, history_open(intake->load->source)};
	MemoryContext per_key =
		AllocSetContextCreate(CurrentMemoryContext, "datavault key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	const SpoolItem *next;

	merge.may_retry = merge.load->by_clock && merge.source->has_sequence;
	if (merge.may_retry)
		merge.last_sequence = last_sequence(merge.source);
	merge.reader->psa->trace = intake->load->trace;
	intake->load->expected_keys = spool_count(intake->rows);
	store_expect(merge.reader->psa->store, intake->load->expected_keys);
	caller = MemoryContextSwitchTo(per_key);
	while ((next = spool_peek(intake->rows)) != NULL)
	{
		pg_uuid_t key = next->key;

		if (merge_key(&merge, &key))
			callback(merge.history, argument);
		MemoryContextReset(per_key);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_key);

	spool_free(intake->rows);
	if (intake->filter != NULL)
		filter_free(intake->filter);

	/* Bad rows explain more than the refusal that they may lead to. */
	fail_on_bad_rows(intake->load);
	if (intake->snapshots != NULL)
		snapshots_finish(intake->snapshots);
	history_close(merge.reader);
}
