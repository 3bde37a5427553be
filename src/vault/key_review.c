/*
 * key_review.c
 *		Taking back the keys of hubs and links that nothing carries any more.
 *
 * Late data can change a stored version where one of its values came as the
 * unchanged marker.  If that value was part of a key, the key may be left
 * without a reason.  Only all sources of the target together can tell, so this
 * is slow; but markers stand for long values, which are hardly ever keys.  The
 * same goes for a rule's replaced snapshot, whose evaluation costs as much.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/keys.h"
#include "catalog/layouts.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "vault/key_merge.h"

typedef struct Review
{
	pg_uuid_t key;
	bool is_carried;
	Datum earliest[TARGET_KEYS];
} Review;

/* A doubt matters only if the stored row dates from the withdrawn version. */
static HTAB *
open_reviews(const Target *target, List *doubts)
{
	HASHCTL options = {
		.keysize = sizeof(pg_uuid_t), .entrysize = sizeof(Review), .hcxt = CurrentMemoryContext};
	HTAB *reviews =
		hash_create("datavault reviews", 16, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	Store *store = store_open(target->relation, target->layout);
	ListCell *cell;

	foreach(cell, doubts)
	{
		KeyDoubt *doubt = lfirst(cell);

		store_seek(store, UUIDPGetDatum(&doubt->key), ForwardScanDirection);
		if (store_next(store) &&
			DatumGetTimestampTz(store_value(store, TARGET_LOAD_TS)) == doubt->time)
			((Review *) hash_search(reviews, &doubt->key, HASH_ENTER, NULL))->is_carried = false;
	}
	store_close(store);
	return reviews;
}

static void
consider_version(HTAB *reviews, const Source *source, const Mapping *mapping, const Version *row,
				 MemoryContext lasting)
{
	Datum values[TARGET_KEYS] = {0, TimestampTzGetDatum(row->at.time),
								 PointerGetDatum(row->record_source), Int64GetDatum(row->load_id)};
	KeyPart parts[MAX_KEY_PARTS];
	pg_uuid_t key;
	Review *review;
	Size size = VARSIZE_ANY(row->record_source);

	mapping_parts(source, mapping, row->values, row->nulls, parts);
	key_hash(parts, mapping->target->nparts, &key);
	review = hash_search(reviews, &key, HASH_FIND, NULL);
	if (review == NULL || (review->is_carried && !key_row_precedes(values, review->earliest)))
		return;

	review->is_carried = true;
	values[TARGET_RECORD_SOURCE] =
		PointerGetDatum(memcpy(MemoryContextAlloc(lasting, size), row->record_source, size));
	memcpy(review->earliest, values, sizeof(values));
}

static void
search_source(HTAB *reviews, Oid relation, const Target *target)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext per_row =
		AllocSetContextCreate(caller, "datavault review", ALLOCSET_DEFAULT_SIZES);
	const Source *source;
	Timeline *psa;
	ListCell *cell;

	/* A load under way may have found one of these keys there, and count on it. */
	wait_for_turn(relation);
	source = source_read(relation);
	psa = timeline_open(store_open_unchecked(relation, source->layout, RowShareLock));

	store_scan(psa->store);
	while (store_next(psa->store))
	{
		const Version *row;

		MemoryContextSwitchTo(per_row);
		row = timeline_copy_version(psa);
		foreach(cell, source->mappings)
			if (!row->deleted && ((Mapping *) lfirst(cell))->target->relation == target->relation)
				consider_version(reviews, source, lfirst(cell), row, caller);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	store_close(psa->store);
}

static void
settle_reviews(HTAB *reviews, const Target *target, Trace *trace)
{
	Store *store = store_open(target->relation, target->layout);
	Datum *values = palloc(target->layout->nfields * sizeof(Datum));
	bool *nulls = palloc(target->layout->nfields * sizeof(bool));
	HASH_SEQ_STATUS scan;
	Review *review;

	hash_seq_init(&scan, reviews);
	while ((review = hash_seq_search(&scan)) != NULL)
	{
		store_seek(store, UUIDPGetDatum(&review->key), ForwardScanDirection);
		if (!store_next(store))
			continue;
		trace_key(trace, store, &review->key,
				  DatumGetTimestampTz(store_value(store, TARGET_LOAD_TS)));
		if (!review->is_carried)
		{
			store_delete(store, &store->slot->tts_tid);
			continue;
		}
		store_copy_row(store, values, nulls);
		for (int i = TARGET_LOAD_TS; i < TARGET_KEYS; i++)
			values[i] = review->earliest[i];
		if (!store_replace(store, values, nulls))
			ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
							errmsg("a row of %s was changed concurrently",
								   qualified_name(target->relation))));
	}
	store_close(store);
}

void
key_review(const Target *target, List *doubts, Trace *trace)
{
	HTAB *reviews = open_reviews(target, doubts);
	ListCell *cell;

	if (hash_get_num_entries(reviews) == 0)
		return;
	foreach(
		cell,
		catalog_read(
			"SELECT DISTINCT source::oid FROM dv.catalog_mapping JOIN dv.catalog_source USING (source)"
			" WHERE target = $1 AND is_rule = $2 ORDER BY 1",
			arg_relation(target->relation), arg_bool(target->is_derived)))
		search_source(reviews, row_oid((QueryRow *) lfirst(cell), 0), target);
	settle_reviews(reviews, target, trace);
}
