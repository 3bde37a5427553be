/*
 * timeline.c
 *		The timeline merge, which writes the staging history and every satellite.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "flow/trace.h"
#include "store/timeline.h"

Timeline *
timeline_open(Store *store)
{
	Timeline *timeline = palloc0(sizeof(Timeline));
	int nfields = store->layout->nfields;

	timeline->store = store;
	timeline->npayload = nfields - TL_PAYLOAD;
	timeline->values = palloc0(nfields * sizeof(Datum));
	timeline->nulls = palloc0(nfields * sizeof(bool));
	return timeline;
}

Version *
timeline_copy_version(Timeline *timeline)
{
	int nfields = timeline->store->layout->nfields;
	Version *version = palloc(sizeof(Version) + nfields * (sizeof(Datum) + sizeof(bool)));
	Datum *values = (Datum *) (version + 1);
	bool *nulls = (bool *) (values + nfields);

	store_copy_row(timeline->store, values, nulls);
	*version = (Version){
		.key = *DatumGetUUIDP(values[TL_KEY]),
		.at = {DatumGetTimestampTz(values[TL_LOAD_TS]), DatumGetInt64(values[TL_LOAD_SEQ])},
		.record_source = DatumGetTextPP(values[TL_RECORD_SOURCE]),
		.load_id = DatumGetInt64(values[TL_LOAD_ID]),
		.deleted = DatumGetBool(values[TL_DELETED]),
		.hashdiff = *DatumGetUUIDP(values[TL_HASHDIFF]),
		.group = nulls[TL_GROUP] ? zero_hash : *DatumGetUUIDP(values[TL_GROUP]),
		.tag = nulls[TL_TAG] ? NULL : PG_DETOAST_DATUM_PACKED(values[TL_TAG]),
		.values = values + TL_PAYLOAD,
		.nulls = nulls + TL_PAYLOAD,
		.stored = timeline->store->slot->tts_tid,
	};
	return version;
}

List *
list_reversed(List *list)
{
	for (int low = 0, high = list_length(list) - 1; low < high; low++, high--)
	{
		ListCell cell = list->elements[low];

		list->elements[low] = list->elements[high];
		list->elements[high] = cell;
	}
	return list;
}

static List *
live_versions(List *versions, int count)
{
	List *live = NIL;

	for (int i = 0; i < count; i++)
		if (!((Version *) list_nth(versions, i))->deleted)
			live = lappend(live, list_nth(versions, i));
	return live;
}

void
timeline_begin(Timeline *timeline, const pg_uuid_t *key, TimestampTz from)
{
	Store *store = timeline->store;
	const Layout *layout = store->layout;
	bool one_row_a_position = llast_int(layout->lookup) != TL_HASHDIFF;
	List *stored = NIL;
	int nearlier = 0;

	/* Going backwards, an ordinary load reads one version however many there are. */
	store_seek(store, UUIDPGetDatum(key), BackwardScanDirection);
	while (store_next(store))
	{
		if (nearlier > 0 &&
			position_compare(timeline_position(store), ((Version *) llast(stored))->at) != 0)
			break;
		stored = lappend(stored, timeline_copy_version(timeline));
		if (((Version *) llast(stored))->at.time >= from)
			continue;
		nearlier++;
		if (one_row_a_position)
			break;
	}

	timeline->stored = list_reversed(stored);
	timeline->nearlier = timeline->npassed = nearlier;
	timeline->state = live_versions(timeline->stored, nearlier);
}

static void
trace_version(Timeline *timeline, const Version *version)
{
	if (timeline->trace != NULL)
		trace_key(timeline->trace, timeline->store, &version->key, version->at.time);
}

void
timeline_resume(Timeline *timeline, List *versions)
{
	timeline->stored = NIL;
	timeline->nearlier = timeline->npassed = 0;
	timeline->state = live_versions(versions, list_length(versions));
}

