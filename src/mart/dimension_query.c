/*
 * dimension_query.c
 *		The query of a dimension: its view, its first fill and its refreshes.
 *
 * For each row of the hub, index probes fetch that key's timelines, and
 * dv.stretches() merges them.  A link or a reference table is one more
 * timeline, made of the stretches at its far end.  So any condition on the
 * hub's columns, also a join's, limits the work.  The hub's ghost gives the
 * unknown member.
 *
 * Every subquery of stretches has the columns dv_from, dv_to and dv_live, and
 * calls the mart's columns c0, c1, and so on.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/query.h"
#include "mart/mart.h"
#include "model/tables.h"

static const char dimension_template[] = "SELECT {columns} FROM {hub} h, LATERAL ({stretches}) n";

/* OFFSET keeps a reader's conditions from being tried on earlier values. */
static const char current_template[] =
	"SELECT * FROM ({stretches}) n WHERE n.dv_to = " END_OF_TIME_SQL " OFFSET 0";

static const char stretches_template[] =
	"SELECT t.dv_from, t.dv_to, t.dv_live{values}"
	"  FROM dv.stretches('{show}', {drivers}, ARRAY[{widths}], {timelines})"
	"       AS t (dv_from timestamptz, dv_to timestamptz, dv_live boolean{fields})";

static const char satellite_template[] =
	"ARRAY(SELECT ROW(v.dv_load_ts, NOT v.dv_deleted{values}) FROM {table} v"
	"       WHERE v.{key_column} = {key} ORDER BY {order})";

static const char hub_template[] = "ARRAY(SELECT ROW(" GHOST_TIME_SQL ", true{values})"
								   "        FROM {table} v WHERE v.{key_column} = {key})";

/* An edge has the columns dv_from, dv_to and dv_key, and covers all time. */
static const char hop_template[] =
	"ARRAY(SELECT ROW(greatest({e}.dv_from, n.dv_from), {live}{values})"
	"        FROM ({edge}) {e}, LATERAL ({stretches}) n"
	"       WHERE n.dv_from < {e}.dv_to AND {e}.dv_from < n.dv_to"
	"       ORDER BY greatest({e}.dv_from, n.dv_from))";

/* Where one relationship replaces another, the row that ends the old one comes first. */
static const char link_edge_template[] =
	"SELECT t.dv_from, t.dv_to, t.dv_key"
	"  FROM dv.stretches('all', 1, ARRAY[1],"
	"                    ARRAY(SELECT ROW(v.dv_load_ts, NOT v.dv_deleted, v.{to_column})"
	"                            FROM {table} v WHERE v.dv_driving_key = {key}"
	"                           ORDER BY {order}, v.dv_deleted DESC))"
	"       AS t (dv_from timestamptz, dv_to timestamptz, dv_live boolean, dv_key uuid)";

/* A key whose chain of masters runs in a circle stands for itself. */
static const char master_edge_template[] =
	"WITH RECURSIVE chain (dv_from, dv_to, dv_key, path, done) AS ("
	"    SELECT " GHOST_TIME_SQL ", " END_OF_TIME_SQL ", {key}, ARRAY[{key}], false"
	"    UNION ALL"
	"    SELECT greatest(c.dv_from, e.dv_from), least(c.dv_to, e.dv_to),"
	"           CASE WHEN s.next = c.dv_key THEN c.dv_key"
	"                WHEN s.next = ANY (c.path) THEN c.path[1] ELSE s.next END,"
	"           c.path || s.next, s.next = ANY (c.path)"
	"      FROM chain c, LATERAL ({edge}) e,"
	"           LATERAL (SELECT coalesce(nullif(e.dv_key, " ZERO_HASH_SQL "), c.dv_key)) s (next)"
	"     WHERE NOT c.done AND e.dv_from < c.dv_to AND c.dv_from < e.dv_to)"
	"SELECT dv_from, dv_to, dv_key FROM chain WHERE done";

static const char reference_edge_template[] =
	"SELECT n.dv_from, n.dv_to, dv.reference_key({parts}) AS dv_key FROM ({stretches}) n";

