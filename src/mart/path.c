/*
 * path.c
 *		Finding the way across a chain of many-to-one links.
 *
 * Only an effectivity satellite with one driving role promises that a key has
 * at most one relationship at a time, so no other link can be crossed.
 */
#include "postgres.h"

#include "catalog/query.h"
#include "mart/inputs.h"

/* The effectivity satellites that a step may mean, as hops that have no end yet. */
static List *
departures(Oid via)
{
	List *hops = NIL;
	ListCell *cell;

	hold_input(via);
	foreach(cell,
			catalog_read("SELECT satellite, hubs[driving_roles[1] + 1], roles[driving_roles[1] + 1]"
						 "  FROM dv.catalog_satellite JOIN dv.catalog_target ON target = parent"
						 " WHERE $1 IN (satellite, parent) AND cardinality(driving_roles) = 1",
						 arg_relation(via)))
	{
		QueryRow *row = lfirst(cell);
		Hop *hop = palloc(sizeof(Hop));

		*hop = (Hop){row_oid(row, 0), row_oid(row, 1), row_text(row, 2)};
		hops = lappend(hops, hop);
	}
	if (hops == NIL)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("%s is not known to be many-to-one", qualified_name(via)),
			 errhint("Name an effectivity satellite whose driving key is one role, or its link.")));
	return hops;
}

static Hop *
choose_departure(Oid via, const List *from_hubs)
{
	Hop *chosen = NULL;
	ListCell *cell;

	foreach(cell, departures(via))
	{
		if (!list_member_oid(from_hubs, ((Hop *) lfirst(cell))->from_hub))
			continue;
		if (chosen != NULL)
			ereport(ERROR,
					(errcode(ERRCODE_AMBIGUOUS_PARAMETER),
					 errmsg("link %s has several effectivity satellites", qualified_name(via)),
					 errhint("Name one of them instead of the link.")));
		chosen = lfirst(cell);
	}
	if (chosen == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("the path does not lead to the driving key of %s", qualified_name(via)),
				 errhint("A link is crossed from its driving key; list the links in that order.")));
	return chosen;
}

/* With no hubs to choose from, any will do. */
static void
choose_arrival(Hop *hop, const List *to_hubs, const List *roles)
{
	const Target *link = target_read(input_table(hop->effectivity)->parent);
	List *fitting = NIL;
	List *named = NIL;
	int role;

	for (int i = 0; i < list_length(link->roles); i++)
	{
		if (strcmp(list_nth(link->roles, i), hop->from_role) == 0 ||
			(to_hubs != NIL &&
			 !list_member_oid(to_hubs, ((Target *) list_nth(link->hubs, i))->relation)))
			continue;
		fitting = lappend_int(fitting, i);
		if (names_search(roles, list_nth(link->roles, i)) >= 0)
			named = lappend_int(named, i);
	}
	if (fitting == NIL)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("link %s does not lead to %s", qualified_name(link->relation),
						to_hubs != NIL ? qualified_name(linitial_oid(to_hubs)) : "a hub"),
				 errhint("A link is crossed from its driving key; list the links in that order.")));
	if (list_length(fitting) > 1 && list_length(named) != 1)
		ereport(ERROR, (errcode(ERRCODE_AMBIGUOUS_PARAMETER),
						errmsg("link %s leads on in several roles", qualified_name(link->relation)),
						errhint("Name one of them in the argument \"roles\".")));

	role = linitial_int(list_length(fitting) > 1 ? named : fitting);
	hop->to_hub = ((Target *) list_nth(link->hubs, role))->relation;
	hop->to_column = psprintf("%s_hk", (char *) list_nth(link->roles, role));
}

List *
path_resolve(const List *from_hubs, const List *via, Oid to_hub, const List *roles)
{
	List *hops = NIL;

	for (int i = 0; i < list_length(via); i++)
	{
		Hop *hop = choose_departure(list_nth_oid(via, i), from_hubs);
		List *to_hubs = NIL;
		ListCell *cell;

		if (i + 1 < list_length(via))
			foreach(cell, departures(list_nth_oid(via, i + 1)))
				to_hubs = lappend_oid(to_hubs, ((Hop *) lfirst(cell))->from_hub);
		else if (OidIsValid(to_hub))
			to_hubs = list_make1_oid(to_hub);
		choose_arrival(hop, to_hubs, roles);
		hops = lappend(hops, hop);
		from_hubs = list_make1_oid(hop->to_hub);
	}
	return hops;
}

MartNode *
path_follow(Mart *mart, MartNode *start, const char *from_column, const List *hops)
{
	MartNode *node = start;
	const ListCell *cell;

	foreach(cell, hops)
	{
		const Hop *hop = lfirst(cell);

		node = mart_reach(mart, (MartNode){.parent = node->id,
										   .reach = REACH_LINK,
										   .relation = hop->to_hub,
										   .via = hop->effectivity,
										   .from_column = node == start ? from_column : NULL,
										   .to_column = hop->to_column});
	}
	return node;
}
