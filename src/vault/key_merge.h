/*
 * key_merge.h
 *		The key merge, which writes hubs and links.
 */
#ifndef DV_KEY_MERGE_H
#define DV_KEY_MERGE_H

#include "load/load.h"
#include "psa/history.h"

typedef struct KeyFeed
{
	Load *load;
	const Target *target;
	List *mappings;

	Spool *rows;
	Datum *values; /* a row of the target */
	bool *nulls;
	struct RecentKey *recent;
	List *doubts; /* of KeyDoubt */
} KeyFeed;

/* A key that a version carried until late data gave it other values. */
typedef struct KeyDoubt
{
	pg_uuid_t key;
	TimestampTz time;
} KeyDoubt;

extern KeyFeed *key_feed_create(Load *load, const Target *target);
extern void key_feed_add(KeyFeed *feed, const History *history);
extern void key_merge(KeyFeed *feed);

/* Is the first of two target rows the earlier, or of one time and the lesser record source? */
extern bool key_row_precedes(const Datum *a, const Datum *b);

/* key_review.c: dates each doubted key by all that still carries it, or removes it. */
extern void key_review(const Target *target, List *doubts, Trace *trace);

#endif
