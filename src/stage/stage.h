/*
 * stage.h
 *		The two ways into a load: a staging relation, and events.
 */
#ifndef DV_STAGE_H
#define DV_STAGE_H

#include "psa/intake.h"

/* Where a staging relation has a source's column. */
typedef struct StageColumn
{
	const char *name; /* NULL if it does not */
	Oid type; /* the base type */
} StageColumn;

struct Stage
{
	const char *name; /* as SQL */
	StageColumn *columns; /* like Source.columns */
	List *unknown; /* of StageColumn: its others, less the excluded */
	List *absent_excluded;

	/* If it is a rule's function: what it reads, and its argument.  DT_NOBEGIN gives no rows. */
	Snapshot snapshot;
	TimestampTz as_of;
};

/* staging.c */

/* Locks a source's staging relation and finds its columns; NULL if it is missing and may be. */
extern Stage *stage_find(const Source *source, bool missing_ok);

/* A relation's columns, as a list of StageColumn. */
extern List *stage_columns(Oid relation);

/* drift.c */

/* Adapts the source to its staging relation, which may replace *source. */
extern Stage *stage_reconcile(const Source **source, bool missing_ok);

/* scan.c */
extern void stage_scan(Intake *intake, const Stage *stage);

/* events.c */
extern void stage_events(Intake *intake, Jsonb *events);

#endif