/* One call of dv.stretches(), as its timelines are gathered. */
typedef struct Merge
{
	const Mart *mart;
	const MartNode *node;
	const char *key; /* SQL for the node's hash key */
	const List *columns; /* that it must yield */

	char *timelines;
	char *widths;
	char *fields;
	int width; /* of the timeline under way */
} Merge;

static char *node_stretches(const Mart *mart, const MartNode *node, const char *key,
							const List *columns, const char *show);

static char *
field_name(const MartColumn *column, int source)
{
	return psprintf("c%d_%d", column->place, source);
}

static void
add_field(Merge *merge, const char *name, Oid type)
{
	merge->fields = psprintf("%s, %s %s", merge->fields, name, type_sql(type));
	merge->width++;
}

static void
add_timeline(Merge *merge, const char *timeline)
{
	merge->timelines = sql_join(merge->timelines, ", ", timeline);
	merge->widths = sql_join(merge->widths, ", ", psprintf("%d", merge->width));
	merge->width = 0;
}

/* Without history, the last version of a table is all that matters. */
static char *
versions_wanted(const Mart *mart, Oid table)
{
	return mart->history || mart->complete ? version_order(table, "ASC")
										   : psprintf("%s LIMIT 1", version_order(table, "DESC"));
}

/* Adds a satellite or the hub: if a column needs it, or for its changes alone. */
static void
add_table(Merge *merge, Oid table, bool always)
{
	char *values = "";
	const ListCell *cell;

	foreach(cell, merge->columns)
	{
		const MartColumn *column = lfirst(cell);

		for (int i = 0; column->node == merge->node->id && i < list_length(column->sources); i++)
		{
			const char *source = list_nth(column->sources, i);

			if (list_nth_oid(column->relations, i) != table)
				continue;
			values = psprintf("%s, v.%s", values, quote_identifier(source));
			add_field(merge, field_name(column, i), attribute_type(table, source));
		}
	}
	if (merge->width > 0 || always)
		add_timeline(merge,
					 sql_fill(table == merge->node->relation ? hub_template : satellite_template,
							  "values", values, "table", qualified_name(table), "key_column",
							  key_column(table), "key", merge->key, "order",
							  versions_wanted(merge->mart, table), NULL));
}

static char *
merge_query(const Merge *merge, const char *show, int ndrivers)
{
	char *values = "";
	const ListCell *cell;

	foreach(cell, merge->columns)
	{
		const MartColumn *column = lfirst(cell);
		char *value = psprintf("t.c%d", column->place);
		List *sources = NIL;

		if (column->node == merge->node->id)
		{
			for (int i = 0; i < list_length(column->sources); i++)
				sources = lappend(sources, psprintf("t.%s", field_name(column, i)));
			value = column_value(column, sources, column_type(merge->mart, column));
		}
		values = psprintf("%s, %s AS c%d", values, value, column->place);
	}
	return sql_fill(stretches_template, "values", values, "show", show, "drivers",
					psprintf("%d", ndrivers), "widths", merge->widths, "timelines",
					merge->timelines, "fields", merge->fields, NULL);
}

static char *
link_edge(const MartNode *node, const char *key)
{
	return sql_fill(link_edge_template, "to_column", quote_identifier(node->to_column), "table",
					qualified_name(node->via), "key", key, "order", version_order(node->via, "ASC"),
					NULL);
}

static char *
reference_edge(const Merge *parent, const MartNode *node)
{
	Merge merge = {parent->mart, parent->node, parent->key, NIL, "", "", ""};
	List *columns = NIL;
	char *parts = "";
	ListCell *cell;

	foreach(cell, node->key)
	{
		columns = list_append_unique_ptr(columns, mart_column(parent->mart, lfirst_int(cell)));
		parts = sql_join(parts, ", ", psprintf("n.c%d", lfirst_int(cell)));
	}
	merge.columns = columns;
	foreach(cell, parent->node->satellites)
		add_table(&merge, lfirst_oid(cell), false);
	if (OidIsValid(parent->node->relation))
		add_table(&merge, parent->node->relation, false);
	return sql_fill(reference_edge_template, "parts", parts, "stretches",
					merge_query(&merge, "all", 0), NULL);
}

