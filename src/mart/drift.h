/*
 * drift.h
 *		Keeping marts working when a column of a satellite or reference table changes.
 *
 * The marts may be anyone's.  Their columns keep their names, and their types
 * too, unless only a wider one can hold the values.
 */
#ifndef DV_MART_DRIFT_H
#define DV_MART_DRIFT_H

#include "nodes/pg_list.h"

/* Before a change to a column: waits for the refreshes of the marts that show it. */
extern void marts_hold(Oid table, const char *column);

/* After the column was renamed. */
extern void marts_rename_source(Oid table, const char *old, const char *new);

/* After the table gained a column that takes over from a retyped one. */
extern void marts_follow_successor(Oid table, const char *predecessor, const char *successor);

/* Before and after a change of the column's type in some tables. */
extern void marts_detach(const List *tables, const char *column);
extern void marts_attach(const List *tables, const char *column);

#endif
