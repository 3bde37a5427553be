/*
 * history.c
 *		The history of one source key: what each delivery said of it.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/layouts.h"
#include "psa/history.h"

HistoryReader *
history_open(const Source *source)
{
	HistoryReader *reader = palloc(sizeof(HistoryReader));

	reader->source = source;
	reader->psa = timeline_open(store_open(source->relation, source->layout));
	reader->notes = store_open(source->notes, source->notes_layout);
	store_skip_probes_if_unused(reader->notes);
	return reader;
}

void
history_close(HistoryReader *reader)
{
	store_close(reader->notes);
	store_close(reader->psa->store);
}

static int
step_compare(const ListCell *a, const ListCell *b)
{
	return position_compare(((Step *) lfirst(a))->at, ((Step *) lfirst(b))->at);
}

void
sort_steps(List *steps)
{
	list_sort(steps, step_compare);
}

Step *
history_step_at(const History *history, Position at)
{
	int low = 0;
	int high = list_length(history->steps);

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (position_compare(((Step *) list_nth(history->steps, middle))->at, at) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? list_nth(history->steps, low - 1) : NULL;
}

static void
read_notes(Store *notes, History *history)
{
	List *steps = NIL;

	store_seek(notes, UUIDPGetDatum(&history->key), BackwardScanDirection);
	while (store_next(notes))
	{
		Step *step = palloc0(sizeof(Step));
		Step *in_effect;
		bool isnull;
		Datum unchanged = store_field(notes, NOTE_UNCHANGED, &isnull);

		step->at.time = DatumGetTimestampTz(store_value(notes, NOTE_LOAD_TS));
		step->at.sequence = DatumGetInt64(store_value(notes, NOTE_LOAD_SEQ));
		step->load_id = DatumGetInt64(store_value(notes, NOTE_LOAD_ID));
		step->unchanged = isnull ? NULL : DatumGetByteaPCopy(unchanged);
		step->note = notes->slot->tts_tid;
		in_effect = history_step_at(history, step->at);
		step->row = in_effect != NULL ? in_effect->row : NULL;

		if (DatumGetBool(store_value(notes, NOTE_IS_HOLD)))
			history->holds = lappend(history->holds, step);
		else if (in_effect != NULL || step->at.time >= history->from)
			steps = lappend(steps, step);
		if (step->at.time < history->from)
			break;
	}

	if (steps != NIL)
	{
		history->steps = list_concat(history->steps, steps);
		sort_steps(history->steps);
	}
}

History *
history_read(HistoryReader *reader, const pg_uuid_t *key, TimestampTz from)
{
	History *history = palloc0(sizeof(History));
	ListCell *cell;

	timeline_begin(reader->psa, key, from);
	history->key = *key;
	history->from = from;
	history->is_whole = reader->psa->nearlier == 0;
	history->is_appended = reader->psa->nearlier == list_length(reader->psa->stored);

	foreach(cell, reader->psa->stored)
	{
		Version *version = lfirst(cell);
		Step *step = palloc0(sizeof(Step));

		step->at = version->at;
		step->row = version->deleted ? NULL : version;
		step->load_id = version->load_id;
		step->unchanged = version->tag;
		step->is_change = true;
		history->steps = lappend(history->steps, step);
	}
	read_notes(reader->notes, history);
	return history;
}

static TimestampTz
first_time_of_sequences(Store *store, int time_field, const pg_uuid_t *key, int64 least,
						int64 greatest)
{
	store_seek_sequences(store, UUIDPGetDatum(key), least, greatest);
	return store_next(store) ? DatumGetTimestampTz(store_value(store, time_field)) : DT_NOEND;
}

TimestampTz
history_find_sequences(HistoryReader *reader, const pg_uuid_t *key, int64 least, int64 greatest)
{
	TimestampTz as_version =
		first_time_of_sequences(reader->psa->store, TL_LOAD_TS, key, least, greatest);
	TimestampTz as_note =
		first_time_of_sequences(reader->notes, NOTE_LOAD_TS, key, least, greatest);

	return Min(as_version, as_note);
}

void
history_replay(const Source *source, HistoryCallback callback, void *argument)
{
	HistoryReader *reader = history_open(source);
	Store *keys = store_open(source->relation, source->layout);
	MemoryContext per_key =
		AllocSetContextCreate(CurrentMemoryContext, "datavault key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(per_key);
	pg_uuid_t key = zero_hash;

	store_seek_after(keys, UUIDPGetDatum(&zero_hash));
	while (store_next(keys))
	{
		History *history;
		ListCell *cell;

		if (hash_equal(store_hash(keys, TL_KEY), &key))
			continue;
		key = *store_hash(keys, TL_KEY);
		history = history_read(reader, &key, DT_NOBEGIN);
		foreach(cell, history->steps)
			((Step *) lfirst(cell))->is_new = true;
		callback(history, argument);
		MemoryContextReset(per_key);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_key);
	store_close(keys);
	history_close(reader);
}