static char *
edge_query(const Merge *parent, const MartNode *node)
{
	if (node->reach == REACH_REFERENCE)
		return reference_edge(parent, node);
	if (node->reach == REACH_MASTER)
		return sql_fill(master_edge_template, "key", parent->key, "edge",
						link_edge(node, "c.dv_key"), NULL);
	return link_edge(node, parent->key);
}

static bool
is_at_or_beyond(const Mart *mart, int id, const MartNode *node)
{
	while (id > node->id)
		id = mart_node(mart, id)->parent;
	return id == node->id;
}

static void
add_hop(Merge *merge, const MartNode *node)
{
	char *edge = psprintf("e%d", node->id);
	List *columns = NIL;
	char *values = "";
	const ListCell *cell;

	foreach(cell, merge->columns)
	{
		MartColumn *column = lfirst(cell);

		if (!is_at_or_beyond(merge->mart, column->node, node))
			continue;
		columns = lappend(columns, column);
		values = psprintf("%s, n.c%d", values, column->place);
		add_field(merge, psprintf("c%d", column->place), column_type(merge->mart, column));
	}
	add_timeline(merge, sql_fill(hop_template, "e", edge, "live",
								 node->reach == REACH_MASTER ? "n.dv_live" : "true", "values",
								 values, "edge", edge_query(merge, node), "stretches",
								 node_stretches(merge->mart, node, psprintf("%s.dv_key", edge),
												columns, "all"),
								 NULL));
}

/* A node is live through its satellites; or through its master, which is then its first hop. */
static char *
node_stretches(const Mart *mart, const MartNode *node, const char *key, const List *columns,
			   const char *show)
{
	Merge merge = {mart, node, key, columns, "", "", ""};
	int ndrivers = list_length(node->satellites);
	ListCell *cell;

	foreach(cell, node->satellites)
		add_table(&merge, lfirst_oid(cell), true);
	for_each_from(cell, mart->nodes, node->id + 1)
	{
		const MartNode *next = lfirst(cell);

		if (next->parent != node->id)
			continue;
		add_hop(&merge, next);
		if (next->reach == REACH_MASTER)
			ndrivers = 1;
	}
	if (OidIsValid(node->relation))
		add_table(&merge, node->relation, merge.timelines[0] == '\0');
	return merge_query(&merge, show, ndrivers);
}

static bool
is_in_hub_row(const Mart *dimension, const MartColumn *column)
{
	return column->node == 0 && linitial_oid(column->relations) == mart_base(dimension);
}

static const char *
dimension_value(const Mart *dimension, const MartColumn *column, const char *key)
{
	switch (column->purpose)
	{
		case PURPOSE_KEY:
			return !dimension->history ? key
									   : sql_fill("CASE WHEN {key} = " ZERO_HASH_SQL " THEN {key}"
												  " ELSE dv.hash_key({key}, n.dv_from) END",
												  "key", key, NULL);
		case PURPOSE_VALID_FROM:
			return "n.dv_from";
		case PURPOSE_VALID_TO:
			return "n.dv_to";
		case PURPOSE_IS_CURRENT:
			return "n.dv_to = " END_OF_TIME_SQL;
		case PURPOSE_DELETED:
			return "NOT n.dv_live";
		default:
			return is_in_hub_row(dimension, column)
					   ? psprintf("h.%s", quote_identifier(linitial(column->sources)))
					   : psprintf("n.c%d", column->place);
	}
}

char *
dimension_query(const Mart *dimension)
{
	char *key = psprintf("h.%s", key_column(mart_base(dimension)));
	List *timed = NIL;
	char *stretches;
	char *columns = "";
	ListCell *cell;

	foreach(cell, dimension->columns)
	{
		MartColumn *column = lfirst(cell);

		if (column->purpose == PURPOSE_ATTRIBUTE && !is_in_hub_row(dimension, column))
			timed = lappend(timed, column);
		columns = select_item(columns, dimension_value(dimension, column, key), column->name);
	}
	stretches = node_stretches(dimension, mart_node(dimension, 0), key, timed,
							   dimension->complete ? "complete" : "live");
	if (!dimension->history)
		stretches = sql_fill(current_template, "stretches", stretches, NULL);
	return sql_fill(dimension_template, "columns", columns, "hub",
					qualified_name(mart_base(dimension)), "stretches", stretches, NULL);
}
