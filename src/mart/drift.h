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

/* Before the table's column is renamed. */
extern void marts_rename_source(Oid table, const char *old, const char *new);

/* After the table gained a column that takes over from a retyped one. */
extern void marts_follow_successor(Oid table, const char *predecessor, const char *successor);

/* Around a change of the column's type in some tables.  The first returns what the second needs. */
extern List *marts_detach(const List *tables, const char *column);
extern void marts_attach(const List *marts);

#endif
