/*
 * star.c
 *		Filling and refreshing materialized marts.
 *
 * A late load can change a dimension's keys, so a dimension cannot be
 * refreshed without its facts, nor a fact without its dimensions.  All the
 * materialized marts that are connected, a star, are therefore refreshed in
 * one transaction, from one snapshot.  They are only written row by row, which
 * readers neither wait for nor see in part.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "catalog/rights.h"
#include "mart/inputs.h"

/* Writes only the rows that differ.  Closing a version changes no indexed column, so it is cheap. */
static const char reconcile_template[] =
	"WITH diff AS MATERIALIZED ("
	"    SELECT old.ctid AS dv_row, new.{first_key} IS NOT NULL AS dv_is_wanted,"
	"           old.{first_key} AS dv_old_key, {cut} AS dv_cut, {new_values}"
	"      FROM (SELECT ctid, {columns} FROM {table} WHERE {wanted}) old"
	"           FULL JOIN (SELECT * FROM ({query}) q WHERE {wanted_new} OFFSET 0) new ON {same_key}"
	"     WHERE record_image_ne(ROW({old_row}), ROW({new_row}))"
	"), gone AS ("
	"    DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT dv_row FROM diff WHERE NOT dv_is_wanted))"
	"), changed AS ("
	"    UPDATE {table} old SET ({columns}) = ROW({diff_values})"
	"      FROM diff WHERE old.ctid = diff.dv_row AND diff.dv_is_wanted"
	"), added AS ("
	"    INSERT INTO {table} ({columns}) SELECT {diff_values} FROM diff WHERE dv_row IS NULL)"
	"SELECT count(*) > 0, array_agg(dv_old_key) FILTER (WHERE dv_cut IS NOT NULL),"
	"       array_agg(dv_cut) FILTER (WHERE dv_cut IS NOT NULL) FROM diff";

static const char cut_template[] =
	"CASE WHEN old.ctid IS NOT NULL AND new.{key} IS NULL THEN '-infinity'::timestamptz"
	"     {shortened} END";

typedef struct StarRefresh
{
	Oid empty; /* a new table, which is simply filled */
	List *cuts;
	bool changed;
} StarRefresh;

/* In the order of their locks.  A date dimension never changes, and so joins no star. */
List *
star_members(Oid relation)
{
	List *members = NIL;
	ListCell *cell;

	foreach(cell,
			catalog_read("WITH RECURSIVE stored AS ("
						 "    SELECT mart, inputs"
						 "      FROM dv.catalog_mart m JOIN dv.catalog_derived ON object = mart"
						 "           JOIN pg_class c ON c.oid = mart"
						 "     WHERE relkind <> 'v' AND m.kind <> 'date dimension'"
						 "), star AS ("
						 "    SELECT * FROM stored WHERE mart = $1"
						 "    UNION"
						 "    SELECT s.* FROM star JOIN stored s"
						 "        ON s.mart = ANY (star.inputs) OR star.mart = ANY (s.inputs))"
						 "SELECT mart FROM star ORDER BY mart::oid",
						 arg_relation(relation)))
		members = lappend_oid(members, row_oid((QueryRow *) lfirst(cell), 0));
	return members;
}

/* A star may grow while its turn is waited for. */
static List *
star_acquire(Oid relation)
{
	List *members = NIL;
	List *found;
	ListCell *cell;

	while (!equal(found = star_members(relation), members))
	{
		foreach(cell, found)
			derived_acquire(lfirst_oid(cell));
		members = found;
	}
	return members;
}

static char *
column_list(const Mart *mart, const char *prefix)
{
	char *list = "";
	ListCell *cell;

	foreach(cell, mart_column_names(mart))
		list = sql_join(list, ", ", psprintf("%s%s", prefix, quote_identifier(lfirst(cell))));
	return list;
}

static char *
reconcile_statement(const Mart *mart, bool of_keys)
{
	List *key = mart_primary_key(mart);
	bool is_fact = mart->kind == MART_FACT;
	char *wanted = of_keys ? psprintf("%s = ANY ($1)",
									  quote_identifier(mart_column_for(mart, PURPOSE_GRAIN)->name))
						   : "true";
	char *cut = sql_fill(
		cut_template, "key", linitial(key), "shortened",
		mart->history ? "WHEN new.dv_valid_to < old.dv_valid_to THEN new.dv_valid_to" : "", NULL);
	char *same_key = "";
	char *new_values = "";
	char *diff_values = "";
	ListCell *cell;

	foreach(cell, key)
		same_key = sql_join(same_key, " AND ",
							sql_fill("old.{key} = new.{key}", "key", lfirst(cell), NULL));
	foreach(cell, mart_column_names(mart))
	{
		char *alias = psprintf("c%d", foreach_current_index(cell));

		new_values =
			select_item(new_values, psprintf("new.%s", quote_identifier(lfirst(cell))), alias);
		diff_values = sql_join(diff_values, ", ", psprintf("diff.%s", alias));
	}
	return sql_fill(
		reconcile_template, "table", name_sql(mart->name, ""), "columns", column_list(mart, ""),
		"query", is_fact && of_keys ? fact_query(mart, FACT_OF_KEYS) : mart_query(mart), "wanted",
		wanted, "wanted_new", is_fact ? "true" : wanted, "first_key", linitial(key), "cut",
		mart->kind == MART_DIMENSION ? cut : "NULL::timestamptz", "same_key", same_key, "old_row",
		column_list(mart, "old."), "new_row", column_list(mart, "new."), "new_values", new_values,
		"diff_values", diff_values, NULL);
}

