/*
 * runs.h
 *		The sorted runs that a spool has written to tape, and their merge.
 */
#ifndef DV_RUNS_H
#define DV_RUNS_H

#include "store/spool.h"

typedef struct Runs Runs;

static inline int
item_compare(const SpoolItem *a, const SpoolItem *b)
{
	int order = hash_compare(&a->key, &b->key);

	return order != 0 ? order : position_compare(a->at, b->at);
}

/* Up to the merge, these allocate in the current memory context. */
extern Runs *runs_create(Size buffer_budget);
extern void runs_write(Runs *runs, SpoolItem *item);
extern void runs_end_run(Runs *runs);
extern void runs_begin_merge(Runs *runs);

/* The least item, or NULL.  It lasts until the merge advances. */
extern SpoolItem *runs_first(Runs *runs);
extern void runs_advance(Runs *runs);

extern void runs_close(Runs *runs);

#endif
