/*
 * key_merge.c
 *		The key merge, which writes hubs and links.
 *
 * It adds the keys that are not there, and moves a key that is back to the
 * earliest delivery that carried it.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/keys.h"
#include "catalog/layouts.h"
#include "catalog/query.h"
#include "datavault.h"
#include "vault/key_merge.h"

#define RECENT_KEYS 1024

/* A key of one short part that the feed has had, from the source's own record source. */
typedef struct RecentKey
{
	TimestampTz time;
	int length;
	char text[52];
} RecentKey;

KeyFeed *
key_feed_create(Load *load, const Target *target)
{
	KeyFeed *feed = palloc0(sizeof(KeyFeed));
	int nfields = target->layout->nfields;

	feed->load = load;
	feed->target = target;
	feed->rows = spool_create(load->pool);
	feed->values = palloc0(nfields * sizeof(Datum));
	feed->nulls = palloc0(nfields * sizeof(bool));
	return feed;
}

/* Many rows often share a few keys, such as countries; those need not all be sorted. */
static bool
had_recently(KeyFeed *feed, const pg_uuid_t *key, KeyPart part, const Version *row)
{
	RecentKey *recent;

	if (!enable_shortcuts || feed->target->nparts > 1 || part.len > sizeof(recent->text) ||
		row->record_source != feed->load->source->record_source || spool_count(feed->rows) < 16)
		return false;
	if (feed->recent == NULL)
		feed->recent = MemoryContextAllocZero(feed->load->context, RECENT_KEYS * sizeof(RecentKey));

	recent = &feed->recent[hash_prefix(key) % RECENT_KEYS];
	if (recent->length == part.len && recent->time <= row->at.time &&
		memcmp(recent->text, part.data, part.len) == 0)
		return true;
	recent->time = row->at.time;
	recent->length = part.len;
	memcpy(recent->text, part.data, part.len);
	return false;
}

static void
add_key(KeyFeed *feed, const KeyPart *parts, const Version *row)
{
	const Target *target = feed->target;
	int nhubs = list_length(target->hubs);
	int ntexts = list_length(target->keys);
	const KeyPart *texts = parts + target->nparts - ntexts;
	SpoolItem item = {.at = {row->at.time, 0}};
	pg_uuid_t hub_keys[MAX_KEY_PARTS];

	key_hash(parts, target->nparts, &item.key);
	if (hash_equal(&item.key, &zero_hash) || had_recently(feed, &item.key, parts[0], row))
		return;

	feed->values[TARGET_HASH] = UUIDPGetDatum(&item.key);
	feed->values[TARGET_LOAD_TS] = TimestampTzGetDatum(row->at.time);
	feed->values[TARGET_RECORD_SOURCE] = PointerGetDatum(row->record_source);
	feed->values[TARGET_LOAD_ID] = Int64GetDatum(row->load_id);
	role_keys(target, parts, hub_keys);
	for (int i = 0; i < nhubs; i++)
		feed->values[TARGET_KEYS + i] = UUIDPGetDatum(&hub_keys[i]);
	for (int i = 0; i < ntexts; i++)
	{
		feed->nulls[TARGET_KEYS + nhubs + i] = texts[i].data == NULL;
		if (texts[i].data != NULL)
			feed->values[TARGET_KEYS + nhubs + i] = PointerGetDatum(key_part_to_text(texts[i]));
	}
	spool_add_row(feed->rows, &item, sizeof(item), feed->target->desc, feed->values, feed->nulls);
}

static void
add_mapped_keys(KeyFeed *feed, const Mapping *mapping, const History *history)
{
	const Source *source = feed->load->source;
	const Version *before = NULL;
	KeyPart parts[MAX_KEY_PARTS];
	KeyPart before_parts[MAX_KEY_PARTS];
	ListCell *cell;

	foreach(cell, history->steps)
	{
		const Step *step = lfirst(cell);
		const Version *row = step->row;

		if (row == NULL || !step->is_change)
			continue;
		if (step->is_new)
		{
			mapping_parts(source, mapping, row->values, row->nulls, parts);

			/* What an earlier version of the row carried is there already. */
			if (before != NULL)
				mapping_parts(source, mapping, before->values, before->nulls, before_parts);
			if (before == NULL || before->at.time == row->at.time ||
				!parts_equal(parts, before_parts, mapping->target->nparts))
				add_key(feed, parts, row);
		}
		before = row;
	}
}

