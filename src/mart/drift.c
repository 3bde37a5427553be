/*
 * drift.c
 *		Keeping marts working when a column of a satellite or reference table changes.
 */
#include "postgres.h"

#include "catalog/rights.h"
#include "mart/drift.h"
#include "mart/mart.h"

/* The marts that show a column, with their turns taken; if asked, also the marts on those. */
static List *
marts_showing(const List *tables, const char *column, bool indirectly)
{
	List *marts = NIL;
	ListCell *cell;

	foreach(cell,
			catalog_read("WITH RECURSIVE uses AS ("
						 "    SELECT mart, name, relation, source"
						 "      FROM dv.catalog_mart_column,"
						 "           unnest(relations, sources) AS s (relation, source)"
						 "), shown AS ("
						 "    SELECT mart, name FROM uses WHERE relation = ANY ($1) AND source = $2"
						 "    UNION"
						 "    SELECT uses.mart, uses.name FROM shown"
						 "      JOIN uses ON $3 AND relation = shown.mart AND source = shown.name)"
						 "SELECT DISTINCT mart::oid FROM shown ORDER BY 1",
						 arg_relations(tables), arg_text(column), arg_bool(indirectly)))
	{
		Oid relation = row_oid((QueryRow *) lfirst(cell), 0);
		Mart *mart;

		wait_for_turn(relation);
		if ((mart = mart_read(relation)) != NULL)
			marts = lappend(marts, mart);
	}
	return marts;
}

/* Which of the column's sources this is, or -1. */
static int
find_source(const MartColumn *column, Oid table, const char *name)
{
	for (int i = 0; i < list_length(column->sources); i++)
		if (list_nth_oid(column->relations, i) == table &&
			strcmp(list_nth(column->sources, i), name) == 0)
			return i;
	return -1;
}

void
marts_hold(Oid table, const char *column)
{
	(void) marts_showing(list_make1_oid(table), column, true);
}

/* A view follows a rename by itself. */
void
marts_rename_source(Oid table, const char *old, const char *new)
{
	ListCell *mart;
	ListCell *cell;

	foreach(mart, marts_showing(list_make1_oid(table), old, false))
	{
		foreach(cell, ((Mart *) lfirst(mart))->columns)
		{
			MartColumn *column = lfirst(cell);
			int source = find_source(column, table, old);

			if (source >= 0)
				lfirst(list_nth_cell(column->sources, source)) = pstrdup(new);
		}
		mart_write(lfirst(mart));
	}
}

void
marts_follow_successor(Oid table, const char *predecessor, const char *successor)
{
	List *tables = list_make1_oid(table);
	ListCell *mart;
	ListCell *cell;

	marts_detach(tables, predecessor);
	foreach(mart, marts_showing(tables, predecessor, false))
	{
		foreach(cell, ((Mart *) lfirst(mart))->columns)
		{
			MartColumn *column = lfirst(cell);
			int source = find_source(column, table, predecessor);

			if (source < 0)
				continue;
			column->relations = list_insert_nth_oid(column->relations, source + 1, table);
			column->sources = list_insert_nth(column->sources, source + 1, pstrdup(successor));
			ereport(
				NOTICE,
				(errmsg(
					"column \"%s\" of %s shows the new values in its own type, or NULL where they do not fit",
					column->name, qualified_name(((Mart *) lfirst(mart))->relation))));
		}
		mart_write(lfirst(mart));
	}
	marts_attach(tables, predecessor);
}

void
marts_detach(const List *tables, const char *column)
{
	List *marts = marts_showing(tables, column, true);
	ListCell *cell;

	/* Outermost first, as readers lock them. */
	for (int kind = MART_WIDE_VIEW; kind >= MART_DIMENSION; kind--)
		foreach(cell, marts)
			if (((Mart *) lfirst(cell))->kind == kind && !((Mart *) lfirst(cell))->materialized)
				mart_detach(lfirst(cell));
}

/* It looks again, since a mart may have been made while the change waited for its lock. */
void
marts_attach(const List *tables, const char *column)
{
	List *marts = marts_showing(tables, column, true);
	const ListCell *cell;

	for (int kind = MART_DIMENSION; kind <= MART_WIDE_VIEW; kind++)
		foreach(cell, marts)
			if (((Mart *) lfirst(cell))->kind == kind)
				mart_define(lfirst(cell));
}
