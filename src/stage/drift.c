/*
 * drift.c
 *		What a load does when the columns of its staging relation have changed.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/query.h"
#include "model/columns.h"
#include "model/names.h"
#include "stage/stage.h"

static void
pg_attribute_noreturn()
	report_vanished(const Source *source, const Stage *stage, const char *name, bool can_retire)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_UNDEFINED_COLUMN),
		 errmsg("column \"%s\" of source %s is missing from %s", name,
				qualified_name(source->relation), stage->name),
		 can_retire
			 ? errhint(
				   "Call dv.rename_column() if it has a new name, or dv.retire_column() if it is gone.")
			 : errhint("Call dv.rename_column() if it has a new name.")));
}

static void
check_presence(const Source *source, const Stage *stage)
{
	ListCell *cell;

	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
	{
		const SourceColumn *column = &source->columns[i];

		if (column->name != NULL && column->successor == NO_COLUMN && !column->retired &&
			stage->columns[i].name == NULL)
			report_vanished(source, stage, column->name, i < source->ncolumns && !column->is_key);
	}

	/* A new column might be an excluded one under another name. */
	foreach(cell, stage->absent_excluded)
		if (stage->unknown != NIL && !names_contain(source->exclude_retired, lfirst(cell)))
			report_vanished(source, stage, lfirst(cell), true);
}

static void
check_control(const Source *source, Control control, Oid type)
{
	const SourceColumn *column = source_control(source, control);

	if (control == CONTROL_OPERATION || control_takes_type(control, type) ||
		(column->rule != NULL && is_string_type(type)))
		return;
	ereport(ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("column \"%s\" of source %s cannot be of type %s", column->name,
					qualified_name(source->relation), format_type_be(type)),
			 errhint("Give it its former type again, or, if it is text, call dv.type_column().")));
}

/* Must the stored column become this type?  An error if neither holds the other. */
static bool
needs_new_type(const Source *source, int ordinal, Oid type)
{
	const SourceColumn *column = &source->columns[ordinal];

	if (type == column->type || (column->rule != NULL && is_string_type(type)))
		return false;
	if (column->type != TEXTOID && column->type != TEXTARRAYOID &&
		type_widens_to(column->type, type))
		return true;
	if (type_widens_to(type, column->type))
		return false;

	/* It was retyped before the staging relation changed. */
	if (column->predecessor != NO_COLUMN && column_is_unused(source, ordinal))
		return true;
	ereport(ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("column \"%s\" of source %s has changed from type %s to %s", column->name,
					qualified_name(source->relation), format_type_be(column->type),
					format_type_be(type)),
			 errdetail("Converting between these types could lose data."),
			 errhint("Call dv.retype_column() to keep the old values beside a new column.")));
}

Stage *
stage_reconcile(const Source **source, bool missing_ok)
{
	const Source *before = *source;
	Stage *stage = stage_find(before, missing_ok);
	ListCell *cell;

	if (stage == NULL)
		return NULL;
	check_presence(before, stage);

	for (int i = 0; i < before->ncolumns + NUM_CONTROLS; i++)
	{
		const StageColumn *found = &stage->columns[i];

		if (found->name == NULL)
			continue;
		if (i >= before->ncolumns)
			check_control(before, i - before->ncolumns, found->type);
		else if (needs_new_type(before, i, found->type))
		{
			*source = column_change_type(*source, i, found->type);
			ereport(NOTICE, (errmsg("changed column \"%s\" of source %s to type %s",
									before->columns[i].name, qualified_name(before->relation),
									format_type_be(found->type))));
		}
		if (before->columns[i].retired)
			*source = column_set_retired(*source, i, false);
	}

	foreach(cell, stage->unknown)
	{
		const StageColumn *added = lfirst(cell);

		*source = column_add(*source, added->name, added->type, NO_COLUMN);
		ereport(NOTICE, (errmsg("added column \"%s\" to source %s", added->name,
								qualified_name(before->relation))));
	}
	return *source == before ? stage : stage_find(*source, false);
}