static void
add_doubt(KeyFeed *feed, const Mapping *mapping, const History *history, const Version *withdrawn)
{
	const Source *source = feed->load->source;
	const Step *now = history_step_at(history, withdrawn->at);
	KeyPart parts[MAX_KEY_PARTS];
	KeyPart now_parts[MAX_KEY_PARTS];
	MemoryContext caller;
	KeyDoubt *doubt;

	mapping_parts(source, mapping, withdrawn->values, withdrawn->nulls, parts);
	if (now->row != NULL)
	{
		mapping_parts(source, mapping, now->row->values, now->row->nulls, now_parts);
		if (parts_equal(parts, now_parts, mapping->target->nparts) &&
			bytes_equal(withdrawn->record_source, now->row->record_source))
			return;
	}

	caller = MemoryContextSwitchTo(feed->load->context);
	doubt = palloc(sizeof(KeyDoubt));
	key_hash(parts, mapping->target->nparts, &doubt->key);
	doubt->time = withdrawn->at.time;
	feed->doubts = lappend(feed->doubts, doubt);
	MemoryContextSwitchTo(caller);
}

void
key_feed_add(KeyFeed *feed, const History *history)
{
	ListCell *mapping;
	ListCell *withdrawn;

	foreach(mapping, feed->mappings)
	{
		add_mapped_keys(feed, lfirst(mapping), history);
		foreach(withdrawn, history->withdrawn)
			add_doubt(feed, lfirst(mapping), history, lfirst(withdrawn));
	}
}

bool
key_row_precedes(const Datum *a, const Datum *b)
{
	TimestampTz a_time = DatumGetTimestampTz(a[TARGET_LOAD_TS]);
	TimestampTz b_time = DatumGetTimestampTz(b[TARGET_LOAD_TS]);

	if (a_time != b_time)
		return a_time < b_time;
	return bytes_compare(DatumGetTextPP(a[TARGET_RECORD_SOURCE]),
						 DatumGetTextPP(b[TARGET_RECORD_SOURCE])) < 0;
}

static char *
describe_target_key(const Target *target, const Datum *values, const bool *nulls)
{
	char *shown = "";

	for (int i = TARGET_KEYS; i < target->layout->nfields; i++)
		shown = sql_join(shown, ", ",
						 nulls[i] ? "null"
						 : target->layout->fields[i].type == UUIDOID
							 ? DatumGetCString(DirectFunctionCall1(uuid_out, values[i]))
							 : shortened(TextDatumGetCString(values[i])));
	return shown;
}

/* Two rows of one hash must have one key. */
static void
check_collision(const KeyFeed *feed, const Datum *values, const bool *nulls)
{
	const Layout *layout = feed->target->layout;

	for (int i = TARGET_KEYS; i < layout->nfields; i++)
	{
		Datum own = feed->values[i];

		if (nulls[i] || feed->nulls[i] ? nulls[i] == feed->nulls[i]
			: layout->fields[i].type == UUIDOID
				? hash_equal(DatumGetUUIDP(values[i]), DatumGetUUIDP(own))
				: bytes_equal(DatumGetTextPP(values[i]), DatumGetTextPP(own)))
			continue;
		ereport(ERROR, (errcode(ERRCODE_UNIQUE_VIOLATION),
						errmsg("hash of key (%s) is already taken by key (%s) in %s",
							   describe_target_key(feed->target, feed->values, feed->nulls),
							   describe_target_key(feed->target, values, nulls),
							   qualified_name(feed->target->relation)),
						errhint("Tell the two apart with a collision code in a staging view.")));
	}
}

