/*
 * inputs.c
 *		Checking the tables and columns that a user names for a mart.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "mart/inputs.h"

void
require_readable(Oid relation, Oid role)
{
	if (pg_class_aclcheck(relation, role, ACL_SELECT) != ACLCHECK_OK)
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied for %s", qualified_name(relation)),
				 errhint("Role \"%s\" needs SELECT on it.", GetUserNameFromId(role, false))));
}

void
hold_input(Oid relation)
{
	LockRelationOid(relation, AccessShareLock);

	/* Fails if it was dropped meanwhile. */
	(void) relation_owner(relation);
}

Target *
input_target(Oid relation)
{
	Target *target;

	hold_input(relation);
	if ((target = target_read(relation)) == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a hub or link", qualified_name(relation)),
						errhint("Name a table that dv.create_hub() or dv.create_link() made.")));
	return target;
}

List *
relation_column_names(Oid relation)
{
	return row_list(
		linitial(catalog_read("SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute"
							  " WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped",
							  arg_relation(relation))),
		0);
}

/* A reference table's payload begins with its key. */
static void
split_off_key(InputTable *table, List *key, const List *current_names)
{
	table->key = current_names != NIL ? list_copy(current_names)
									  : list_copy_head(table->payload, list_length(key));
	for (int i = list_length(table->payload) - 1; i >= 0; i--)
		if (names_contain(table->key, list_nth(table->payload, i)))
			table->payload = list_delete_nth_cell(table->payload, i);
}

InputTable *
input_table(Oid relation)
{
	InputTable *table = palloc0(sizeof(InputTable));
	List *rows;
	QueryRow *row;
	ListCell *cell;

	hold_input(relation);
	rows = catalog_read("SELECT kind, parent, driving_roles, columns, source"
						"  FROM dv.catalog_satellite WHERE satellite = $1",
						arg_relation(relation));
	if (rows == NIL)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("%s is not a satellite or reference table", qualified_name(relation)),
				 errhint("Name the table itself, not one of its views.")));
	row = linitial(rows);
	table->relation = relation;
	table->kind = name_index(satellite_kind_names, row_text(row, 0));
	table->parent = row_oid(row, 1);
	table->driving_roles = row_list(row, 2);
	for_each_from(cell, relation_column_names(relation), 1)
		if (table->kind != SATELLITE_EFFECTIVITY && !is_generated_column(lfirst(cell)))
			table->payload = lappend(table->payload, lfirst(cell));

	if (table->kind == SATELLITE_REFERENCE)
	{
		const Source *source = row->nulls[4] ? NULL : source_read_alone(row_oid(row, 4));
		List *names = NIL;

		foreach(cell, source != NULL ? row_list(row, 3) : NIL)
			names = lappend(
				names, list_nth(source->column_names, newest_column(source, lfirst_int(cell))));
		split_off_key(table, row_list(row, 3), names);
	}
	return table;
}

List *
input_tables(const List *relations)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, list_concat_unique_oid(NIL, relations))
		tables = lappend(tables, input_table(lfirst_oid(cell)));
	return tables;
}

void
check_satellite(const InputTable *table, Oid parent, int kinds)
{
	if ((KIND(table->kind) & kinds) == 0)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("cannot use %s here: its kind is \"%s\"", qualified_name(table->relation),
						satellite_kind_names[table->kind]),
				 table->kind == SATELLITE_REFERENCE
					 ? errhint("Add a reference table by itself, with dv.add_attributes().")
					 : errhint("Name a standard satellite; a rule can compute one from this.")));
	if (table->parent != parent)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("%s is not a satellite of %s", qualified_name(table->relation),
							   qualified_name(parent)),
						errhint("Reach %s across links, with the argument \"via\".",
								qualified_name(table->parent))));
}

const char *
given_name(const List *names, int count, int i, const char *otherwise)
{
	if (names == NIL)
		return otherwise;
	if (list_length(names) != count)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the numbers of columns and names differ"),
						errhint("Give one name for each column.")));
	return list_nth(names, i);
}
