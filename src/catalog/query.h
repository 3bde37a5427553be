/*
 * query.h
 *		Running SQL, whatever the caller's search_path.
 */
#ifndef DV_QUERY_H
#define DV_QUERY_H

#include "catalog/pg_type.h"
#include "nodes/params.h"
#include "nodes/pg_list.h"
#include "utils/snapshot.h"
#include "utils/tuplestore.h"

typedef struct QueryArg
{
	Oid type;
	Datum value;
	bool isnull;
} QueryArg;

/* A NULL pointer, an invalid OID and (in arg_ordinal) -1 become NULL. */
extern QueryArg arg_text(const char *value);
extern QueryArg arg_texts(const List *values);
extern QueryArg arg_ints(const List *values);
extern QueryArg arg_relations(const List *values);
#define arg_int(value) ((QueryArg){INT4OID, Int32GetDatum(value), false})
#define arg_ordinal(value) ((QueryArg){INT4OID, Int32GetDatum(value), (value) < 0})
#define arg_bool(value) ((QueryArg){BOOLOID, BoolGetDatum(value), false})
#define arg_time(value) ((QueryArg){TIMESTAMPTZOID, Int64GetDatum(value), false})
#define arg_oid(type, value) ((QueryArg){type, ObjectIdGetDatum(value), !OidIsValid(value)})
#define arg_relation(value) arg_oid(REGCLASSOID, value)

typedef struct QueryRow
{
	Datum *values;
	bool *nulls;
} QueryRow;

/* NULL comes back as a NULL pointer, an empty list, zero, or (in row_ordinal) -1. */
extern char *row_text(const QueryRow *row, int column);
extern List *row_list(const QueryRow *row, int column);
#define row_oid(row, column) \
	((row)->nulls[column] ? InvalidOid : DatumGetObjectId((row)->values[column]))
#define row_ordinal(row, column) ((row)->nulls[column] ? -1 : DatumGetInt32((row)->values[column]))
#define row_bool(row, column) DatumGetBool((row)->values[column])

/* An array of text, integers or relations as the matching kind of list. */
extern List *array_to_list(Datum value);

extern ParamListInfo query_params(const QueryArg *args, int nargs);

/* Runs a statement as a role, and returns its rows. */
extern List *query_run(Oid role, const char *sql, const QueryArg *args, int nargs);

/* The same, seeing of other transactions only what a snapshot does. */
extern List *query_run_at(Snapshot snapshot, Oid role, const char *sql, const QueryArg *args,
						  int nargs);

/* Runs a query under the active snapshot, for more rows than memory may hold. */
extern void query_store(Tuplestorestate *rows, Oid role, const char *sql, const QueryArg *args,
						int nargs);

#define QUERY_ARGS(...) \
	(QueryArg[]){__VA_ARGS__}, sizeof((QueryArg[]){__VA_ARGS__}) / sizeof(QueryArg)

/* Fixed statements on the catalog.  Check the user's rights before a write. */
#define catalog_read(sql, ...) query_run(InvalidOid, sql, QUERY_ARGS(__VA_ARGS__))
#define catalog_write(sql, ...) query_run(catalog_owner(), sql, QUERY_ARGS(__VA_ARGS__))

/* Changes a setting until the current GUC nest level ends. */
extern void override_setting(const char *name, const char *value);

/* Fixes, likewise, the settings by which values turn into text and back. */
extern void override_text_forms(const char *time_zone);

/* Acts as a role, if one is given, at a new GUC nest level.  An error ends both too. */
typedef struct Caller
{
	Oid user;
	int security;
	int settings;
} Caller;

extern Caller role_enter(Oid role);
extern void role_leave(Caller caller);

extern Oid catalog_relation(const char *name);
extern Oid catalog_owner(void);

/*
 * Fills each {name} in a template from pairs of name and SQL, ended by NULL.
 * What is filled in is not looked at again.
 */
extern char *sql_fill(const char *template, ...);

/* Appends an item to a list that is separated like this. */
extern char *sql_join(const char *list, const char *separator, const char *item);

extern char *qualified_name(Oid relation);

/* The name of a type, with no limit on length or precision. */
extern char *type_sql(Oid type);

#endif