/* Leaves the earliest of a key's rows in feed->values. */
static void
take_earliest(KeyFeed *feed, const pg_uuid_t *key, Datum *values, bool *nulls)
{
	void *earliest = spool_take(feed->rows, key);
	void *item;

	spool_item_row(earliest, sizeof(SpoolItem), feed->target->desc, feed->values, feed->nulls);
	while ((item = spool_take(feed->rows, key)) != NULL)
	{
		spool_item_row(item, sizeof(SpoolItem), feed->target->desc, values, nulls);
		check_collision(feed, values, nulls);
		if (key_row_precedes(values, feed->values))
		{
			spool_release(feed->rows, earliest);
			earliest = item;
			spool_item_row(earliest, sizeof(SpoolItem), feed->target->desc, feed->values,
						   feed->nulls);
		}
		else
			spool_release(feed->rows, item);
	}
}

/* Stores feed->values, unless the key is there as early; returns whether it did. */
static bool
merge_key(KeyFeed *feed, Store *store, Datum *values, bool *nulls)
{
	while (!store_claim(store, feed->values, feed->nulls))
	{
		store_copy_row(store, values, nulls);
		check_collision(feed, values, nulls);
		if (!key_row_precedes(feed->values, values))
			return false;
		if (store_replace(store, feed->values, feed->nulls))
			break;
	}
	return true;
}

static void
merge_keys(KeyFeed *feed)
{
	Store *store = store_open(feed->target->relation, feed->target->layout);
	Datum *values = palloc(store->layout->nfields * sizeof(Datum));
	bool *nulls = palloc(store->layout->nfields * sizeof(bool));
	MemoryContext per_key =
		AllocSetContextCreate(CurrentMemoryContext, "datavault key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	const SpoolItem *next;

	store_expect(store, spool_count(feed->rows));
	caller = MemoryContextSwitchTo(per_key);
	while ((next = spool_peek(feed->rows)) != NULL)
	{
		pg_uuid_t key = next->key;

		take_earliest(feed, &key, values, nulls);
		if (merge_key(feed, store, values, nulls))
			trace_key(feed->load->trace, store, &key,
					  DatumGetTimestampTz(feed->values[TARGET_LOAD_TS]));
		MemoryContextReset(per_key);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_key);
	spool_free(feed->rows);
	store_close(store);
}

/* Rows that described a key which the raw vault lacks would be orphans. */
static void
require_keys(KeyFeed *feed)
{
	const Target *target = feed->target;
	Store *store = store_open_unchecked(target->relation, target->layout, RowShareLock);
	const SpoolItem *next;

	while ((next = spool_peek(feed->rows)) != NULL)
	{
		pg_uuid_t key = next->key;
		void *item;

		store_seek(store, UUIDPGetDatum(&key), ForwardScanDirection);
		if (!store_next(store))
		{
			spool_item_row(next, sizeof(SpoolItem), target->desc, feed->values, feed->nulls);
			ereport(
				ERROR,
				(errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
				 errmsg("rule %s returns key (%s), which %s lacks",
						qualified_name(feed->load->source->relation),
						describe_target_key(target, feed->values, feed->nulls),
						qualified_name(target->relation)),
				 errdetail("A rule never adds keys to a raw hub or link."),
				 errhint(
					 "Map the source that has this key to it, or leave such rows out of the function's result.")));
		}
		while ((item = spool_take(feed->rows, &key)) != NULL)
			spool_release(feed->rows, item);
	}
	spool_free(feed->rows);
	store_close(store);
}

void
key_merge(KeyFeed *feed)
{
	if (!source_writes_target(feed->load->source, feed->target))
	{
		require_keys(feed);
		return;
	}
	if (spool_count(feed->rows) > 0)
		merge_keys(feed);
	if (feed->doubts != NIL)
		key_review(feed->target, feed->doubts, feed->load->trace);
}
