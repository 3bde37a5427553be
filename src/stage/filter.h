/*
 * filter.h
 *		The change filter, which drops a snapshot's unchanged rows during the scan.
 */
#ifndef DV_FILTER_H
#define DV_FILTER_H

#include "store/spool.h"
#include "store/store.h"

typedef struct Filter Filter;

/* Holds the PSA's state at this time; NULL if there is no room for one. */
extern Filter *filter_build(Store *psa, TimestampTz time, int64 expected_keys);
extern void filter_free(Filter *filter);

/* How a parallel worker finds it.  No filter has the handle 0. */
extern int64 filter_handle(const Filter *filter);
extern Filter *filter_find(int64 handle);

/* Starts to fetch what filter_absorb() will look at. */
extern void filter_prefetch(const Filter *filter, const pg_uuid_t *key);

/* Is this the key's state?  If so, the row is counted, and need not go on. */
extern bool filter_absorb(Filter *filter, const pg_uuid_t *key, const pg_uuid_t *hashdiff);

/* How many rows of this key it has absorbed. */
extern int64 filter_absorbed(Filter *filter, const pg_uuid_t *key);

/* Where memory is short, it holds only some keys.  With NULL, these ask about no filter. */
extern bool filter_covers(const Filter *filter, const pg_uuid_t *key);
extern bool filter_covers_all(const Filter *filter);

/* After the scan: calls back for each live key that it did not meet, and counts the others. */
extern void filter_survey(Filter *filter, void (*unmet)(const pg_uuid_t *, void *), void *argument,
						  int64 *keys_met, int64 *rows_met);

#endif