static char *
fill_statement(const Mart *mart)
{
	return psprintf("INSERT INTO %s %s", name_sql(mart->name, ""), mart_query(mart));
}

static void
refresh_member(StarRefresh *star, const Mart *mart, const Refresh *refresh)
{
	QueryArg keys = {UUIDARRAYOID, 0, true};
	bool of_keys;
	QueryRow *result;

	if (mart->relation == star->empty)
	{
		refresh_query(refresh, fill_statement(mart), NULL, 0);
		return;
	}
	if (mart->kind == MART_AGGREGATE && !star->changed && !refresh_finds_empty(refresh))
		return;
	of_keys = mart->kind != MART_AGGREGATE && changed_keys(mart, refresh, star->cuts, &keys);
	if (of_keys && keys.isnull)
		return;

	result = linitial(refresh_query(refresh, reconcile_statement(mart, of_keys), &keys, 1));
	star->changed |= row_bool(result, 0);
	if (!result->nulls[1])
	{
		Cuts *cuts = palloc(sizeof(Cuts));

		*cuts = (Cuts){mart->relation,
					   {UUIDARRAYOID, result->values[1]},
					   {TIMESTAMPTZARRAYOID, result->values[2]}};
		star->cuts = lappend(star->cuts, cuts);
	}
}

/* A table that was truncated is filled again.  A dimension then cannot tell its facts what went. */
static void
notice_empty_tables(StarRefresh *star, const List *marts, const List *refreshes)
{
	bool lost_dimension = false;
	const ListCell *mart;
	const ListCell *refresh;

	forboth(mart, marts, refresh, refreshes)
	{
		const Mart *member = lfirst(mart);

		if (member->relation == star->empty || !refresh_finds_empty(lfirst(refresh)))
			continue;
		refresh_start_over(lfirst(refresh));
		lost_dimension |= member->kind == MART_DIMENSION;
	}
	foreach(refresh, lost_dimension ? refreshes : NIL)
		refresh_start_over(lfirst(refresh));
}

static void
refresh_star(Oid relation, StarRefresh star)
{
	int settings = NewGUCNestLevel();
	List *marts = NIL;
	List *refreshes = NIL;
	ListCell *mart;
	ListCell *refresh;

	/* Keys come in order, so their probes are far from random.  A policy must not hide rows. */
	override_setting("random_page_cost", "1.1");
	override_setting("jit", "off");
	override_setting("row_security", "off");

	foreach(mart, star_acquire(relation))
		marts = lappend(marts, mart_read(lfirst_oid(mart)));
	foreach(mart, marts)
		refreshes = lappend(
			refreshes,
			refresh_begin(((Mart *) lfirst(mart))->relation,
						  refreshes != NIL ? ((Refresh *) linitial(refreshes))->snapshot : NULL));
	notice_empty_tables(&star, marts, refreshes);
	for (MartKind kind = MART_DIMENSION; kind <= MART_AGGREGATE; kind++)
		forboth(mart, marts, refresh, refreshes)
			if (((Mart *) lfirst(mart))->kind == kind)
				refresh_member(&star, lfirst(mart), lfirst(refresh));
	for (int i = list_length(refreshes) - 1; i >= 0; i--)
		refresh_end(list_nth(refreshes, i));
	AtEOXact_GUC(false, settings);
}

Oid
mart_to_refresh(Oid relation)
{
	const Mart *mart = mart_read(relation);

	if (mart != NULL && (mart->kind == MART_WIDE_VIEW || mart->kind == MART_AGGREGATE) &&
		get_rel_relkind(mart_base(mart)) != RELKIND_VIEW)
		return mart_base(mart);
	return relation;
}

void
mart_refresh(Oid relation, NullableDatum until)
{
	if (!until.isnull)
		ereport(WARNING, (errmsg("\"until\" has no effect on a mart"),
						  errhint("For an earlier state, call a fact's _as_of function.")));
	refresh_star(relation, (StarRefresh){InvalidOid});
}

Mart *
mart_acquire(Oid relation)
{
	Mart *mart;

	require_writable_transaction();
	require_owner(relation);
	star_acquire(relation);
	derived_acquire(relation);
	if ((mart = mart_read(relation)) == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a mart", qualified_name(relation)),
						errhint("The view dv.marts lists each mart with its kind.")));
	return mart;
}

Oid
mart_publish(Mart *mart)
{
	List *inputs = mart_inputs(mart);
	const Mart *before = OidIsValid(mart->relation) ? mart_read(mart->relation) : NULL;
	int first_new = before != NULL ? list_length(before->columns) : 0;
	ListCell *cell;

	foreach(cell, inputs)
	{
		require_readable(lfirst_oid(cell), mart->owner);
		if (mart->materialized)
			star_acquire(lfirst_oid(cell));
		hold_input(lfirst_oid(cell));
	}
	mart_define(mart);
	derived_register(mart->relation, MART_KIND, inputs);
	mart_write(mart);
	mart_comment(mart, first_new);
	CommandCounterIncrement();
	if (!mart->materialized)
		return mart->relation;

	if (mart->kind == MART_DATES)
		query_run(mart->owner, fill_statement(mart), NULL, 0);
	else
		refresh_star(mart->relation, (StarRefresh){before == NULL ? mart->relation : InvalidOid,
												   .changed = before != NULL});
	mart_index(mart, first_new);
	return mart->relation;
}

void
check_joins_star(const Mart *mart, const Mart *input)
{
	if (mart->materialized && mart->owner != input->owner)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("%s and %s have different owners", name_sql(mart->name, ""),
							   name_sql(input->name, "")),
						errdetail("Materialized marts that use each other are refreshed as one."),
						errhint("Create both as the same role, or use virtual marts.")));
}