static void
insert_version(Timeline *timeline, const Version *version)
{
	Datum *values = timeline->values;
	bool *nulls = timeline->nulls;

	values[TL_KEY] = UUIDPGetDatum(&version->key);
	values[TL_LOAD_TS] = TimestampTzGetDatum(version->at.time);
	values[TL_LOAD_SEQ] = Int64GetDatum(version->at.sequence);
	values[TL_RECORD_SOURCE] = PointerGetDatum(version->record_source);
	values[TL_LOAD_ID] = Int64GetDatum(version->load_id);
	values[TL_DELETED] = BoolGetDatum(version->deleted);
	values[TL_HASHDIFF] = UUIDPGetDatum(&version->hashdiff);
	values[TL_GROUP] = UUIDPGetDatum(&version->group);
	values[TL_TAG] = PointerGetDatum(version->tag);
	nulls[TL_TAG] = version->tag == NULL;
	if (version->values != NULL)
	{
		memcpy(values + TL_PAYLOAD, version->values, timeline->npayload * sizeof(Datum));
		memcpy(nulls + TL_PAYLOAD, version->nulls, timeline->npayload * sizeof(bool));
	}
	else
		memset(nulls + TL_PAYLOAD, true, timeline->npayload * sizeof(bool));

	store_insert(timeline->store, values, nulls);
	trace_version(timeline, version);
}

static Version *
next_stored(const Timeline *timeline)
{
	if (timeline->npassed == list_length(timeline->stored))
		return NULL;
	return list_nth(timeline->stored, timeline->npassed);
}

static bool
same_version(const Version *a, const Version *b)
{
	return position_compare(a->at, b->at) == 0 && hash_equal(&a->hashdiff, &b->hashdiff) &&
		   hash_equal(&a->key, &b->key) && bytes_equal(a->record_source, b->record_source) &&
		   bytes_equal(a->tag, b->tag);
}

/* Removes the stored versions before a position, or up to and including it. */
static void
remove_stored(Timeline *timeline, Position at, bool inclusive)
{
	Version *stored;

	while ((stored = next_stored(timeline)) != NULL &&
		   position_compare(stored->at, at) < (inclusive ? 1 : 0))
	{
		store_delete(timeline->store, &stored->stored);
		trace_version(timeline, stored);
		timeline->npassed++;
	}
}

/* Are the next stored versions these? */
static bool
is_stored(const Timeline *timeline, const List *versions)
{
	const ListCell *cell;

	if (timeline->npassed + list_length(versions) > list_length(timeline->stored))
		return false;
	foreach(cell, versions)
		if (!same_version(lfirst(cell), list_nth(timeline->stored,
												 timeline->npassed + foreach_current_index(cell))))
			return false;
	return true;
}

static bool
same_state(const List *a, const List *b)
{
	const ListCell *a_cell;
	const ListCell *b_cell;

	if (list_length(a) != list_length(b))
		return false;
	forboth(a_cell, a, b_cell, b)
		if (!hash_equal(&((Version *) lfirst(a_cell))->hashdiff,
						&((Version *) lfirst(b_cell))->hashdiff))
			return false;
	return true;
}

bool
timeline_put(Timeline *timeline, List *versions)
{
	Position at = ((Version *) linitial(versions))->at;
	List *live = live_versions(versions, list_length(versions));
	ListCell *cell;
	bool stored;

	if (same_state(live, timeline->state))
	{
		list_free(live);
		return false;
	}
	timeline->state = live;

	remove_stored(timeline, at, false);
	stored = is_stored(timeline, versions);
	if (stored)
		timeline->npassed += list_length(versions);
	remove_stored(timeline, at, true);
	if (!stored)
	{
		foreach(cell, versions)
			insert_version(timeline, lfirst(cell));
		timeline->ninserted++;
	}
	return true;
}

void
timeline_end(Timeline *timeline)
{
	remove_stored(timeline, (Position){DT_NOEND, 0}, true);
}
