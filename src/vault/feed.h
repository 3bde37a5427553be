/*
 * feed.h
 *		Passing the news of the staging history on to hubs, links and satellites.
 */
#ifndef DV_FEED_H
#define DV_FEED_H

#include "load/load.h"
#include "psa/history.h"

typedef struct Feed Feed;

/* The mappings must be in the order of Source.mappings. */
extern Feed *feed_begin(Load *load, List *mappings, List *satellites);

/* A HistoryCallback. */
extern void feed_history(const History *history, void *feed);

/* Runs the merges, once the PSA is written. */
extern void feed_finish(Feed *feed);

#endif
