/*
 * fact_query.c
 *		The query of a fact: its view, its _as_of, its first fill and its refreshes.
 *
 * Node 3 has the alias n3, its second satellite s3_1, and the dimension of
 * column 5 is d5.  Every join is an outer one that finds at most one row.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "mart/inputs.h"
#include "model/tables.h"

static const char live_join_template[] =
	" LEFT JOIN {table} {s} ON {s}.{key_column} = {key} AND NOT {s}.dv_deleted{until}"
	"  AND NOT EXISTS (SELECT FROM {table} later"
	"                   WHERE later.{key_column} = {s}.{key_column} AND {follows}{later_until})";

/* Not by a PIT's pointers, which a late load leaves dangling until the PIT's next refresh. */
static const char snapshot_join_template[] =
	" LEFT JOIN LATERAL (SELECT {columns} FROM {table} v"
	"                     WHERE v.{key_column} = {key} AND v.dv_load_ts <= n0.dv_snapshot_ts"
	"                     ORDER BY {order} LIMIT 1) {s} ON NOT {s}.dv_deleted";

/* Like a complete dimension: the first relationship reaches back, and one that ended stays. */
static const char hop_template[] =
	" CROSS JOIN LATERAL (SELECT coalesce("
	"    (SELECT v.{to_column} {relationships} AND v.dv_load_ts <= {time} ORDER BY {latest} LIMIT 1),"
	"    (SELECT v.{to_column} {relationships} ORDER BY {earliest} LIMIT 1),"
	"    " ZERO_HASH_SQL ") AS dv_key OFFSET 0) n{node}";

typedef struct FactQuery
{
	const Mart *fact;
	FactRows rows;
	char *time; /* at which the dimensions are taken */
	StringInfoData joins;
	char *conditions;
	char *described; /* says that one of the fact's own satellites is live */
} FactQuery;

