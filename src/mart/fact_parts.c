/*
 * fact_parts.c
 *		The hubs, links, satellites and columns that a fact's row can reach.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "catalog/layouts.h"
#include "mart/inputs.h"
#include "pit/snapshot_table.h"

/* A column under its own name, and under that of its satellite or role. */
typedef struct Candidate
{
	const FactEnd *end;
	Oid relation;
	const char *source;
	const char *long_name;
} Candidate;

bool
is_snapshot_table(Oid relation)
{
	return catalog_read("SELECT FROM dv.catalog_snapshot WHERE object = $1",
						arg_relation(relation)) != NIL;
}

static List *
add_end(List *ends, int node, const char *column, const Target *target)
{
	FactEnd *end = palloc(sizeof(FactEnd));

	*end = (FactEnd){node, column, pnstrdup(column, strlen(column) - strlen("_hk")), target};
	return lappend(ends, end);
}

static MartNode *
end_node(Mart *fact, const FactEnd *end)
{
	if (end->target->relation == mart_base(fact))
		return mart_node(fact, 0);
	return mart_reach(fact, (MartNode){.parent = end->node,
									   .reach = REACH_COLUMN,
									   .relation = end->target->relation,
									   .from_column = end->column});
}

static List *
bridge_ends(const SnapshotTable *bridge)
{
	List *targets = list_make1(bridge->parent);
	List *ends = NIL;
	ListCell *cell;

	foreach(cell, bridge->steps)
	{
		const Step *step = lfirst(cell);

		targets = list_concat(lappend(targets, step->link),
							  list_delete_nth_cell(list_copy(step->link->hubs), step->from_role));
	}
	foreach(cell, targets)
		ends =
			add_end(ends, 0, bridge->layout->fields[key_field_of(foreach_current_index(cell))].name,
					lfirst(cell));
	return ends;
}

List *
fact_ends(Mart *fact)
{
	const SnapshotTable *snapshots = fact->periodic ? snapshot_table_read(mart_base(fact)) : NULL;
	const Target *target = snapshots != NULL ? snapshots->parent : input_target(mart_base(fact));
	List *ends = add_end(NIL, 0, target->hash_column, target);

	if (snapshots != NULL && snapshots->steps != NIL)
		return bridge_ends(snapshots);
	for (int i = 0; i < list_length(target->roles); i++)
		ends = add_end(ends, end_node(fact, linitial(ends))->id,
					   psprintf("%s_hk", (char *) list_nth(target->roles, i)),
					   list_nth(target->hubs, i));
	return ends;
}

bool
is_own_node(const Mart *fact, const MartNode *node)
{
	return fact->periodic ? node->parent == 0 : node->id == 0;
}

static const FactEnd *
satellite_end(Mart *fact, const InputTable *satellite)
{
	const FactEnd *found = NULL;
	ListCell *cell;

	foreach(cell, fact_ends(fact))
	{
		const FactEnd *end = lfirst(cell);

		if (end->target->relation != satellite->parent)
			continue;
		if (found != NULL)
			ereport(ERROR,
					(errcode(ERRCODE_AMBIGUOUS_PARAMETER),
					 errmsg("%s describes a hub that %s has in several roles",
							qualified_name(satellite->relation), qualified_name(mart_base(fact))),
					 errhint("Add it as a dimension, in one of those roles.")));
		found = end;
	}
	if (found == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("%s describes neither %s nor one of its hubs",
						qualified_name(satellite->relation), qualified_name(mart_base(fact))),
				 errhint("Add it as a dimension, or bring its values here with a rule.")));
	return found;
}

void
fact_attach_satellites(Mart *fact, const List *satellites)
{
	ListCell *cell;

	foreach(cell, input_tables(satellites))
	{
		const InputTable *satellite = lfirst(cell);
		MartNode *node;

		check_satellite(satellite, satellite->parent,
						KIND(SATELLITE_STANDARD) | KIND(SATELLITE_EFFECTIVITY) |
							KIND(SATELLITE_STATUS));
		node = end_node(fact, satellite_end(fact, satellite));
		node->satellites = list_append_unique_oid(node->satellites, satellite->relation);
	}
}

static List *
add_candidates(List *candidates, const FactEnd *end, Oid relation, const char *prefix)
{
	ListCell *cell;

	foreach(cell, relation_column_names(relation))
	{
		Candidate *candidate = palloc(sizeof(Candidate));

		*candidate = (Candidate){end, relation, lfirst(cell),
								 psprintf("%s_%s", prefix, (char *) lfirst(cell))};
		candidates = lappend(candidates, candidate);
	}
	return candidates;
}

static const Candidate *
choose_candidate(const List *candidates, const char *name, const char **exact)
{
	List *names = NIL;
	const Candidate *chosen = NULL;
	const ListCell *cell;
	int found;

	foreach(cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);

		if (!names_contain(names, candidate->source))
			names = lappend(names, pstrdup(candidate->source));
		names = lappend(names, pstrdup(candidate->long_name));
	}
	if (names == NIL || (found = names_search(names, name)) < 0)
		return NULL;

	*exact = list_nth(names, found);
	foreach(cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);

		if (strcmp(candidate->source, *exact) != 0 && strcmp(candidate->long_name, *exact) != 0)
			continue;
		if (chosen != NULL)
			ereport(ERROR,
					(errcode(ERRCODE_AMBIGUOUS_COLUMN),
					 errmsg("column name \"%s\" is ambiguous", name),
					 errhint("Write \"%s\" or \"%s\".", chosen->long_name, candidate->long_name)));
		chosen = candidate;
	}
	return chosen;
}

/* The satellites come first, then the fact's hub or link, then the hubs of a link. */
const char *
fact_find_source(Mart *fact, const char *name, MartColumn *column)
{
	List *tiers[3] = {NIL, NIL, NIL};
	ListCell *cell;
	ListCell *satellite;

	foreach(cell, fact->nodes)
		foreach(satellite, ((MartNode *) lfirst(cell))->satellites)
			tiers[0] =
				add_candidates(tiers[0], satellite_end(fact, input_table(lfirst_oid(satellite))),
							   lfirst_oid(satellite), get_rel_name(lfirst_oid(satellite)));
	foreach(cell, fact_ends(fact))
	{
		const FactEnd *end = lfirst(cell);
		int tier = foreach_current_index(cell) == 0 ? 1 : 2;

		tiers[tier] = add_candidates(tiers[tier], end, end->target->relation, end->role);
	}

	for (int i = 0; i < lengthof(tiers); i++)
	{
		const char *exact;
		const Candidate *chosen = choose_candidate(tiers[i], name, &exact);

		if (chosen == NULL)
			continue;
		column_add_source(column, end_node(fact, chosen->end)->id, chosen->relation,
						  chosen->source);
		return exact;
	}
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("neither %s, its hubs nor the fact's satellites have a column \"%s\"",
						   qualified_name(mart_base(fact)), name),
					errhint("A rule can compute it.")));
}
