/*
 * trace.h
 *		The trace: which keys of which table each change to a source touched, and from when.
 *
 * A change is a load, a backfill or the evaluation of a rule.  It is numbered
 * during the source's turn, so the changes of one source commit in order.
 */
#ifndef DV_TRACE_H
#define DV_TRACE_H

#include "utils/jsonb.h"

#include "catalog/model.h"
#include "store/position.h"
#include "store/store.h"

/* trace.c */
typedef struct Trace Trace;

/* With a change id of 0, it takes one when there is something to note. */
extern Trace *trace_begin(const Source *source, int64 change_id);

/* Notes that a row of this key and time was written to a table, or removed. */
extern void trace_key(Trace *trace, const Store *table, const pg_uuid_t *key, TimestampTz time);

/* Notes that the source has accepted a delivery, or a row of one. */
extern void trace_delivery(Trace *trace, Position at);
extern void trace_end(Trace *trace);

/* Records for good that a source feeds a relation, whose cursors must cover it from now on. */
extern void trace_enlist(Oid source, Oid relation);

/* The end of a source's trace. */
typedef struct TraceHead
{
	int64 change_id; /* 0 if it is empty */
	Position mark; /* the greatest time and the greatest sequence; else NO_MARK */
} TraceHead;

#define NO_MARK ((Position){DT_NOBEGIN, PG_INT64_MIN})

/* Looks only at the changes after an id. */
extern TraceHead trace_head(Store *trace, int64 after);

/* changes.c; these read under the active snapshot, and check no rights. */

/* Is it a PSA table, hub, link, stored satellite or reference table? */
extern bool is_traced(Oid relation);
extern void require_traced(Oid relation);

/* The sources that feed a relation, or once did and still exist. */
extern List *feeding_sources(Oid relation);

/* The latest delivery of those sources, or DT_NOBEGIN. */
extern TimestampTz latest_delivery(Oid relation);

extern Jsonb *change_cursor(Oid relation);

/*
 * Calls back for each change between two cursors, in no order and perhaps more
 * than once a key.  Stops and returns false if everything may have changed.
 */
typedef void (*ChangeCallback)(const pg_uuid_t *key, TimestampTz from, void *argument);
extern bool changes_visit(Oid relation, Jsonb *since, Jsonb *until, ChangeCallback callback,
						  void *argument);

#endif
