/*
 * dimension.c
 *		dv.create_dimension() and dv.add_attributes().
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "mart/inputs.h"

PG_FUNCTION_INFO_V1(dv_create_dimension);
PG_FUNCTION_INFO_V1(dv_add_attributes);

/* What one call takes from the tables of one node. */
typedef struct Choice
{
	Mart *mart;
	MartNode *node;
	List *tables;
	const char *prefix;
	List *first_of;
} Choice;

static bool
is_shown(const Choice *choice, Oid relation, const char *source)
{
	ListCell *cell;

	foreach(cell, choice->mart->columns)
	{
		const MartColumn *column = lfirst(cell);

		/* A later source of the same table is a retyped column, which may be added as itself. */
		for (int i = 0; column->node == choice->node->id && i < list_length(column->sources); i++)
		{
			if (list_nth_oid(column->relations, i) != relation)
				continue;
			if (strcmp(list_nth(column->sources, i), source) == 0)
				return true;
			break;
		}
	}
	return false;
}

static void
add_business_keys(const Choice *choice)
{
	Oid hub = choice->node->relation;
	ListCell *cell;

	foreach(cell, target_read(hub)->keys)
		if (!is_shown(choice, hub, lfirst(cell)))
			column_add_source(
				mart_add_column(choice->mart,
								psprintf("%s%s", choice->prefix, (char *) lfirst(cell)),
								PURPOSE_ATTRIBUTE),
				choice->node->id, hub, lfirst(cell));
}

static List *
tables_having(const Choice *choice, const char *name)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, choice->tables)
	{
		Oid table = ((InputTable *) lfirst(cell))->relation;

		if (get_attnum(table, name) > 0)
			tables = lappend_oid(tables, table);
	}
	return tables;
}

static void
add_attribute(const Choice *choice, const char *name, const List *tables, const char *source)
{
	MartColumn *column = mart_add_column(choice->mart, name, PURPOSE_ATTRIBUTE);
	const ListCell *cell;

	foreach(cell, tables)
		column_add_source(column, choice->node->id, lfirst_oid(cell), source);
	foreach(cell, tables)
	{
		Oid own = attribute_type(lfirst_oid(cell), source);

		if (own != column_source_type(column) && !type_widens_to(own, column_source_type(column)))
			ereport(
				ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("the satellites give column \"%s\" different types", source),
				 errhint("Leave it out of \"first_of\", or give it one type in a staging view.")));
	}
}

/* Under its own name; or, where that is shared or taken, as <satellite>_<column>. */
static void
add_table_column(const Choice *choice, Oid table, const char *source, const char *given)
{
	List *tables = tables_having(choice, source);
	const char *name = psprintf("%s%s", choice->prefix, given != NULL ? given : source);

	if (names_search(choice->first_of, source) >= 0)
	{
		if (table == linitial_oid(tables))
			add_attribute(choice, name, tables, source);
		return;
	}
	if (given == NULL &&
		(list_length(tables) > 1 || names_contain(mart_column_names(choice->mart), name)))
		name = psprintf("%s%s_%s", choice->prefix, get_rel_name(table), source);
	add_attribute(choice, name, list_make1_oid(table), source);
}

/* The exact name that a user's name means among the columns of the tables and the hub. */
static const char *
resolve_column(const Choice *choice, const char *name)
{
	List *known =
		OidIsValid(choice->node->relation) ? relation_column_names(choice->node->relation) : NIL;
	ListCell *table;
	ListCell *cell;
	int found;

	foreach(table, choice->tables)
		foreach(cell, relation_column_names(((InputTable *) lfirst(table))->relation))
			if (!names_contain(known, lfirst(cell)))
				known = lappend(known, lfirst(cell));
	if ((found = names_search(known, name)) < 0)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("none of the given tables has a column \"%s\"", name),
						errhint("Name a column of one of the satellites, or of their hub.")));
	return list_nth(known, found);
}

static void
add_named_columns(const Choice *choice, const List *columns, const List *names)
{
	for (int i = 0; i < list_length(columns); i++)
	{
		const char *source = resolve_column(choice, list_nth(columns, i));
		const char *given = given_name(names, list_length(columns), i, NULL);
		List *tables = tables_having(choice, source);
		ListCell *cell;

		if (tables == NIL)
			add_attribute(choice, psprintf("%s%s", choice->prefix, given != NULL ? given : source),
						  list_make1_oid(choice->node->relation), source);
		foreach(cell, tables)
			add_table_column(choice, lfirst_oid(cell), source, given);
	}
}

static void
add_payloads(const Choice *choice)
{
	ListCell *cell;
	ListCell *name;

	foreach(cell, choice->tables)
	{
		const InputTable *table = lfirst(cell);

		foreach(name, table->payload)
			if (!is_shown(choice, table->relation, lfirst(name)))
				add_table_column(choice, table->relation, lfirst(name), NULL);
	}
}

static void
attach_satellites(const Choice *choice)
{
	ListCell *cell;

	foreach(cell, choice->tables)
	{
		const InputTable *table = lfirst(cell);

		if (choice->node->reach != REACH_REFERENCE)
			check_satellite(table, choice->node->relation, KIND(SATELLITE_STANDARD));
		choice->node->satellites =
			list_append_unique_oid(choice->node->satellites, table->relation);
	}
	foreach(cell, choice->first_of)
		(void) resolve_column(choice, lfirst(cell));
}

/* Where the dimension's own satellites hang: on the hub, or on its master. */
static MartNode *
home_node(const Mart *dimension)
{
	return mart_node(dimension, list_length(dimension->nodes) > 1 &&
									mart_node(dimension, 1)->reach == REACH_MASTER);
}