bool
is_time_type(Oid type)
{
	type = getBaseType(type);
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

char *
time_sql(const char *value, Oid type)
{
	return getBaseType(type) == TIMESTAMPTZOID
			   ? pstrdup(value)
			   : psprintf("(%s::timestamp AT TIME ZONE 'UTC')", value);
}

static char *
satellite_alias(const MartNode *node, Oid satellite)
{
	ListCell *cell;

	foreach(cell, node->satellites)
		if (lfirst_oid(cell) == satellite)
			return psprintf("s%d_%d", node->id, foreach_current_index(cell));
	return psprintf("n%d", node->id);
}

static char *
fact_value(const Mart *fact, const MartColumn *column, Oid type)
{
	List *sources = NIL;
	ListCell *relation;
	ListCell *source;

	forboth(relation, column->relations, source, column->sources)
		sources = lappend(
			sources,
			psprintf("%s.%s", satellite_alias(mart_node(fact, column->node), lfirst_oid(relation)),
					 quote_identifier(lfirst(source))));
	return column_value(column, sources, type);
}

static const char *
known_since(const Mart *fact)
{
	return fact->periodic ? "n0.dv_snapshot_ts" : "n0.dv_load_ts";
}

/* A row with no business date goes by when it came.  No time lies outside a dimension's. */
static char *
business_time(const Mart *fact)
{
	const MartColumn *date = mart_column_for(fact, PURPOSE_BUSINESS_DATE);
	Oid type;

	if (date == NULL)
		return pstrdup(known_since(fact));
	type = column_type(fact, date);
	return psprintf("greatest(least(coalesce(%s, %s), '9999-12-30 23:59:59.999999+00'), %s)",
					time_sql(fact_value(fact, date, type), type), known_since(fact),
					GHOST_TIME_SQL);
}

/* The hash key from which a node is reached; of node 0, its own. */
static char *
entry_key(const Mart *fact, const MartNode *node)
{
	if (node->id == 0)
		return psprintf("n0.%s", key_column(node->relation));
	return psprintf("n%d.%s", node->parent,
					node->from_column != NULL ? quote_identifier(node->from_column) : "dv_key");
}

/* Naming no others leaves the source free to change them. */
static char *
columns_used(const Mart *fact, Oid satellite)
{
	List *names = list_make2(get_attname(satellite, 1, false), "dv_deleted");
	char *list = "";
	ListCell *cell;

	foreach(cell, fact->columns)
	{
		const MartColumn *column = lfirst(cell);

		for (int i = 0; i < list_length(column->sources); i++)
			if (list_nth_oid(column->relations, i) == satellite &&
				!names_contain(names, list_nth(column->sources, i)))
				names = lappend(names, list_nth(column->sources, i));
	}
	foreach(cell, names)
		list = sql_join(list, ", ", psprintf("v.%s", quote_identifier(lfirst(cell))));
	return list;
}

static char *
satellite_join(const FactQuery *query, const MartNode *node, Oid satellite)
{
	const Mart *fact = query->fact;
	char *alias = satellite_alias(node, satellite);
	bool as_of = query->rows == FACT_AS_OF;

	return sql_fill(
		fact->periodic ? snapshot_join_template : live_join_template, "table",
		qualified_name(satellite), "s", alias, "key_column", key_column(satellite), "key",
		entry_key(fact, node), "columns", columns_used(fact, satellite), "order",
		version_order(satellite, "DESC"), "until",
		as_of ? psprintf(" AND %s.dv_load_ts <= $1", alias) : "", "later_until",
		as_of ? " AND later.dv_load_ts <= $1" : "", "follows",
		sql_fill(has_sequence(satellite)
					 ? "(later.dv_load_ts, later.dv_load_seq) > ({s}.dv_load_ts, {s}.dv_load_seq)"
					 : "later.dv_load_ts > {s}.dv_load_ts",
				 "s", alias, NULL),
		NULL);
}

/* A row needs each of its effectivity and status satellites live, and one of the others. */
static void
join_satellites(FactQuery *query, const MartNode *node)
{
	ListCell *cell;

	foreach(cell, node->satellites)
	{
		Oid satellite = lfirst_oid(cell);
		char *is_live =
			psprintf("%s.%s IS NOT NULL", satellite_alias(node, satellite), key_column(satellite));

		appendStringInfoString(&query->joins, satellite_join(query, node, satellite));
		if (!is_own_node(query->fact, node))
			continue;
		if (input_table(satellite)->kind == SATELLITE_STANDARD)
			query->described = sql_join(query->described, " OR ", is_live);
		else
			query->conditions = sql_join(query->conditions, " AND ", is_live);
	}
}

static void
join_hop(FactQuery *query, const MartNode *node)
{
	char *relationships = psprintf("FROM %s v WHERE v.dv_driving_key = %s AND NOT v.dv_deleted",
								   qualified_name(node->via), entry_key(query->fact, node));

	appendStringInfoString(
		&query->joins,
		sql_fill(hop_template, "to_column", quote_identifier(node->to_column), "relationships",
				 relationships, "time", query->time, "latest", version_order(node->via, "DESC"),
				 "earliest",
				 has_sequence(node->via) ? "v.dv_load_ts, v.dv_load_seq DESC" : "v.dv_load_ts",
				 "node", psprintf("%d", node->id), NULL));
}

static char *
calendar_key(const Mart *fact, const MartColumn *column, const Mart *dates)
{
	Oid type = is_time_type(column_source_type(column)) ? column_source_type(column) : DATEOID;
	char *value = fact_value(fact, column, type);

	return date_key(
		dates,
		psprintf(getBaseType(type) == TIMESTAMPTZOID ? "(%s AT TIME ZONE 'UTC')::date" : "%s::date",
				 value));
}

static char *
dimension_key(FactQuery *query, const MartColumn *column)
{
	const Mart *fact = query->fact;
	const Mart *dimension = mart_read(column->dimension);
	char *alias = psprintf("d%d", column->place);
	char *hub_key;

	if (dimension->kind == MART_DATES)
		return calendar_key(fact, column, dimension);
	hub_key = column->sources != NIL ? fact_value(fact, column, UUIDOID)
									 : psprintf("n%d.dv_key", column->node);
	if (!dimension->history && !dimension->materialized && !fact->periodic)
		return hub_key;

	appendStringInfo(&query->joins, " LEFT JOIN %s %s ON %s.%s = %s", name_sql(dimension->name, ""),
					 alias, alias,
					 quote_identifier(mart_column_for(dimension, PURPOSE_GRAIN)->name), hub_key);
	if (dimension->history)
		appendStringInfoString(
			&query->joins, sql_fill(" AND {d}.dv_valid_from <= {time} AND {time} < {d}.dv_valid_to",
									"d", alias, "time", query->time, NULL));

	/* Otherwise a complete dimension lacks only a key that has left its hub. */
	return psprintf("coalesce(%s.%s, %s)", alias, key_column(dimension->relation),
					query->rows == FACT_AS_OF && dimension->materialized
						? psprintf("dv.refuse_stale(%u::oid)", fact->relation)
						: ZERO_HASH_SQL);
}

static void
join_nodes(FactQuery *query)
{
	const Mart *fact = query->fact;
	ListCell *cell;

	foreach(cell, fact->nodes)
	{
		const MartNode *node = lfirst(cell);

		if (node->reach == REACH_COLUMN)
			appendStringInfo(&query->joins, " LEFT JOIN %s n%d ON n%d.%s = %s",
							 qualified_name(node->relation), node->id, node->id,
							 key_column(node->relation), entry_key(fact, node));
		join_satellites(query, node);
	}

	/* These need the business date, which any satellite may hold. */
	foreach(cell, fact->nodes)
		if (((MartNode *) lfirst(cell))->reach == REACH_LINK)
			join_hop(query, lfirst(cell));
}

char *
fact_query(const Mart *fact, FactRows rows)
{
	char *key = entry_key(fact, mart_node(fact, 0));
	FactQuery query = {fact, rows, business_time(fact),
					   .conditions = psprintf("%s <> " ZERO_HASH_SQL, key), .described = ""};
	char *columns = "";
	ListCell *cell;

	initStringInfo(&query.joins);
	join_nodes(&query);
	foreach(cell, fact->columns)
	{
		const MartColumn *column = lfirst(cell);

		columns = select_item(columns,
							  column->purpose == PURPOSE_DIMENSION
								  ? dimension_key(&query, column)
								  : fact_value(fact, column, column_type(fact, column)),
							  column->name);
	}
	return sql_fill(
		"SELECT {columns} FROM {base} n0{joins} WHERE {conditions} AND ({described}){rows}",
		"columns", columns, "base", qualified_name(mart_base(fact)), "joins", query.joins.data,
		"conditions", query.conditions, "described",
		query.described[0] != '\0' ? query.described : "true", "rows",
		rows == FACT_AS_OF	   ? psprintf(" AND %s <= $1", known_since(fact))
		: rows == FACT_OF_KEYS ? psprintf(" AND %s = ANY ($1)", key)
							   : "",
		NULL);
}
