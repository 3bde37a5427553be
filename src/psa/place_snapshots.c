/*
 * place_snapshots.c
 *		Placing what snapshots say of a key in its history.
 */
#include "postgres.h"

#include "catalog/keys.h"
#include "psa/merge.h"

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
			merge_add_step(merge, at, stored != NULL ? stored->row : NULL, next->load_id);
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

	unchanged = version_copy(merge->source, unchanged);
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
		merge_write_note(merge, (Position){delivery->time, 0}, merge->load->id, true, NULL);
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
	merge_count_repeat(merge, arrival);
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
		ended = version_copy(merge->source, ended);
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

void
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
				   ? merge_add_arrival(merge, arrival)
				   : merge_add_step(merge, (Position){delivery->time, 0}, NULL, delivery->load_id);
		step->delivery = delivery;
		restate_next_snapshot(merge, scope, delivery->time, &restated);
		if (merge->load->mode != LOAD_ADDS)
			withdraw_step(merge, delivery->time);
	}
}
