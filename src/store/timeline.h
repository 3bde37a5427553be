/*
 * timeline.h
 *		The timeline merge, which writes the staging history and every satellite.
 *
 * A key has a set of rows at each position in time, and a position is stored
 * where the set differs from the one before.  The caller states a key's sets
 * from some time on, in order; the merge makes the table say just that.
 */
#ifndef DV_TIMELINE_H
#define DV_TIMELINE_H

#include "store/position.h"
#include "store/store.h"

/* The fields of a timeline's layout. */
enum
{
	TL_KEY,
	TL_LOAD_TS,
	TL_LOAD_SEQ,
	TL_RECORD_SOURCE,
	TL_LOAD_ID,
	TL_DELETED,
	TL_HASHDIFF,
	TL_GROUP, /* a wider key: the scope, or the driving key */
	TL_TAG, /* the columns that came as unchanged, or the operation */
	TL_PAYLOAD
};

typedef struct Version
{
	pg_uuid_t key;
	Position at;
	const text *record_source;
	int64 load_id;
	bool deleted;
	pg_uuid_t hashdiff; /* zero if deleted */
	pg_uuid_t group;
	const struct varlena *tag; /* or NULL */
	Datum *values; /* the payload; NULL for none at all */
	bool *nulls;
	ItemPointerData stored; /* where it was read from */
} Version;

typedef struct Timeline
{
	Store *store;
	int npayload;
	int64 ninserted; /* positions, however many rows each has */
	struct Trace *trace; /* if set, told of each version that comes or goes */

	/* The key at hand; all of it lives in the caller's memory context. */
	List *stored; /* its versions from the last position before the start on */
	int nearlier; /* how many of them lie before the start */
	int npassed; /* how many the merge has dealt with */
	List *state; /* the live versions at the last position, by hash diff */

	Datum *values;
	bool *nulls;
} Timeline;

extern Timeline *timeline_open(Store *store);

/* Begins with a key, whose versions from this time on are to be stated. */
extern void timeline_begin(Timeline *timeline, const pg_uuid_t *key, TimestampTz from);

/* The same with no probe, if the caller knows the last versions, and that they are the last. */
extern void timeline_resume(Timeline *timeline, List *versions);

/*
 * States the versions at the next position, ordered by hash diff.  Returns
 * whether the live ones differ from the state before; if not, none is stored.
 */
extern bool timeline_put(Timeline *timeline, List *versions);

/* Removes the stored versions that were not stated. */
extern void timeline_end(Timeline *timeline);

/* The store's current row. */
extern Version *timeline_copy_version(Timeline *timeline);

static inline Position
timeline_position(Store *store)
{
	return (Position){DatumGetTimestampTz(store_value(store, TL_LOAD_TS)),
					  DatumGetInt64(store_value(store, TL_LOAD_SEQ))};
}

/* Puts a list that was read backwards in order. */
extern List *list_reversed(List *list);

#endif
