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
#include "psa/arrivals.h"

typedef struct Merge
{
	Intake *intake;
	Load *load;
	const Source *source;
	HistoryReader *reader;

	History *history; /* of the key at hand, as stored */
	List *added; /* steps */
} Merge;

static Step *
add_step(Merge *merge, Position at, Version *row, int64 load_id)
{
	Step *step = palloc0(sizeof(Step));

	step->at = at;
	step->row = row != NULL && !row->deleted ? row : NULL;
	step->load_id = load_id;
	step->is_new = true;
	merge->added = lappend(merge->added, step);
	return step;
}

static Step *
add_arrival(Merge *merge, const Arrival *arrival)
{
	Step *step = add_step(merge, arrival->at, arrival->row, merge->load->id);

	step->unchanged = arrival->row->tag;
	step->has_arrived = true;
	trace_delivery(merge->load->trace, arrival->at);
	merge->load->counts[ROWS_DUPLICATE] += arrival->copies - 1;
	return step;
}

static void
count_repeat(Merge *merge, const Arrival *arrival)
{
	merge->load->counts[ROWS_UNCHANGED]++;
	merge->load->counts[ROWS_DUPLICATE] += arrival->copies - 1;
}

static void
write_note(Merge *merge, Position at, int64 load_id, bool is_hold, const bytea *unchanged)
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

static Version *
copy_row(const Source *source, const Version *row)
{
	Version *copy = memcpy(palloc(sizeof(Version)), row, sizeof(Version));

	copy->values = memcpy(palloc(source->ncolumns * sizeof(Datum)), row->values,
						  source->ncolumns * sizeof(Datum));
	copy->nulls = memcpy(palloc(source->ncolumns), row->nulls, source->ncolumns);
	return copy;
}

