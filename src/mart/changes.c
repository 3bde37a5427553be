/*
 * changes.c
 *		Which keys of a materialized dimension or fact a refresh must look at.
 *
 * The trace gives each input's changed keys.  They are followed back along the
 * mart's hops, through every relationship that ever held.  Each function here
 * returns a query of keys, or "" where there can be none.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/layouts.h"
#include "mart/mart.h"

static const char drivers_template[] =
	"SELECT dv_driving_key FROM {via} WHERE {column} IN ({keys})";

static const char duplicates_template[] =
	"SELECT * FROM (WITH RECURSIVE chain (dv_key) AS ("
	"                   {keys} UNION"
	"                   SELECT v.dv_driving_key FROM {via} v JOIN chain ON v.{column} = chain.dv_key)"
	"               TABLE chain) duplicates";

static const char owners_template[] = "SELECT {key} FROM {table} WHERE {column} IN ({keys})";

static const char cut_template[] =
	"SELECT f.{key} FROM {table} f JOIN unnest(${keys}, ${times}) cut (dv_key, dv_time)"
	"    ON f.{column} = cut.dv_key WHERE ({time} < cut.dv_time) IS NOT TRUE";

static char *
either(const char *keys, const char *more)
{
	return more[0] == '\0' ? pstrdup(keys) : sql_join(keys, " UNION ALL ", more);
}

static char *
cursor_sql(Jsonb *cursor)
{
	return quote_literal_cstr(JsonbToCString(NULL, &cursor->root, (int) VARSIZE(cursor)));
}

static char *
traced_keys(const Refresh *refresh, Oid relation)
{
	const RefreshInput *input = refresh_input(refresh, relation);

	if (input->changed_from == DT_NOEND)
		return "";
	return psprintf("SELECT dv_key FROM dv.changes_since(%u::oid, %s, %s)", relation,
					cursor_sql(input->since), cursor_sql(input->until));
}

static char *
drivers_of(const MartNode *hop, const char *column, const char *keys)
{
	return keys[0] == '\0' ? ""
						   : sql_fill(drivers_template, "via", qualified_name(hop->via), "column",
									  column, "keys", keys, NULL);
}

/* The keys of a table's rows in which a column or expression has one of some values. */
static char *
owners_of(Oid table, const char *key, const char *column, const char *keys)
{
	if (keys[0] == '\0' || strcmp(key, column) == 0)
		return pstrdup(keys);
	return sql_fill(owners_template, "key", key, "table", qualified_name(table), "column", column,
					"keys", keys, NULL);
}

/* From a node's changed keys to those of its parent. */
static char *
step_back(const Mart *mart, const Refresh *refresh, const MartNode *node, char *keys)
{
	Oid parent = mart_node(mart, node->parent)->relation;

	if (node->reach != REACH_COLUMN)
	{
		const char *to_column = quote_identifier(node->to_column);
		char *moved = drivers_of(node, key_column(node->via), traced_keys(refresh, node->via));

		if (node->reach == REACH_LINK)
			keys = either(moved, drivers_of(node, to_column, keys));
		else if ((keys = either(moved, keys))[0] != '\0')
			keys = sql_fill(duplicates_template, "keys", keys, "via", qualified_name(node->via),
							"column", to_column, NULL);
	}
	return node->from_column == NULL
			   ? keys
			   : owners_of(parent, key_column(parent), quote_identifier(node->from_column), keys);
}

/* A late delivery changes the load time and record source of a hub or link, but never its keys. */
static bool
shows_arrival(const Mart *mart, const MartNode *node)
{
	ListCell *cell;

	foreach(cell, mart->columns)
	{
		const MartColumn *column = lfirst(cell);

		if (column->sources != NIL && column->node == node->id &&
			linitial_oid(column->relations) == node->relation &&
			is_generated_column(linitial(column->sources)))
			return true;
	}
	return false;
}

static char *
node_changes(const Mart *mart, const Refresh *refresh, const MartNode *node)
{
	char *keys =
		node->id > 0 && shows_arrival(mart, node) ? traced_keys(refresh, node->relation) : "";
	ListCell *cell;

	foreach(cell, node->satellites)
		keys = either(keys, traced_keys(refresh, lfirst_oid(cell)));
	for_each_from(cell, mart->nodes, node->id + 1)
	{
		const MartNode *next = lfirst(cell);

		if (next->parent == node->id && next->reach != REACH_REFERENCE)
			keys = either(keys, step_back(mart, refresh, next, node_changes(mart, refresh, next)));
	}
	return keys;
}

