/*
 * definition.c
 *		Reading, extending and storing the definition of a mart.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "mart/inputs.h"
#include "mart/mart.h"

static const char *const mart_kind_names[] = {"date dimension", "dimension", "fact",
											  "aggregate",		"wide view", NULL};
static const char *const reach_names[] = {"base", "column", "link", "master", "reference", NULL};
static const char *const purpose_names[] = {"key",		 "grain",	   "attribute", "valid from",
											"valid to",	 "is current", "deleted",	"business date",
											"dimension", "measure",	   "row count", NULL};

Mart *
mart_begin(const char *name, MartKind kind, Oid base, bool materialized)
{
	Mart *mart = palloc0(sizeof(Mart));

	require_writable_transaction();
	mart->name = new_name(name, kind == MART_FACT ? "_as_of" : "");
	mart->owner = GetUserId();
	mart->kind = kind;
	mart->materialized = materialized;
	mart_reach(mart, (MartNode){.reach = REACH_BASE, .relation = base});
	return mart;
}

static void
read_nodes(Mart *mart)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT node, parent, reach, relation, via, from_column, to_column,"
							   "       key, satellites"
							   "  FROM dv.catalog_mart_node WHERE mart = $1 ORDER BY node",
							   arg_relation(mart->relation)))
	{
		QueryRow *row = lfirst(cell);
		MartNode *node = palloc(sizeof(MartNode));

		*node = (MartNode){.id = row_ordinal(row, 0),
						   .parent = row_ordinal(row, 1),
						   .reach = name_index(reach_names, row_text(row, 2)),
						   .relation = row_oid(row, 3),
						   .via = row_oid(row, 4),
						   .from_column = row_text(row, 5),
						   .to_column = row_text(row, 6),
						   .key = row_list(row, 7),
						   .satellites = row_list(row, 8)};
		mart->nodes = lappend(mart->nodes, node);
	}
}

static void
read_columns(Mart *mart)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT place, name, purpose, node, relations, sources, dimension,"
							   "       unit, aggregation"
							   "  FROM dv.catalog_mart_column WHERE mart = $1 ORDER BY place",
							   arg_relation(mart->relation)))
	{
		QueryRow *row = lfirst(cell);
		MartColumn *column = palloc(sizeof(MartColumn));

		*column = (MartColumn){.place = row_ordinal(row, 0),
							   .name = row_text(row, 1),
							   .purpose = name_index(purpose_names, row_text(row, 2)),
							   .node = row_ordinal(row, 3),
							   .relations = row_list(row, 4),
							   .sources = row_list(row, 5),
							   .dimension = row_oid(row, 6),
							   .unit = row_text(row, 7),
							   .aggregation = row_text(row, 8)};
		mart->columns = lappend(mart->columns, column);
	}
}

Mart *
mart_read(Oid relation)
{
	List *rows = catalog_read("SELECT kind, history, complete, periodic, first_date, last_date"
							  "  FROM dv.catalog_mart WHERE mart = $1",
							  arg_relation(relation));
	QueryRow *row;
	Mart *mart;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	mart = palloc(sizeof(Mart));
	*mart = (Mart){.relation = relation,
				   .owner = relation_owner(relation),
				   .kind = name_index(mart_kind_names, row_text(row, 0)),
				   .materialized = get_rel_relkind(relation) != RELKIND_VIEW,
				   .history = row_bool(row, 1),
				   .complete = row_bool(row, 2),
				   .periodic = row_bool(row, 3),
				   .first_date = DatumGetDateADT(row->values[4]),
				   .last_date = DatumGetDateADT(row->values[5])};
	mart->name = name_of(relation);
	read_nodes(mart);
	read_columns(mart);
	return mart;
}

void
mart_write(const Mart *mart)
{
	QueryArg relation = arg_relation(mart->relation);
	bool undated = mart->kind != MART_DATES;
	ListCell *cell;

	catalog_write("WITH nodes AS (DELETE FROM dv.catalog_mart_node WHERE mart = $1),"
				  "     columns AS (DELETE FROM dv.catalog_mart_column WHERE mart = $1)"
				  "DELETE FROM dv.catalog_mart WHERE mart = $1",
				  relation);
	catalog_write("INSERT INTO dv.catalog_mart VALUES ($1, $2, $3, $4, $5, $6, $7)", relation,
				  arg_text(mart_kind_names[mart->kind]), arg_bool(mart->history),
				  arg_bool(mart->complete), arg_bool(mart->periodic),
				  (QueryArg){DATEOID, DateADTGetDatum(mart->first_date), undated},
				  (QueryArg){DATEOID, DateADTGetDatum(mart->last_date), undated});
	foreach(cell, mart->nodes)
	{
		const MartNode *node = lfirst(cell);

		catalog_write(
			"INSERT INTO dv.catalog_mart_node VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
			relation, arg_int(node->id), arg_int(node->parent), arg_text(reach_names[node->reach]),
			arg_relation(node->relation), arg_relation(node->via), arg_text(node->from_column),
			arg_text(node->to_column), arg_ints(node->key), arg_relations(node->satellites));
	}
	foreach(cell, mart->columns)
	{
		const MartColumn *column = lfirst(cell);

		catalog_write(
			"INSERT INTO dv.catalog_mart_column VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
			relation, arg_int(column->place), arg_text(column->name),
			arg_text(purpose_names[column->purpose]), arg_int(column->node),
			arg_relations(column->relations), arg_texts(column->sources),
			arg_relation(column->dimension), arg_text(column->unit), arg_text(column->aggregation));
	}
}

Mart *
require_mart(Oid relation, MartKind kind)
{
	Mart *mart;

	hold_input(relation);
	mart = mart_read(relation);
	if (mart == NULL ||
		(mart->kind != kind && !(kind == MART_DIMENSION && mart->kind == MART_DATES)))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a %s", qualified_name(relation), mart_kind_names[kind]),
						errhint("The view dv.marts lists each mart with its kind.")));
	return mart;
}

static bool
same_name(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

MartNode *
mart_reach(Mart *mart, MartNode node)
{
	MartNode *added;
	ListCell *cell;

	foreach(cell, mart->nodes)
	{
		MartNode *known = lfirst(cell);

		if (known->parent == node.parent && known->reach == node.reach && known->via == node.via &&
			same_name(known->from_column, node.from_column) &&
			same_name(known->to_column, node.to_column) && equal(known->key, node.key))
			return known;
	}
	added = palloc(sizeof(MartNode));
	*added = node;
	added->id = list_length(mart->nodes);
	mart->nodes = lappend(mart->nodes, added);
	return added;
}

List *
mart_column_names(const Mart *mart)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, mart->columns)
		names = lappend(names, unconstify(char *, ((MartColumn *) lfirst(cell))->name));
	return names;
}

MartColumn *
mart_add_column(Mart *mart, const char *name, Purpose purpose)
{
	MartColumn *column = palloc(sizeof(MartColumn));

	check_name_length(name, "");
	if (names_contain(mart_column_names(mart), name))
		ereport(ERROR,
				(errcode(ERRCODE_DUPLICATE_COLUMN),
				 errmsg("%s would have two columns named \"%s\"", name_sql(mart->name, ""), name),
				 errhint("Add the second one under a prefix, a role or a name of its own.")));
	*column = (MartColumn){list_length(mart->columns), name, purpose};
	mart->columns = lappend(mart->columns, column);
	return column;
}

void
column_add_source(MartColumn *column, int node, Oid relation, const char *source)
{
	column->node = node;
	column->relations = lappend_oid(column->relations, relation);
	column->sources = lappend(column->sources, pstrdup(source));
}

MartColumn *
require_mart_column(const Mart *mart, const char *name)
{
	int place = names_search(mart_column_names(mart), name);

	if (place < 0)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("%s has no column \"%s\"", name_sql(mart->name, ""), name),
						errhint("Name one of its columns, or add that one first.")));
	return mart_column(mart, place);
}

MartColumn *
mart_column_for(const Mart *mart, Purpose purpose)
{
	ListCell *cell;

	foreach(cell, mart->columns)
		if (((MartColumn *) lfirst(cell))->purpose == purpose)
			return lfirst(cell);
	return NULL;
}

List *
mart_inputs(const Mart *mart)
{
	List *inputs = NIL;
	ListCell *cell;

	foreach(cell, mart->nodes)
	{
		const MartNode *node = lfirst(cell);

		if (node->reach == REACH_BASE || node->reach == REACH_COLUMN)
			inputs = list_append_unique_oid(inputs, node->relation);
		inputs =
			list_concat_unique_oid(list_append_unique_oid(inputs, node->via), node->satellites);
	}
	foreach(cell, mart->columns)
	{
		const MartColumn *column = lfirst(cell);

		inputs = list_concat_unique_oid(inputs, column->relations);
		inputs = list_append_unique_oid(inputs, column->dimension);
	}
	return list_delete_oid(inputs, InvalidOid);
}
