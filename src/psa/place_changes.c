/*
 * place_changes.c
 *		Placing incremental and CDC rows in their key's history.
 */
#include "postgres.h"

#include "psa/merge.h"

/* Did this step come from just such a row? */
static bool
is_repeat(const Source *source, const Arrival *arrival, const Step *step)
{
	Version *row = arrival->row;

	if (row->deleted || step->row == NULL)
		return row->deleted && step->row == NULL;
	return bytes_equal(row->tag, step->unchanged) &&
		   hash_equal(&version_fill_unchanged(source, row, row->tag, step->row)->hashdiff,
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

void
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
			merge_count_repeat(merge, arrival);
		else if (loaded != NULL)
			reject_disagreeing(merge->load, arrival->row, arrival->copies,
							   loaded->row != NULL ? loaded->row
												   : version_tombstone(merge->source, arrival->row),
							   true);
		else
			merge_add_arrival(merge, arrival);
	}
}
