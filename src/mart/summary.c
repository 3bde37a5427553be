/*
 * summary.c
 *		Aggregates and wide views: the marts that read a fact and its dimensions.
 *
 * Node 0 is the fact, and each other node a dimension in one role.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/typcache.h"

#include "mart/inputs.h"

PG_FUNCTION_INFO_V1(dv_create_aggregate);
PG_FUNCTION_INFO_V1(dv_create_wide_view);
PG_FUNCTION_INFO_V1(dv_extend_wide_view);

/* A column of the fact, or an attribute of the dimension that one of its keys refers to. */
typedef struct StarColumn
{
	const char *name;
	const MartColumn *column;
	const MartColumn *key;
} StarColumn;

/* The name of a fact's dimension key, less its suffix. */
static char *
column_role(const MartColumn *key)
{
	return pnstrdup(key->name, strlen(key->name) - strlen("_key"));
}

static List *
add_star_column(List *columns, List **names, StarColumn column)
{
	StarColumn *copy = palloc(sizeof(StarColumn));

	*copy = column;
	*names = lappend(*names, pstrdup(column.name));
	return lappend(columns, copy);
}

/* An attribute is called <role>_<column>, unless its name says the role already and is free. */
static List *
star_columns(const Mart *fact, List **names)
{
	List *columns = NIL;
	ListCell *cell;
	ListCell *attribute;

	*names = NIL;
	foreach(cell, fact->columns)
		columns = add_star_column(columns, names,
								  (StarColumn){((MartColumn *) lfirst(cell))->name, lfirst(cell)});
	foreach(cell, fact->columns)
	{
		const MartColumn *key = lfirst(cell);

		foreach(attribute,
				key->purpose == PURPOSE_DIMENSION ? mart_read(key->dimension)->columns : NIL)
		{
			const MartColumn *column = lfirst(attribute);
			char *prefix = psprintf("%s_", column_role(key));
			const char *name = column->name;

			if (column->purpose != PURPOSE_ATTRIBUTE && column->purpose != PURPOSE_DELETED)
				continue;
			if (strncmp(psprintf("%s_", name), prefix, strlen(prefix)) != 0 ||
				names_contain(*names, name))
				name = psprintf("%s%s", prefix, name);
			columns = add_star_column(columns, names, (StarColumn){name, column, key});
		}
	}
	return columns;
}

/* Returns the summary's column for it, which is added if it is new. */
static MartColumn *
show(Mart *summary, const StarColumn *shown, Purpose purpose)
{
	const MartNode *node = shown->key == NULL
							   ? mart_node(summary, 0)
							   : mart_reach(summary, (MartNode){.reach = REACH_COLUMN,
																.relation = shown->key->dimension,
																.from_column = shown->key->name});
	MartColumn *column;
	ListCell *cell;

	foreach(cell, summary->columns)
	{
		column = lfirst(cell);
		if (column->sources != NIL && column->node == node->id && column->purpose == purpose &&
			strcmp(linitial(column->sources), shown->column->name) == 0)
			return column;
	}
	column = mart_add_column(summary, shown->name, purpose);
	column_add_source(column, node->id, node->relation, shown->column->name);
	if (purpose == PURPOSE_DIMENSION)
		column->dimension = shown->column->dimension;
	return column;
}

static void
group_by(Mart *aggregate, const Mart *fact, const char *name)
{
	List *names;
	List *columns = star_columns(fact, &names);
	int found = names_search(names, name);
	const StarColumn *shown;
	Oid type;

	if (found < 0)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("neither %s nor its dimensions have a column \"%s\"",
							   name_sql(fact->name, ""), name),
						errhint("Write a dimension's attribute as <role>_<column>.")));
	shown = list_nth(columns, found);
	type = attribute_type(shown->key != NULL ? shown->key->dimension : fact->relation,
						  shown->column->name);
	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr))
		ereport(ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("cannot group by column \"%s\": values of type %s cannot be compared",
						shown->name, format_type_be(type)),
				 errhint("Give it a type such as jsonb or text in the staging view.")));
	show(aggregate, shown,
		 shown->column->purpose == PURPOSE_DIMENSION ? PURPOSE_DIMENSION : PURPOSE_ATTRIBUTE);
}

void
aggregate_add_measures(Mart *aggregate, const List *measures)
{
	const Mart *fact = require_mart(mart_base(aggregate), MART_FACT);
	const ListCell *cell;

	foreach(cell, measures)
	{
		const MartColumn *measure = require_mart_column(fact, lfirst(cell));
		MartColumn *column;

		if (measure->purpose != PURPOSE_MEASURE)
			ereport(ERROR, (errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
							errmsg("column \"%s\" of %s is not a measure", measure->name,
								   name_sql(fact->name, "")),
							errhint("Group by it instead.")));
		column = show(aggregate, &(StarColumn){measure->name, measure}, PURPOSE_MEASURE);
		column->unit = measure->unit;
		column->aggregation = measure->aggregation;
	}
}

