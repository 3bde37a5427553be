/*
 * snapshots.c
 *		The list of a source's snapshots, and the reasons to refuse one.
 *
 * A snapshot speaks of every key in its scope.  So its time, and the PSA's
 * state at that time, give all that it said; no row per key is needed.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "psa/snapshots.h"
#include "store/timeline.h"

/* Among fewer live keys, a snapshot may well delete most. */
#define MASS_DELETE_MIN_KEYS 1000

Snapshots *
snapshots_begin(Load *load)
{
	Snapshots *snapshots = palloc0(sizeof(Snapshots));
	HASHCTL options = {
		.keysize = sizeof(pg_uuid_t), .entrysize = sizeof(Scope), .hcxt = load->context};
	Store *store = store_open(load->source->snapshots, snapshots_layout());

	snapshots->load = load;
	snapshots->store = store;
	snapshots->scopes =
		hash_create("datavault scopes", 8, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	store_seek(store, UUIDPGetDatum(&zero_hash), ForwardScanDirection);
	while (store_next(store))
		snapshots->keys_known =
			Max(snapshots->keys_known, DatumGetInt64(store_value(store, SNAPSHOT_KEYS_KNOWN)));
	return snapshots;
}

int
deliveries_search(const List *deliveries, TimestampTz time)
{
	int low = 0;
	int high = list_length(deliveries);

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (((Delivery *) list_nth(deliveries, middle))->time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static Delivery *
delivery_at(const List *deliveries, TimestampTz time)
{
	int place = deliveries_search(deliveries, time);

	if (place == list_length(deliveries) ||
		((Delivery *) list_nth(deliveries, place))->time != time)
		return NULL;
	return list_nth(deliveries, place);
}

static Scope *
lookup_scope(Snapshots *snapshots, const pg_uuid_t *hash, HASHACTION action)
{
	Scope *scope = snapshots->recent;
	bool found;

	if (scope != NULL && hash_equal(&scope->hash, hash))
		return scope;
	scope = hash_search(snapshots->scopes, hash, action, &found);
	if (scope != NULL && !found)
		*scope = (Scope){.hash = *hash};
	return snapshots->recent = scope;
}

void
snapshots_announce(Snapshots *snapshots, const pg_uuid_t *hash, TimestampTz time)
{
	Scope *scope = lookup_scope(snapshots, hash, HASH_ENTER);
	MemoryContext caller;
	Delivery *delivery;

	if (delivery_at(scope->arriving, time) != NULL)
		return;
	caller = MemoryContextSwitchTo(snapshots->load->context);
	delivery = palloc0(sizeof(Delivery));
	delivery->time = time;
	delivery->load_id = snapshots->load->id;
	scope->arriving =
		list_insert_nth(scope->arriving, deliveries_search(scope->arriving, time), delivery);
	MemoryContextSwitchTo(caller);
}

static void
read_loaded(Snapshots *snapshots, Scope *scope)
{
	MemoryContext caller = MemoryContextSwitchTo(snapshots->load->context);
	TimestampTz first = ((Delivery *) linitial(scope->arriving))->time;
	Store *store = snapshots->store;
	ListCell *cell;

	store_seek(store, UUIDPGetDatum(&scope->hash), BackwardScanDirection);
	while (store_next(store) && DatumGetTimestampTz(store_value(store, SNAPSHOT_LOAD_TS)) >= first)
	{
		Delivery *delivery = palloc0(sizeof(Delivery));

		delivery->time = DatumGetTimestampTz(store_value(store, SNAPSHOT_LOAD_TS));
		delivery->load_id = DatumGetInt64(store_value(store, SNAPSHOT_LOAD_ID));
		delivery->holds = DatumGetInt64(store_value(store, SNAPSHOT_HOLDS));
		if (snapshots->load->mode != LOAD_ADDS &&
			delivery_at(scope->arriving, delivery->time) != NULL)
			store_delete(store, &store->slot->tts_tid);
		else
			scope->loaded = lappend(scope->loaded, delivery);
	}
	list_reversed(scope->loaded);

	foreach(cell, scope->arriving)
	{
		Delivery *delivery = lfirst(cell);

		delivery->repeats = delivery_at(scope->loaded, delivery->time);
	}
	scope->is_read = true;
	MemoryContextSwitchTo(caller);
}

Scope *
snapshots_find(Snapshots *snapshots, const pg_uuid_t *hash)
{
	Scope *scope = lookup_scope(snapshots, hash, HASH_FIND);

	if (scope != NULL && !scope->is_read)
		read_loaded(snapshots, scope);
	return scope;
}

static char *
describe_delivery(const Load *load, const Scope *scope, const Delivery *delivery)
{
	char *source = qualified_name(load->source->relation);

	if (scope->description != NULL)
		source = psprintf("%s in scope %s", source, scope->description);
	if (load->by_clock)
		return psprintf("snapshot of source %s", source);
	return psprintf("snapshot of source %s for %s", source, timestamptz_to_str(delivery->time));
}

/* Is it to be recorded?  A repeat is not, nor an empty one while nothing is live. */
static bool
judge_delivery(const Load *load, const Scope *scope, const Delivery *delivery)
{
	bool is_empty = delivery->keys + delivery->holds == 0;

	if (load->mode != LOAD_ADDS)
		return load->mode == LOAD_REPLACES;
	if (delivery->repeats != NULL)
	{
		if (delivery->differs || delivery->holds != delivery->repeats->holds)
			ereport(
				ERROR,
				(errcode(ERRCODE_UNIQUE_VIOLATION),
				 errmsg("%s differs from the one already loaded",
						describe_delivery(load, scope, delivery)),
				 errhint(
					 "A snapshot arrives whole, in one call. Load a corrected one under a later time.")));
		return false;
	}
	if (is_empty && delivery->live_before == 0)
		return false;
	if (load->force)
		return true;

	if (is_empty)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("%s is empty", describe_delivery(load, scope, delivery)),
						errdetail_plural("It would delete %lld live key.",
										 "It would delete %lld live keys.", delivery->deletes,
										 (long long) delivery->deletes),
						errhint("If that is right, call dv.load() with force => true.")));
	if (delivery->live_before >= MASS_DELETE_MIN_KEYS &&
		delivery->deletes * 2 > delivery->live_before)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("%s would delete %lld of %lld live keys",
							   describe_delivery(load, scope, delivery),
							   (long long) delivery->deletes, (long long) delivery->live_before),
						errhint("If that is right, call dv.load() with force => true.")));
	return true;
}

void
snapshots_finish(Snapshots *snapshots)
{
	HASH_SEQ_STATUS scan;
	Scope *scope;
	ListCell *cell;

	hash_seq_init(&scan, snapshots->scopes);
	while ((scope = hash_seq_search(&scan)) != NULL)
	{
		foreach(cell, snapshots_find(snapshots, &scope->hash)->arriving)
		{
			const Delivery *delivery = lfirst(cell);
			Datum values[SNAPSHOT_FIELDS] = {
				UUIDPGetDatum(&scope->hash), TimestampTzGetDatum(delivery->time),
				Int64GetDatum(delivery->load_id), Int64GetDatum(delivery->holds),
				Int64GetDatum(snapshots->keys_known)};
			bool nulls[SNAPSHOT_FIELDS] = {false};

			if (!judge_delivery(snapshots->load, scope, delivery))
				continue;
			store_insert(snapshots->store, values, nulls);
			trace_delivery(snapshots->load->trace, (Position){delivery->time, 0});
		}
	}
	store_close(snapshots->store);
}
