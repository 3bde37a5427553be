/*
 * staging.c
 *		Finding a source's columns in its staging relation.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/query.h"
#include "model/names.h"
#include "rules/rule.h"
#include "stage/stage.h"

List *
stage_columns(Oid relation)
{
	Relation staging = relation_open(relation, AccessShareLock);
	TupleDesc desc = RelationGetDescr(staging);
	char kind = staging->rd_rel->relkind;
	List *columns = NIL;

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW &&
		kind != RELKIND_MATVIEW && kind != RELKIND_FOREIGN_TABLE)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s cannot be a staging relation", qualified_name(relation)),
						errhint("Use a table, a view or a foreign table.")));

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, i);
		StageColumn *column;

		if (attribute->attisdropped)
			continue;
		column = palloc(sizeof(StageColumn));
		column->name = pstrdup(NameStr(attribute->attname));
		column->type = getBaseType(attribute->atttypid);
		columns = lappend(columns, column);
	}
	relation_close(staging, NoLock);
	return columns;
}

/* Takes the one column of this name off the list. */
static StageColumn *
claim_column(List **columns, const char *name, bool exactly)
{
	StageColumn *found = NULL;
	ListCell *cell;

	foreach(cell, *columns)
	{
		StageColumn *column = lfirst(cell);

		if (exactly ? strcmp(column->name, name) != 0 : !names_alike(column->name, name))
			continue;
		if (found != NULL)
			return NULL;
		found = column;
		if (exactly)
			break;
	}
	if (found != NULL)
		*columns = list_delete_ptr(*columns, found);
	return found;
}

static void
match_columns(Stage *stage, const Source *source, bool exactly)
{
	ListCell *cell;

	foreach(cell, stage->absent_excluded)
		if (claim_column(&stage->unknown, lfirst(cell), exactly) != NULL)
			stage->absent_excluded = foreach_delete_current(stage->absent_excluded, cell);

	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
	{
		const SourceColumn *column = &source->columns[i];
		StageColumn *found;

		if (column->name == NULL || column->successor != NO_COLUMN ||
			stage->columns[i].name != NULL)
			continue;
		if ((found = claim_column(&stage->unknown, column->name, exactly)) != NULL)
			stage->columns[i] = *found;
	}
}

static Stage *
create_stage(const Source *source, List *columns)
{
	Stage *stage = palloc0(sizeof(Stage));

	stage->name = quote_qualified_identifier(source->staging_schema, source->staging_name);
	stage->columns = palloc0((source->ncolumns + NUM_CONTROLS) * sizeof(StageColumn));
	stage->unknown = columns;
	stage->absent_excluded = list_copy(source->exclude);
	match_columns(stage, source, true);
	match_columns(stage, source, false);
	return stage;
}

Stage *
stage_find(const Source *source, bool missing_ok)
{
	RangeVar *name =
		makeRangeVar(pstrdup(source->staging_schema), pstrdup(source->staging_name), -1);
	Oid relation;

	if (source->is_rule)
		return create_stage(source, rule_function_columns(
										rule_function((NewName){name->schemaname, name->relname})));

	relation = RangeVarGetRelid(name, AccessShareLock, true);
	if (!OidIsValid(relation) && missing_ok)
		return NULL;
	if (!OidIsValid(relation))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("staging relation %s of source %s does not exist",
							   quote_qualified_identifier(name->schemaname, name->relname),
							   qualified_name(source->relation)),
						errhint("Create it again under that name.")));
	return create_stage(source, stage_columns(relation));
}
