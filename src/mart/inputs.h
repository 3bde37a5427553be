/*
 * inputs.h
 *		Checking the tables, paths and columns that a user names for a mart.
 */
#ifndef DV_INPUTS_H
#define DV_INPUTS_H

#include "mart/mart.h"

/* inputs.c */

/* What a mart needs to know of a satellite or reference table, whose source may be gone. */
typedef struct InputTable
{
	Oid relation;
	SatelliteKind kind;
	Oid parent;
	List *driving_roles;
	List *key; /* the names of a reference table's key */
	List *payload; /* the other names */
} InputTable;

/* Keeps a relation from being dropped or altered until the transaction ends. */
extern void hold_input(Oid relation);
extern void require_readable(Oid relation, Oid role);

extern Target *input_target(Oid relation);
extern InputTable *input_table(Oid relation);
extern List *input_tables(const List *relations);
extern List *relation_column_names(Oid relation);

/* Refuses a satellite, unless it is of this parent and one of the kinds in the mask. */
#define KIND(kind) (1 << (kind))
extern void check_satellite(const InputTable *table, Oid parent, int kinds);

/* The i-th of the names that a user gave for so many columns, or else the default. */
extern const char *given_name(const List *names, int count, int i, const char *otherwise);

/* path.c */

/* One step across a link, from the role that drives its effectivity satellite. */
typedef struct Hop
{
	Oid effectivity;
	Oid from_hub;
	const char *from_role;
	Oid to_hub;
	const char *to_column;
} Hop;

/*
 * The hops from one of some hubs across links or effectivity satellites to a
 * hub, which may be left open.  Roles settle where a link offers a choice.
 */
extern List *path_resolve(const List *from_hubs, const List *via, Oid to_hub, const List *roles);

/* Adds the nodes of a path to a mart, and returns the last. */
extern MartNode *path_follow(Mart *mart, MartNode *start, const char *from_column,
							 const List *hops);

/* fact_parts.c */

/* A hub or link whose key each row of a fact has. */
typedef struct FactEnd
{
	int node; /* whose row has it */
	const char *column;
	const char *role;
	const Target *target;
} FactEnd;

extern bool is_snapshot_table(Oid relation);
extern List *fact_ends(Mart *fact);

/* Is it what a row of the fact is about, rather than something that many rows share? */
extern bool is_own_node(const Mart *fact, const MartNode *node);

extern void fact_attach_satellites(Mart *fact, const List *satellites);

/* Makes a column show what a user's name means, and returns that name exactly. */
extern const char *fact_find_source(Mart *fact, const char *name, MartColumn *column);

/* measures.c */

extern void fact_add_measures(Mart *fact, const List *columns, const List *names, const char *unit,
							  const char *aggregation);

#endif
