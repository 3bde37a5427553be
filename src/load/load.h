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

/* What a snapshot does to the one that is loaded for its time. */
typedef enum LoadMode
{
	LOAD_ADDS, /* it must repeat it */
	LOAD_REPLACES,
	LOAD_WITHDRAWS /* it replaces it, and is itself not recorded */
} LoadMode;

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
	LoadMode mode;

	TimestampTz first_time;
	TimestampTz last_time;
	int64 counts[NUM_ROW_COUNTS];

	Store *journal;
	int first_bad_sqlstate;
	char *first_bad_reason;
	TimestampTz first_bad_time;
} Load;

typedef struct LoadOptions
{
	NullableDatum time;
	bool is_clock_time; /* the caller has read it from the clock */
	bool force;
	text *note;
} LoadOptions;

typedef struct Stage Stage;

/* What dv.load() does. */
extern void load_source(Oid relation, LoadOptions options);

/* Loads a result of a rule's function.  The caller has the rule's turn. */
extern void load_result(const Source *source, Stage *stage, TimestampTz time, LoadMode mode);

/* For the calls that take only raw sources. */
extern void refuse_rule(const Source *source);

/* Fills new hubs, links and satellites of a source from its staging history. */
extern void backfill(const Source *source, List *mappings, List *satellites);

#endif
