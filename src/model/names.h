/*
 * names.h
 *		Checking and resolving the names and arguments that users give.
 */
#ifndef DV_NAMES_H
#define DV_NAMES_H

#include "fmgr.h"

#include "catalog/model.h"

/* The name of a relation that is to be made. */
typedef struct NewName
{
	const char *schema;
	const char *name;
} NewName;

/* The longest that datavault appends to the name of a table with a history. */
#define LONGEST_SUFFIX "_history"

extern Datum required_arg(FunctionCallInfo fcinfo, int index, const char *name);
extern char *required_text_arg(FunctionCallInfo fcinfo, int index, const char *name);

/* NULL gives NULL, or an empty list. */
extern char *text_arg(FunctionCallInfo fcinfo, int index);
extern List *list_arg(FunctionCallInfo fcinfo, int index);

/* Refuses a name that is taken, or would be too long with this suffix. */
extern NewName new_name(const char *given, const char *suffix);
extern NewName name_of(Oid relation);
extern char *name_sql(NewName name, const char *suffix);
extern void check_name_length(const char *name, const char *suffix);

/* Like name_sql(), but refuses a name that is taken. */
extern char *unused_name_sql(NewName name, const char *suffix);

/* A table's name without a leading hub_, link_ or dim_. */
extern const char *name_stem(const char *name);

/* Equal, but for case and surrounding blanks? */
extern bool names_alike(const char *a, const char *b);
extern bool names_contain(const List *names, const char *name);

/* The place of the exact name in a list, else of the only one alike, else -1. */
extern int names_search(const List *names, const char *name);

/* The same among a source's columns, controls too. */
extern int find_column(const Source *source, const char *name);
extern int require_column(const Source *source, const char *name);
extern int require_data_column(const Source *source, const char *name);

/* Data columns as keys refer to them: each as it first was. */
extern List *key_columns(const Source *source, const List *names);
extern void check_key_length(int nparts);

#endif