static const char *
grain(const Mart *mart)
{
	return quote_identifier(mart_column_for(mart, PURPOSE_GRAIN)->name);
}

/* The dimension itself shows the codes, so it tells who uses a changed one. */
static char *
code_users(const Mart *dimension, const Refresh *refresh, const MartNode *node)
{
	char *parts = "";
	ListCell *cell;

	foreach(cell, node->key)
		parts =
			sql_join(parts, ", ", quote_identifier(mart_column(dimension, lfirst_int(cell))->name));
	return owners_of(dimension->relation, grain(dimension), psprintf("dv.reference_key(%s)", parts),
					 traced_keys(refresh, node->via));
}

/* The rows of a fact that lie beyond a cut, whose arrays are the given parameter and the next. */
static char *
cut_rows(const Mart *fact, const MartColumn *key, int parameter)
{
	const MartColumn *date = mart_column_for(fact, PURPOSE_BUSINESS_DATE);

	return sql_fill(cut_template, "key", grain(fact), "table", name_sql(fact->name, ""), "keys",
					psprintf("%d", parameter), "times", psprintf("%d", parameter + 1), "column",
					quote_identifier(key->name), "time",
					date != NULL ? time_sql(psprintf("f.%s", quote_identifier(date->name)),
											column_type(fact, date))
								 : "NULL",
					NULL);
}

/* A relationship that left no row behind no longer says whose it was. */
static bool
lost_a_relationship(const Refresh *refresh, Oid effectivity)
{
	char *keys = traced_keys(refresh, effectivity);

	return keys[0] != '\0' &&
		   refresh_query(refresh,
						 sql_fill("SELECT FROM ({keys}) c"
								  " WHERE NOT EXISTS (SELECT FROM {via} v WHERE v.{key} = c.dv_key)"
								  " LIMIT 1",
								  "keys", keys, "via", qualified_name(effectivity), "key",
								  key_column(effectivity), NULL),
						 NULL, 0) != NIL;
}

static bool
changes_are_known(const Mart *mart, const Refresh *refresh)
{
	ListCell *cell;

	foreach(cell, refresh->inputs)
	{
		const RefreshInput *input = lfirst(cell);

		if (input->changed_from == DT_NOBEGIN && mart_read(input->relation) == NULL)
			return false;
	}
	foreach(cell, mart->nodes)
	{
		const MartNode *node = lfirst(cell);

		if (node->to_column != NULL && lost_a_relationship(refresh, node->via))
			return false;
	}
	return !mart->periodic;
}

bool
changed_keys(const Mart *mart, const Refresh *refresh, const List *cuts, QueryArg *keys)
{
	QueryArg *args = palloc(2 * list_length(cuts) * sizeof(QueryArg));
	int nargs = 0;
	char *query;
	const ListCell *cell;
	QueryRow *row;

	if (!changes_are_known(mart, refresh))
		return false;

	query = either(traced_keys(refresh, mart_base(mart)),
				   node_changes(mart, refresh, mart_node(mart, 0)));
	foreach(cell, mart->nodes)
		if (((MartNode *) lfirst(cell))->reach == REACH_REFERENCE)
			query = either(query, code_users(mart, refresh, lfirst(cell)));
	foreach(cell, cuts)
	{
		const Cuts *cut = lfirst(cell);
		ListCell *column;

		foreach(column, mart->columns)
			if (((MartColumn *) lfirst(column))->dimension == cut->dimension)
				query = either(query, cut_rows(mart, lfirst(column), nargs + 1));
		args[nargs++] = cut->keys;
		args[nargs++] = cut->times;
	}

	*keys = (QueryArg){UUIDARRAYOID, 0, true};
	if (query[0] == '\0')
		return true;
	row = linitial(refresh_query(
		refresh, psprintf("SELECT array_agg(DISTINCT dv_key) FROM (%s) changed (dv_key)", query),
		args, nargs));
	*keys = (QueryArg){UUIDARRAYOID, row->values[0], row->nulls[0]};
	return true;
}
