/*
 * column_calls.c
 *		The calls that settle a change of a source's columns, or give one a type.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "catalog/query.h"
#include "model/columns.h"
#include "model/names.h"
#include "stage/stage.h"

PG_FUNCTION_INFO_V1(dv_rename_column);
PG_FUNCTION_INFO_V1(dv_retire_column);
PG_FUNCTION_INFO_V1(dv_retype_column);
PG_FUNCTION_INFO_V1(dv_type_column);

static const Source *
source_arg(FunctionCallInfo fcinfo)
{
	return source_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "source")));
}

/* The excluded column that this name means, or NULL. */
static const char *
find_excluded(const Source *source, const char *name)
{
	int place = names_search(source->exclude, name);

	return place < 0 || names_contain(source->column_names, name)
			   ? NULL
			   : list_nth(source->exclude, place);
}

static void
require_still_read(const Source *source, int column)
{
	if (source->columns[column].successor != NO_COLUMN)
		ereport(ERROR, (errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
						errmsg("column \"%s\" holds the old values of a retyped column",
							   source->columns[column].name),
						errhint("Name column \"%s\".",
								source->columns[newest_column(source, column)].name)));
}

Datum
dv_rename_column(PG_FUNCTION_ARGS)
{
	const Source *source = source_arg(fcinfo);
	const char *old = required_text_arg(fcinfo, 1, "old");
	const char *new = required_text_arg(fcinfo, 2, "new");
	const char *excluded = find_excluded(source, old);

	check_name_length(new, "");
	if (names_contain(source->column_names, new) || names_contain(source->exclude, new))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("source %s already has a column \"%s\"",
							   qualified_name(source->relation), new),
						errhint("Rename that one first.")));
	if (excluded == NULL)
	{
		column_rename(source, require_column(source, old), new);
		PG_RETURN_VOID();
	}

	/* The old name stays excluded too, for a late delivery that has it. */
	catalog_write(
		"UPDATE dv.catalog_source"
		"   SET exclude = exclude || $3, exclude_retired = exclude_retired || $2 WHERE source = $1",
		arg_relation(source->relation), arg_text(excluded), arg_text(new));
	source_changed(source->relation);
	PG_RETURN_VOID();
}

Datum
dv_retire_column(PG_FUNCTION_ARGS)
{
	const Source *source = source_arg(fcinfo);
	const char *name = required_text_arg(fcinfo, 1, "name");
	const char *excluded = find_excluded(source, name);
	int column;

	if (excluded != NULL)
	{
		catalog_write(
			"UPDATE dv.catalog_source SET exclude_retired = exclude_retired || $2 WHERE source = $1",
			arg_relation(source->relation), arg_text(excluded));
		source_changed(source->relation);
		PG_RETURN_VOID();
	}

	column = require_column(source, name);
	require_still_read(source, column);
	if (column >= source->ncolumns || source->columns[column].is_key)
		ereport(ERROR, (errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
						errmsg("cannot retire column \"%s\" of source %s", name,
							   qualified_name(source->relation)),
						errdetail("Every row needs its key, load time, sequence and operation."),
						errhint("Supply it in a staging view, or create a new source.")));
	column_set_retired(source, column, true);
	PG_RETURN_VOID();
}

/* Moves a column's values aside as name_v1, and returns the model with a new last column. */
static const Source *
start_successor(const Source *source, int column, Oid type)
{
	const char *name = source->columns[column].name;
	char *aside;
	int generation = 0;

	do
	{
		char *suffix = psprintf("_v%d", ++generation);

		aside = psprintf(
			"%.*s%s",
			pg_mbcliplen(name, (int) strlen(name), (int) (NAMEDATALEN - 1 - strlen(suffix))), name,
			suffix);
	} while (find_column(source, aside) != NO_COLUMN);

	source = column_add(column_rename(source, column, aside), name, type, column);
	ereport(NOTICE, (errmsg("the old values of column \"%s\" of source %s are in column \"%s\"",
							name, qualified_name(source->relation), aside)));
	return source;
}

Datum
dv_retype_column(PG_FUNCTION_ARGS)
{
	const Source *source = source_arg(fcinfo);
	int column = require_data_column(source, required_text_arg(fcinfo, 1, "name"));
	const Stage *stage = stage_find(source, true);
	Oid type = source->columns[column].type;

	/* If the staging relation has yet to change, the next load settles the type. */
	require_still_read(source, column);
	if (stage != NULL && stage->columns[column].name != NULL)
		type = stage->columns[column].type;
	start_successor(source, column, type);
	PG_RETURN_VOID();
}

static void
check_can_have_rule(const Source *source, int column, Oid type)
{
	const Stage *stage = stage_find(source, true);
	const char *name = source->columns[column].name;

	require_still_read(source, column);
	if (stage != NULL && stage->columns[column].name != NULL &&
		!is_string_type(stage->columns[column].type))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("column \"%s\" of %s is not text", name, stage->name),
						errhint("Cast it in a staging view instead.")));
	if (column >= source->ncolumns && !control_takes_type(column - source->ncolumns, type))
		ereport(
			ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("column \"%s\" cannot be of type %s", name, format_type_be(type)),
			 errhint(
				 "A load time is a timestamptz, timestamp or date; a sequence, an integer or pg_lsn; an operation, text.")));
}

Datum
dv_type_column(PG_FUNCTION_ARGS)
{
	const Source *source = source_arg(fcinfo);
	const char *name = required_text_arg(fcinfo, 1, "name");
	TypeForm form = {DatumGetObjectId(required_arg(fcinfo, 2, "type")),
					 text_arg(fcinfo, 3),
					 text_arg(fcinfo, 4),
					 text_arg(fcinfo, 5),
					 text_arg(fcinfo, 6),
					 list_arg(fcinfo, 7)};
	int column;

	(void) type_rule_create(&form);

	/* A new column can be given its type before any load has read it as text. */
	if (find_column(source, name) == NO_COLUMN)
		stage_reconcile(&source, true);
	column = require_column(source, name);
	check_can_have_rule(source, column, form.type);

	if (column < source->ncolumns && form.type != source->columns[column].type)
	{
		/* The former rule may not suit the new type. */
		column_record_rule(source, column, &(TypeForm){InvalidOid});
		if (type_widens_to(source->columns[column].type, form.type) ||
			column_is_unused(source, column))
			source = column_change_type(source, column, form.type);
		else
		{
			source = start_successor(source, column, form.type);
			column = source->ncolumns - 1;
		}
	}
	column_record_rule(source, column, &form);
	source_changed(source->relation);
	PG_RETURN_VOID();
}