/* The row, with the columns that came as the marker filled from another or NULL. */
static Version *
fill_unchanged(const Source *source, Version *row, const bytea *unchanged, const Version *before)
{
	if (unchanged == NULL)
		return row;

	row = copy_row(source, row);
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

/* What is stored when a live row goes: its key alone. */
static Version *
tombstone(const Source *source, const Version *row)
{
	Version *gone = copy_row(source, row);

	gone->deleted = true;
	gone->hashdiff = zero_hash;
	for (int i = 0; i < source->ncolumns; i++)
		gone->nulls[i] |= !source->columns[i].is_key;
	return gone;
}

/* Did this step come from just such a row? */
static bool
is_repeat(const Source *source, const Arrival *arrival, const Step *step)
{
	Version *row = arrival->row;

	if (row->deleted || step->row == NULL)
		return row->deleted && step->row == NULL;
	return bytes_equal(row->tag, step->unchanged) &&
		   hash_equal(&fill_unchanged(source, row, row->tag, step->row)->hashdiff,
					  &step->row->hashdiff);
}

/* Where the clock gives the time, a retried row is known by its sequence. */
static bool
is_retry(const Merge *merge, const Arrival *arrival)
{
	ListCell *cell;

	foreach(cell, merge->history->steps)
	{
		const Step *step = lfirst(cell);

		if (step->at.sequence == arrival->at.sequence && is_repeat(merge->source, arrival, step))
			return true;
	}
	return false;
}

/* For incremental and CDC sources, where each row speaks for itself. */
static void
place_changes(Merge *merge, const pg_uuid_t *key, const List *arrivals)
{
	bool may_retry = merge->load->by_clock && merge->source->has_sequence;
	TimestampTz from = ((Arrival *) linitial(arrivals))->at.time;
	const ListCell *cell;

	for (int i = 0; may_retry && i < list_length(arrivals); i++)
	{
		TimestampTz loaded = history_find_sequence(
			merge->reader, key, ((Arrival *) list_nth(arrivals, i))->at.sequence);

		from = Min(from, loaded);
	}
	merge->history = history_read(merge->reader, key, from);

	foreach(cell, arrivals)
	{
		const Arrival *arrival = lfirst(cell);
		const Step *loaded = history_step_at(merge->history, arrival->at);

		if (arrival->row == NULL)
			continue;
		if (loaded != NULL && position_compare(loaded->at, arrival->at) != 0)
			loaded = NULL;

		if (loaded != NULL ? is_repeat(merge->source, arrival, loaded)
						   : may_retry && is_retry(merge, arrival))
			count_repeat(merge, arrival);
		else if (loaded != NULL)
			reject_disagreeing(
				merge->load, arrival->row, arrival->copies,
				loaded->row != NULL ? loaded->row : tombstone(merge->source, arrival->row), true);
		else
			add_arrival(merge, arrival);
	}
}

static Version *
stored_row_at(const Merge *merge, TimestampTz time)
{
	const Step *step = history_step_at(merge->history, (Position){time, 0});

	return step != NULL ? step->row : NULL;
}

static bool
was_held(const History *history, TimestampTz time)
{
	ListCell *cell;

	foreach(cell, history->holds)
		if (((Step *) lfirst(cell))->at.time == time)
			return true;
	return false;
}

/*
 * The next loaded snapshot after a late one had the key as it was stored then.
 * That needed no row so far, but may now.
 */
static void
restate_next_snapshot(Merge *merge, const Scope *scope, TimestampTz late, TimestampTz *restated)
{
	for (int i = deliveries_search(scope->loaded, late); i < list_length(scope->loaded); i++)
	{
		const Delivery *next = list_nth(scope->loaded, i);
		Position at = {next->time, 0};
		const Step *stored = history_step_at(merge->history, at);

		if (was_held(merge->history, next->time))
			continue;
		if (next->time != *restated && (stored == NULL || stored->at.time != next->time))
			add_step(merge, at, stored != NULL ? stored->row : NULL, next->load_id);
		*restated = next->time;
		return;
	}
}

/* The filter took rows of this key for unchanged, but here is one that is not. */
static void
recall_absorbed(Merge *merge, Delivery *delivery, Arrival *arrival, int64 absorbed)
{
	Load *load = merge->load;
	Version *unchanged = stored_row_at(merge, delivery->time);

	if (unchanged == NULL)
		elog(ERROR, "change filter holds a key that is not live");
	load->counts[ROWS_UNCHANGED]--;
	load->counts[ROWS_DUPLICATE] -= absorbed - 1;
	delivery->keys--;
	delivery->live_before--;

	unchanged = copy_row(merge->source, unchanged);
	unchanged->at = arrival->at;
	reject_disagreeing(load, unchanged, absorbed, arrival->row, false);
	if (arrival->row != NULL)
		reject_disagreeing(load, arrival->row, arrival->copies, unchanged, false);
	arrival->row = NULL;
}

static void
hold_key(Merge *merge, Delivery *delivery)
{
	delivery->holds++;
	delivery->live_before += stored_row_at(merge, delivery->time) != NULL;
	if (delivery->repeats != NULL)
		delivery->differs |= !was_held(merge->history, delivery->time);
	else
		write_note(merge, (Position){delivery->time, 0}, merge->load->id, true, NULL);
}

/* Does a snapshot say of the key what is stored for its time?  If so, its row is counted. */
static bool
repeats_stored(Merge *merge, const Delivery *delivery, const Arrival *arrival)
{
	const Version *stored = stored_row_at(merge, delivery->time);

	if (arrival == NULL || stored == NULL)
		return arrival == NULL && stored == NULL;
	if (!hash_equal(&arrival->row->hashdiff, &stored->hashdiff))
		return false;
	count_repeat(merge, arrival);
	return true;
}

/* Takes back what a replaced snapshot did: it began one version, and ended another. */
static void
withdraw_step(Merge *merge, TimestampTz time)
{
	History *history = merge->history;
	Step *step = history_step_at(history, (Position){time, 0});
	Version *ended;

	if (step == NULL || step->at.time != time)
		return;
	history->steps = list_delete_ptr(history->steps, step);
	if (step->row != NULL)
		history->withdrawn = lappend(history->withdrawn, step->row);
	if ((ended = stored_row_at(merge, time)) != NULL)
	{
		ended = copy_row(merge->source, ended);
		ended->at = step->at;
		history->withdrawn = lappend(history->withdrawn, ended);
	}
}

/* So that a refusal can say which of the partial snapshots it means. */
static void
describe_scope(const Merge *merge, Scope *scope, const Version *row)
{
	const Source *source = merge->source;

	if (source->scope != NIL && scope->description == NULL && row != NULL)
		scope->description = MemoryContextStrdup(
			merge->load->context, describe_key(source, source->scope, row->values, row->nulls));
}

/* For snapshots, each of which speaks of the key, with a row or without. */
static void
place_snapshots(Merge *merge, const pg_uuid_t *key, const Arrivals *arrivals, Scope *scope)
{
	int64 absorbed = filter_absorbed(merge->intake->filter, key);
	TimestampTz restated = DT_NOBEGIN;
	int next = 0;
	ListCell *cell;

	merge->history =
		history_read(merge->reader, key, ((Delivery *) linitial(scope->arriving))->time);

	foreach(cell, scope->arriving)
	{
		Delivery *delivery = lfirst(cell);
		Arrival *arrival = NULL;
		Step *step;

		if (next < list_length(arrivals->list) &&
			((Arrival *) list_nth(arrivals->list, next))->at.time == delivery->time)
			arrival = list_nth(arrivals->list, next++);
		if (arrival != NULL)
			describe_scope(merge, scope, arrival->row);
		if (absorbed > 0 && arrival != NULL)
			recall_absorbed(merge, delivery, arrival, absorbed);

		if (arrival != NULL ? arrival->row == NULL : arrivals->has_undated)
		{
			hold_key(merge, delivery);
			continue;
		}
		delivery->keys += arrival != NULL;
		if (delivery->repeats != NULL)
		{
			delivery->differs |= !repeats_stored(merge, delivery, arrival);
			continue;
		}
		if (merge->load->mode != LOAD_ADDS && repeats_stored(merge, delivery, arrival))
			continue;

		step = arrival != NULL
				   ? add_arrival(merge, arrival)
				   : add_step(merge, (Position){delivery->time, 0}, NULL, delivery->load_id);
		step->delivery = delivery;
		restate_next_snapshot(merge, scope, delivery->time, &restated);
		if (merge->load->mode != LOAD_ADDS)
			withdraw_step(merge, delivery->time);
	}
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
		version = tombstone(source, before);
	else
	{
		version = fill_unchanged(source, step->row, step->unchanged, before);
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
			write_note(merge, step->at, step->load_id, false, step->unchanged);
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

void
psa_merge(Intake *intake, HistoryCallback callback, void *argument)
{
	Merge merge = {intake, intake->load, intake->load->source, history_open(intake->load->source)};
	MemoryContext per_key =
		AllocSetContextCreate(CurrentMemoryContext, "datavault key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	const SpoolItem *next;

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
