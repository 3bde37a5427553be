/*
 * tables.h
 *		Creating the generated tables, and the views and functions that read them.
 */
#ifndef DV_TABLES_H
#define DV_TABLES_H

#include "model/names.h"

/* tables.c */

/* Makes a table with its indexes and its ghost row, as the current user. */
extern Oid table_create(NewName name, const char *suffix, const Layout *layout);

/* Makes a table that serves another, and records it. */
extern Oid part_create(Oid owner, const char *role, const char *suffix, const Layout *layout);
extern void part_record(Oid owner, const char *role, Oid part);

extern Oid relation_named(NewName name, const char *suffix);

/* Runs DDL as the owner of a relation, of whose role the user must be a member. */
extern void run_as_owner(Oid relation, const char *sql);

/* readers.c */

/* The generated columns of a _history view, dv_load_seq aside. */
#define HISTORY_VIEW_COLUMNS 8

/* A table with a history.  One that is immutable has a second, of unapplied changes. */
typedef struct HistoryTable
{
	Oid relation;
	const Layout *layout;
	Oid unapplied;
} HistoryTable;

/* Makes its views and its function, or brings them up to date with added columns. */
extern void readers_define(const HistoryTable *table);
extern void view_replace(Oid view, const char *query);
extern void readers_rename_column(const HistoryTable *table, const char *old, const char *new);

/* Returns the statements that give them back their grants, options and comments. */
extern List *readers_drop(const HistoryTable *table);
extern void readers_restore(const HistoryTable *table, List *statements);

/* record_tracking.c */

/* The query of a record-tracking satellite; or one of its shape that reads no table. */
extern char *record_tracking_query(const Source *source, const Mapping *parent, bool detached);

#define ZERO_HASH_SQL "'00000000-0000-0000-0000-000000000000'::uuid"
#define END_OF_TIME_SQL "'9999-12-31 00:00+00'::timestamptz"

#endif
