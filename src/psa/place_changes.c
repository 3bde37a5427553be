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

static int
compare_by_sequence(const ListCell *a, const ListCell *b)
{
	return position_compare((Position){0, ((Step *) lfirst(a))->at.sequence},
							(Position){0, ((Step *) lfirst(b))->at.sequence});
}

/* Is a row among these steps, which are in the order of their sequences? */
static bool
is_retry(const Source *source, const Arrival *arrival, const List *steps)
{
	int low = 0;
	int high = list_length(steps);

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (((Step *) list_nth(steps, middle))->at.sequence < arrival->at.sequence)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < list_length(steps); low++)
	{
		const Step *step = list_nth(steps, low);

		if (step->at.sequence != arrival->at.sequence)
			break;
		if (is_repeat(source, arrival, step))
			return true;
	}
	return false;
}

void
place_changes(Merge *merge, const pg_uuid_t *key, const List *arrivals)
{
	Position first = ((Arrival *) linitial(arrivals))->at;
	Position last = ((Arrival *) llast(arrivals))->at;
	TimestampTz retried = DT_NOEND;
	List *by_sequence = NIL;
	const ListCell *cell;

	/* The search passes all of the key's index entries, so a new sequence is spared it. */
	if (merge->may_retry && first.sequence <= merge->last_sequence)
		retried = history_find_sequences(merge->reader, key, first.sequence, last.sequence);
	merge->history = history_read(merge->reader, key, Min(first.time, retried));
	if (retried != DT_NOEND)
	{
		by_sequence = list_copy(merge->history->steps);
		list_sort(by_sequence, compare_by_sequence);
	}

	foreach(cell, arrivals)
	{
		const Arrival *arrival = lfirst(cell);
		const Step *loaded = history_step_at(merge->history, arrival->at);

		if (arrival->row == NULL)
			continue;
		if (loaded != NULL && position_compare(loaded->at, arrival->at) != 0)
			loaded = NULL;

		if (loaded != NULL ? is_repeat(merge->source, arrival, loaded)
						   : is_retry(merge->source, arrival, by_sequence))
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