static void
resolve_masters(Mart *dimension, const Target *hub, Oid same_as)
{
	List *hops =
		path_resolve(list_make1_oid(hub->relation), list_make1_oid(same_as), hub->relation, NIL);
	MartNode *master = path_follow(dimension, mart_node(dimension, 0), NULL, hops);

	master->reach = REACH_MASTER;
	column_add_source(
		mart_add_column(dimension, psprintf("master_%s", hub->hash_column), PURPOSE_ATTRIBUTE),
		master->id, hub->relation, hub->hash_column);
	add_business_keys(&(Choice){dimension, master, NIL, "master_"});
}

Datum
dv_create_dimension(PG_FUNCTION_ARGS)
{
	const Target *hub = input_target(DatumGetObjectId(required_arg(fcinfo, 1, "hub")));
	Mart *dimension =
		mart_begin(required_text_arg(fcinfo, 0, "name"), MART_DIMENSION, hub->relation,
				   DatumGetBool(required_arg(fcinfo, 4, "materialized")));
	Choice choice = {dimension, mart_node(dimension, 0),
					 input_tables(array_to_list(required_arg(fcinfo, 2, "satellites"))), "",
					 list_arg(fcinfo, 7)};

	if (hub->hubs != NIL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a hub", qualified_name(hub->relation)),
						errhint("For a link, call dv.create_fact().")));
	dimension->history = DatumGetBool(required_arg(fcinfo, 3, "history"));
	dimension->complete = DatumGetBool(required_arg(fcinfo, 5, "complete"));

	mart_add_column(dimension, psprintf("%s_key", name_stem(dimension->name.name)), PURPOSE_KEY);
	column_add_source(mart_add_column(dimension, hub->hash_column, PURPOSE_GRAIN), 0, hub->relation,
					  hub->hash_column);
	add_business_keys(&choice);
	if (!PG_ARGISNULL(6))
		resolve_masters(dimension, hub, PG_GETARG_OID(6));

	choice.node = home_node(dimension);
	attach_satellites(&choice);
	if (PG_ARGISNULL(8))
		add_payloads(&choice);
	else
		add_named_columns(&choice, list_arg(fcinfo, 8), NIL);

	if (dimension->history)
	{
		mart_add_column(dimension, "dv_valid_from", PURPOSE_VALID_FROM);
		mart_add_column(dimension, "dv_valid_to", PURPOSE_VALID_TO);
		mart_add_column(dimension, "dv_is_current", PURPOSE_IS_CURRENT);
	}
	if (dimension->complete)
		mart_add_column(dimension, "dv_deleted", PURPOSE_DELETED);
	PG_RETURN_OID(mart_publish(dimension));
}

/* The node of a reference table, looked up by some of the dimension's columns. */
static MartNode *
reference_node(Mart *dimension, const InputTable *reference, const List *key)
{
	MartNode node = {.reach = REACH_REFERENCE, .via = reference->relation};
	const ListCell *cell;

	if (list_length(key) != list_length(reference->key))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the key of %s has a different number of columns",
							   qualified_name(reference->relation)),
						errhint("Name one column of the dimension for each of them.")));
	foreach(cell, key)
	{
		const MartColumn *column = require_mart_column(dimension, lfirst(cell));

		if (column->purpose != PURPOSE_ATTRIBUTE ||
			(node.key != NIL && column->node != node.parent))
			ereport(
				ERROR,
				(errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				 errmsg("column \"%s\" cannot look up %s", column->name,
						qualified_name(reference->relation)),
				 errhint("Name attributes that all describe the same hub or reference table.")));
		node.parent = column->node;
		node.key = lappend_int(node.key, column->place);
	}
	return mart_reach(dimension, node);
}

Datum
dv_add_attributes(PG_FUNCTION_ARGS)
{
	Mart *dimension = mart_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "dimension")));
	List *tables = input_tables(array_to_list(required_arg(fcinfo, 1, "satellites")));
	const InputTable *first = tables != NIL ? linitial(tables) : NULL;
	bool is_reference = list_length(tables) == 1 && first->kind == SATELLITE_REFERENCE;
	List *via = list_arg(fcinfo, 3);
	List *names = list_arg(fcinfo, 5);
	List *key = list_arg(fcinfo, 6);
	Choice choice = {dimension, NULL, tables, PG_ARGISNULL(4) ? "" : text_arg(fcinfo, 4),
					 list_arg(fcinfo, 7)};

	if (dimension->kind != MART_DIMENSION)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("%s is not a dimension of a hub", qualified_name(dimension->relation)),
				 errhint("Name a mart that dv.create_dimension() made.")));
	if (is_reference ? via != NIL : key != NIL)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("\"via\" is for satellites, and \"key\" for a reference table"),
				 errhint("Add the codes across the links first, then look them up by \"key\".")));

	if (is_reference)
		choice.node = reference_node(dimension, first, key != NIL ? key : first->key);
	else
		choice.node = path_follow(dimension, home_node(dimension), NULL,
								  path_resolve(list_make1_oid(mart_base(dimension)), via,
											   first != NULL ? first->parent : InvalidOid,
											   list_arg(fcinfo, 8)));
	attach_satellites(&choice);

	if (!PG_ARGISNULL(2))
		add_named_columns(&choice, list_arg(fcinfo, 2), names);
	else
	{
		(void) given_name(names, 0, 0, NULL);
		if (via != NIL)
			add_business_keys(&choice);
		add_payloads(&choice);
	}
	mart_publish(dimension);
	PG_RETURN_VOID();
}