Datum
dv_create_aggregate(PG_FUNCTION_ARGS)
{
	const Mart *fact = require_mart(DatumGetObjectId(required_arg(fcinfo, 1, "fact")), MART_FACT);
	Mart *aggregate =
		mart_begin(required_text_arg(fcinfo, 0, "name"), MART_AGGREGATE, fact->relation,
				   DatumGetBool(required_arg(fcinfo, 4, "materialized")));
	List *measures = list_arg(fcinfo, 3);
	ListCell *cell;

	if (aggregate->materialized && !fact->materialized)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("an aggregate of the virtual fact %s cannot be materialized",
							   name_sql(fact->name, "")),
						errdetail("Between a load and the next refresh, the two would disagree."),
						errhint("Materialize the fact too.")));
	check_joins_star(aggregate, fact);

	mart_add_column(aggregate, "dv_key", PURPOSE_KEY);

	/* A balance does not add up over time. */
	if (fact->periodic)
		group_by(aggregate, fact, "dv_snapshot_ts");
	foreach(cell, array_to_list(required_arg(fcinfo, 2, "group_by")))
		group_by(aggregate, fact, lfirst(cell));
	mart_add_column(aggregate, "dv_row_count", PURPOSE_ROW_COUNT);

	foreach(cell, PG_ARGISNULL(3) ? fact->columns : NIL)
		if (((MartColumn *) lfirst(cell))->purpose == PURPOSE_MEASURE)
			measures = lappend(measures, pstrdup(((MartColumn *) lfirst(cell))->name));
	aggregate_add_measures(aggregate, measures);
	PG_RETURN_OID(mart_publish(aggregate));
}

static Oid
publish_wide_view(Mart *view)
{
	List *names;
	ListCell *cell;

	foreach(cell, star_columns(require_mart(mart_base(view), MART_FACT), &names))
		show(view, lfirst(cell), PURPOSE_ATTRIBUTE);
	return mart_publish(view);
}

Datum
dv_create_wide_view(PG_FUNCTION_ARGS)
{
	PG_RETURN_OID(
		publish_wide_view(mart_begin(required_text_arg(fcinfo, 0, "name"), MART_WIDE_VIEW,
									 DatumGetObjectId(required_arg(fcinfo, 1, "fact")), false)));
}

Datum
dv_extend_wide_view(PG_FUNCTION_ARGS)
{
	Oid view = mart_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "view")))->relation;

	publish_wide_view(require_mart(view, MART_WIDE_VIEW));
	PG_RETURN_VOID();
}

static char *
summary_value(const Mart *summary, const MartColumn *column)
{
	char *source = psprintf("n%d.%s", column->node, quote_identifier(linitial(column->sources)));

	if (column->purpose == PURPOSE_MEASURE)
		return psprintf("%s(%s)", quote_identifier(column->aggregation), source);
	return column_value(column, list_make1(source), column_type(summary, column));
}

char *
summary_query(const Mart *summary)
{
	char *groups = "";
	char *columns = "";
	char *from = psprintf("%s n0", qualified_name(mart_base(summary)));
	ListCell *cell;

	for_each_from(cell, summary->nodes, 1)
	{
		const MartNode *node = lfirst(cell);

		from = psprintf("%s LEFT JOIN %s n%d ON n%d.%s = n0.%s", from,
						qualified_name(node->relation), node->id, node->id,
						key_column(node->relation), quote_identifier(node->from_column));
	}
	foreach(cell, summary->kind == MART_AGGREGATE ? summary->columns : NIL)
	{
		const MartColumn *column = lfirst(cell);

		if (column->sources != NIL && column->purpose != PURPOSE_MEASURE)
			groups = sql_join(groups, ", ", summary_value(summary, column));
	}
	foreach(cell, summary->columns)
	{
		const MartColumn *column = lfirst(cell);

		columns =
			select_item(columns,
						column->purpose == PURPOSE_KEY ? psprintf("dv.hash_diff(ROW(%s))", groups)
						: column->purpose == PURPOSE_ROW_COUNT ? "count(*)"
															   : summary_value(summary, column),
						column->name);
	}
	return psprintf("SELECT %s FROM %s%s%s", columns, from, groups[0] != '\0' ? " GROUP BY " : "",
					groups);
}
