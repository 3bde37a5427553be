/*
 * fact.c
 *		dv.create_fact() and dv.add_dimension().
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "mart/inputs.h"

PG_FUNCTION_INFO_V1(dv_create_fact);
PG_FUNCTION_INFO_V1(dv_add_dimension);

/* A fact's row is identified like its base's: by the hash keys, and the snapshot. */
static void
add_grain(Mart *fact)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fact_ends(fact))
	{
		const FactEnd *end = lfirst(cell);

		if (names == NIL || (fact->periodic && end->node == 0 && end->target->hubs != NIL))
			names = lappend(names, pstrdup(end->column));
	}
	if (fact->periodic)
		names = lappend(names, "dv_snapshot_ts");
	foreach(cell, names)
		column_add_source(mart_add_column(fact, lfirst(cell), PURPOSE_GRAIN), 0, mart_base(fact),
						  lfirst(cell));
}

static MartColumn *
add_found(Mart *fact, const char *name, Purpose purpose)
{
	MartColumn found = {0};
	MartColumn *column = mart_add_column(fact, fact_find_source(fact, name, &found), purpose);

	column_add_source(column, found.node, linitial_oid(found.relations), linitial(found.sources));
	return column;
}

static void
check_is_date(const MartColumn *column)
{
	Oid type = column_source_type(column);

	if (!is_time_type(type))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("column \"%s\" is of type %s, not a date or timestamp",
							   (char *) linitial(column->sources), format_type_be(type)),
						errhint("Give it such a type with dv.type_column().")));
}

Datum
dv_create_fact(PG_FUNCTION_ARGS)
{
	Oid parent = DatumGetObjectId(required_arg(fcinfo, 1, "parent"));
	Mart *fact = mart_begin(required_text_arg(fcinfo, 0, "name"), MART_FACT, parent,
							DatumGetBool(required_arg(fcinfo, 6, "materialized")));
	const char *business_date = text_arg(fcinfo, 5);
	List *degenerate_keys = list_arg(fcinfo, 4);
	ListCell *cell;

	hold_input(parent);
	fact->periodic = is_snapshot_table(parent);
	add_grain(fact);
	fact_attach_satellites(fact, list_arg(fcinfo, 2));

	if (PG_ARGISNULL(4))
		degenerate_keys = ((FactEnd *) linitial(fact_ends(fact)))->target->keys;
	foreach(cell, degenerate_keys)
		if (business_date == NULL || strcmp(business_date, lfirst(cell)) != 0)
			add_found(fact, lfirst(cell), PURPOSE_ATTRIBUTE);
	if (business_date != NULL)
		check_is_date(add_found(fact, business_date, PURPOSE_BUSINESS_DATE));
	fact_add_measures(fact, list_arg(fcinfo, 3), NIL, text_arg(fcinfo, 7), text_arg(fcinfo, 8));
	PG_RETURN_OID(mart_publish(fact));
}

/* Anything else could leave a fact's row without its member. */
static void
check_dimension_suits(const Mart *fact, const Mart *dimension)
{
	const char *name = name_sql(dimension->name, "");

	if (!dimension->complete)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("dimension %s is not complete", name),
				 errdetail("It has no row for a key that is not yet, or no longer, described."),
				 errhint("Create it with complete => true.")));
	if (dimension->materialized != fact->materialized)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("a %s fact cannot use the %s dimension %s",
							   fact->materialized ? "materialized" : "virtual",
							   fact->materialized ? "virtual" : "materialized", name),
						errdetail("Between a load and the next refresh, their keys would differ."),
						errhint("Create both with the same value of \"materialized\".")));
	check_joins_star(fact, dimension);
}

static void
refer_to_dates(Mart *fact, MartColumn *key, const char *date_column)
{
	const MartColumn *date = mart_column_for(fact, PURPOSE_BUSINESS_DATE);

	if (date_column != NULL)
	{
		(void) fact_find_source(fact, date_column, key);
		check_is_date(key);
	}
	else if (date != NULL)
	{
		key->node = date->node;
		key->relations = date->relations;
		key->sources = date->sources;
	}
	else
		column_add_source(key, 0, mart_base(fact),
						  fact->periodic ? "dv_snapshot_ts" : "dv_load_ts");
}

/* Where a fact has the hub in several roles, one of the names must tell which. */
static const FactEnd *
choose_end(Mart *fact, Oid hub, const List *roles)
{
	List *fitting = NIL;
	List *named = NIL;
	ListCell *cell;

	foreach(cell, fact_ends(fact))
	{
		FactEnd *end = lfirst(cell);

		if (end->target->relation != hub)
			continue;
		fitting = lappend(fitting, end);
		if (names_search(roles, end->role) >= 0)
			named = lappend(named, end);
	}
	if (fitting == NIL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("%s has no key of %s", qualified_name(mart_base(fact)),
							   qualified_name(hub)),
						errhint("Reach that hub across links, with the argument \"via\".")));
	if (list_length(fitting) > 1 && list_length(named) != 1)
		ereport(ERROR, (errcode(ERRCODE_AMBIGUOUS_PARAMETER),
						errmsg("%s has %s in several roles", qualified_name(mart_base(fact)),
							   qualified_name(hub)),
						errhint("Name one of them in the argument \"role\" or \"roles\".")));
	return linitial(list_length(fitting) > 1 ? named : fitting);
}

static void
refer_to_hub(Mart *fact, MartColumn *key, Oid hub, const List *via, const List *roles)
{
	List *hubs = NIL;
	List *hops;
	const FactEnd *end;
	ListCell *cell;

	foreach(cell, fact_ends(fact))
		hubs = lappend_oid(hubs, ((FactEnd *) lfirst(cell))->target->relation);
	hops = path_resolve(hubs, via, hub, roles);
	end = choose_end(fact, hops != NIL ? ((Hop *) linitial(hops))->from_hub : hub, roles);
	if (hops != NIL)
		key->node = path_follow(fact, mart_node(fact, end->node), end->column, hops)->id;
	else
		column_add_source(key, end->node, mart_node(fact, end->node)->relation, end->column);
}

Datum
dv_add_dimension(PG_FUNCTION_ARGS)
{
	Mart *fact = require_mart(
		mart_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "fact")))->relation, MART_FACT);
	const Mart *dimension =
		require_mart(DatumGetObjectId(required_arg(fcinfo, 1, "dimension")), MART_DIMENSION);
	char *role = PG_ARGISNULL(2) ? pstrdup(name_stem(dimension->name.name)) : text_arg(fcinfo, 2);
	List *via = list_arg(fcinfo, 3);
	MartColumn *key;

	check_name_length(role, "_key");
	if (dimension->kind == MART_DATES ? via != NIL : !PG_ARGISNULL(4))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("\"date_column\" is for a date dimension, and \"via\" for the others"),
				 errhint("Leave that argument out.")));

	key = mart_add_column(fact, psprintf("%s_key", role), PURPOSE_DIMENSION);
	key->dimension = dimension->relation;
	if (dimension->kind == MART_DATES)
		refer_to_dates(fact, key, text_arg(fcinfo, 4));
	else
	{
		check_dimension_suits(fact, dimension);
		refer_to_hub(fact, key, mart_base(dimension), via,
					 PG_ARGISNULL(5) ? list_make1(role) : list_arg(fcinfo, 5));
	}
	mart_publish(fact);
	PG_RETURN_VOID();
}
