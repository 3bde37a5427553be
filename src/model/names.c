/*
 * names.c
 *		Checking and resolving the names and arguments that users give.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/keys.h"
#include "catalog/query.h"
#include "model/names.h"

Datum
required_arg(FunctionCallInfo fcinfo, int index, const char *name)
{
	if (PG_ARGISNULL(index))
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				 errmsg("argument \"%s\" must not be NULL", name), errhint("Give it a value.")));
	return PG_GETARG_DATUM(index);
}

char *
required_text_arg(FunctionCallInfo fcinfo, int index, const char *name)
{
	return TextDatumGetCString(required_arg(fcinfo, index, name));
}

char *
text_arg(FunctionCallInfo fcinfo, int index)
{
	return PG_ARGISNULL(index) ? NULL : TextDatumGetCString(PG_GETARG_DATUM(index));
}

List *
list_arg(FunctionCallInfo fcinfo, int index)
{
	return PG_ARGISNULL(index) ? NIL : array_to_list(PG_GETARG_DATUM(index));
}

void
check_name_length(const char *name, const char *suffix)
{
	if (name[0] == '\0')
		ereport(ERROR, (errcode(ERRCODE_INVALID_NAME), errmsg("a name must not be empty"),
						errhint("Give it at least one character.")));
	if (strlen(name) + strlen(suffix) >= NAMEDATALEN)
		ereport(ERROR,
				(errcode(ERRCODE_NAME_TOO_LONG), errmsg("name \"%s\" is too long", shortened(name)),
				 suffix[0] == '\0' ? 0 : errdetail("It must leave room for \"%s\".", suffix),
				 errhint("Use at most %d bytes.", (int) (NAMEDATALEN - 1 - strlen(suffix)))));
}

static void
hint_at_quoting(void *argument)
{
	errhint("Write it as in SQL, in double quotes if it has blanks or signs.");
}

/* Unlike the parser, parse_ident() does not cut long names short. */
static List *
name_parts(const char *given)
{
	ErrorContextCallback callback = {error_context_stack, hint_at_quoting};
	Datum parts;

	error_context_stack = &callback;
	parts = DirectFunctionCall2(parse_ident, CStringGetTextDatum(given), BoolGetDatum(true));
	error_context_stack = callback.previous;
	return array_to_list(parts);
}

char *
unused_name_sql(NewName name, const char *suffix)
{
	char *sql = name_sql(name, suffix);

	if (OidIsValid(get_relname_relid(psprintf("%s%s", name.name, suffix),
									 get_namespace_oid(name.schema, false))))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_TABLE), errmsg("relation %s already exists", sql),
						errhint("Choose another name, or drop it first.")));
	return sql;
}

NewName
new_name(const char *given, const char *suffix)
{
	List *parts = name_parts(given);
	RangeVar *relation =
		makeRangeVar(list_length(parts) > 1 ? linitial(parts) : NULL, llast(parts), -1);
	Oid schema;
	NewName name;

	if (list_length(parts) > 2)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_NAME), errmsg("name \"%s\" has too many parts", given),
				 errhint("Write schema.table, and quote a part that has a dot.")));
	check_name_length(relation->relname, suffix);
	if (relation->schemaname != NULL && strcmp(relation->schemaname, "pg_temp") != 0 &&
		!OidIsValid(get_namespace_oid(relation->schemaname, true)))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_SCHEMA),
						errmsg("schema \"%s\" does not exist", relation->schemaname),
						errhint("Make it with CREATE SCHEMA.")));

	schema = RangeVarGetCreationNamespace(relation);
	name = (NewName){get_namespace_name(schema), relation->relname};
	if (isAnyTempNamespace(schema))
		ereport(ERROR, (errcode(ERRCODE_INVALID_TABLE_DEFINITION),
						errmsg("a table of a vault cannot be temporary"),
						errhint("Name a schema that lasts.")));
	if (pg_namespace_aclcheck(schema, GetUserId(), ACL_CREATE) != ACLCHECK_OK)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied for schema %s", quote_identifier(name.schema)),
						errhint("Making an object there takes CREATE on the schema.")));
	(void) unused_name_sql(name, "");
	return name;
}

NewName
name_of(Oid relation)
{
	return (NewName){get_namespace_name_or_temp(get_rel_namespace(relation)),
					 get_rel_name(relation)};
}

char *
name_sql(NewName name, const char *suffix)
{
	check_name_length(name.name, suffix);
	return quote_qualified_identifier(name.schema, psprintf("%s%s", name.name, suffix));
}

const char *
name_stem(const char *name)
{
	static const char *const prefixes[] = {"hub_", "link_", "dim_"};

	for (int i = 0; i < lengthof(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0 &&
			name[strlen(prefixes[i])] != '\0')
			return name + strlen(prefixes[i]);
	return name;
}

/* As a hub that ignores case would read it, and so in no locale's way. */
static KeyPart
folded_name(const char *name)
{
	KeyPart part =
		key_part_trim(key_part_exact(key_codec_create(TEXTOID), CStringGetTextDatum(name)));

	return part.data != NULL ? key_part_upper(part) : part;
}

bool
names_alike(const char *a, const char *b)
{
	KeyPart a_part = folded_name(a);
	KeyPart b_part = folded_name(b);

	return parts_equal(&a_part, &b_part, 1);
}

static int
search_exactly(const List *names, const char *name)
{
	const ListCell *cell;

	foreach(cell, names)
		if (lfirst(cell) != NULL && strcmp(lfirst(cell), name) == 0)
			return foreach_current_index(cell);
	return -1;
}

bool
names_contain(const List *names, const char *name)
{
	return search_exactly(names, name) >= 0;
}

int
names_search(const List *names, const char *name)
{
	int found = search_exactly(names, name);
	const ListCell *cell;

	if (found >= 0)
		return found;
	foreach(cell, names)
	{
		if (lfirst(cell) == NULL || !names_alike(lfirst(cell), name))
			continue;
		if (found >= 0)
			return -1;
		found = foreach_current_index(cell);
	}
	return found;
}

int
find_column(const Source *source, const char *name)
{
	return names_search(source->column_names, name);
}

int
require_column(const Source *source, const char *name)
{
	int column = find_column(source, name);

	if (column == NO_COLUMN)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_COLUMN),
				 errmsg("source %s has no column \"%s\"", qualified_name(source->relation), name),
				 errhint("Name a column of its staging relation that is not excluded.")));
	return column;
}

int
require_data_column(const Source *source, const char *name)
{
	int column = require_column(source, name);

	if (column >= source->ncolumns)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
			 errmsg("column \"%s\" of source %s is not data", name,
					qualified_name(source->relation)),
			 errhint(
				 "To keep a load time, sequence or operation as data, repeat it under another name in a staging view.")));
	return column;
}

List *
key_columns(const Source *source, const List *names)
{
	List *columns = NIL;
	const ListCell *cell;

	check_key_length(list_length(names));
	foreach(cell, names)
		columns =
			lappend_int(columns, oldest_column(source, require_data_column(source, lfirst(cell))));
	return columns;
}

void
check_key_length(int nparts)
{
	if (nparts == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a key must not be empty"),
						errhint("Name at least one column.")));
	if (nparts > MAX_KEY_PARTS)
		ereport(ERROR, (errcode(ERRCODE_TOO_MANY_COLUMNS),
						errmsg("a key cannot have more than %d parts", MAX_KEY_PARTS),
						errhint("Combine columns in a staging view.")));
}
