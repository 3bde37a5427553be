/*
 * load.h
 *		The state that all steps of a load share.
 */
#ifndef DV_LOAD_H
#define DV_LOAD_H

#include "catalog/model.h"
#include "flow/trace.h"
#include "store/spool.h"
#include "store/store.h"

/* In the order of dv.load_log. */
typedef enum RowCount
{
	ROWS_READ,
	ROWS_NEW,
	ROWS_CHANGED,
	ROWS_DELETED,
	ROWS_UNCHANGED,
	ROWS_DUPLICATE,
	ROWS_SKIPPED,
	ROWS_REJECTED,
	NUM_ROW_COUNTS
} RowCount;

/* A backfill is a load too, which reads nothing and is not logged. */
typedef struct Load
{
	const Source *source;
	int64 id; /* 0 in a backfill */
	MemoryContext context;
	SpoolPool *pool;
	Trace *trace;
	int64 expected_keys; /* roughly how many the merges will see */

	TimestampTz clock; /* when its turn came */
	TimestampTz time; /* of the rows that have none of their own */
	bool by_clock; /* do the rows get their time from the clock? */
	bool force;

	TimestampTz first_time;
	TimestampTz last_time;
	int64 counts[NUM_ROW_COUNTS];

	Store *journal;
	int first_bad_sqlstate;
	char *first_bad_reason;
	TimestampTz first_bad_time;
} Load;

/* Fills new hubs, links and satellites of a source from its staging history. */
extern void backfill(const Source *source, List *mappings, List *satellites);

#endif
