/*
 * mart.h
 *		The definition of a mart, as the catalog holds it.
 *
 * A mart is a list of columns over a tree of nodes.  Node 0 is the table that
 * it stands on; each other node is reached from an earlier one, and has at
 * most one row for it at any time.
 */
#ifndef DV_MART_H
#define DV_MART_H

#include "utils/date.h"

#include "flow/derived.h"
#include "model/names.h"

/* A mart reads only marts of an earlier kind. */
typedef enum MartKind
{
	MART_DATES,
	MART_DIMENSION,
	MART_FACT,
	MART_AGGREGATE,
	MART_WIDE_VIEW
} MartKind;

typedef enum Reach
{
	REACH_BASE,
	REACH_COLUMN, /* a hash key in the parent's own row */
	REACH_LINK, /* an effectivity satellite that the parent drives */
	REACH_MASTER, /* the same, again and again, or else the parent itself */
	REACH_REFERENCE /* the values of some of the mart's columns */
} Reach;

typedef struct MartNode
{
	int id;
	int parent;
	Reach reach;
	Oid relation; /* a hub, link, PIT, bridge or fact; none for a reference table */
	Oid via;
	const char *from_column; /* of the parent's relation, in a fact */
	const char *to_column; /* of via */
	List *key; /* the places of the columns that look up a reference table */
	List *satellites;
} MartNode;

typedef enum Purpose
{
	PURPOSE_KEY, /* a key that the mart makes */
	PURPOSE_GRAIN, /* what identifies the base's row */
	PURPOSE_ATTRIBUTE,
	PURPOSE_VALID_FROM,
	PURPOSE_VALID_TO,
	PURPOSE_IS_CURRENT,
	PURPOSE_DELETED,
	PURPOSE_BUSINESS_DATE,
	PURPOSE_DIMENSION,
	PURPOSE_MEASURE,
	PURPOSE_ROW_COUNT
} Purpose;

typedef struct MartColumn
{
	int place;
	const char *name;
	Purpose purpose;
	int node;
	List *relations; /* its value is the first of these that is not NULL */
	List *sources; /* the column of each */
	Oid dimension;
	const char *unit;
	const char *aggregation;
} MartColumn;

typedef struct Mart
{
	Oid relation; /* none until it is first made */
	NewName name;
	Oid owner;
	MartKind kind;
	bool materialized;
	bool history;
	bool complete;
	bool periodic; /* a fact with a row per snapshot */
	DateADT first_date;
	DateADT last_date;
	List *nodes;
	List *columns;
} Mart;

#define mart_node(mart, id) ((MartNode *) list_nth((mart)->nodes, id))
#define mart_column(mart, place) ((MartColumn *) list_nth((mart)->columns, place))
#define mart_base(mart) (mart_node(mart, 0)->relation)

/* Its kind among the derived objects. */
#define MART_KIND "mart"

#define GHOST_TIME_SQL "'1900-01-01 00:00+00'::timestamptz"

/* definition.c */

extern Mart *mart_begin(const char *name, MartKind kind, Oid base, bool materialized);
extern Mart *mart_read(Oid relation); /* or NULL */
extern void mart_write(const Mart *mart);

/* Reads a mart of this kind that is about to be built upon. */
extern Mart *require_mart(Oid relation, MartKind kind);

/* Returns the node that is reached in this way, which is added if it is new. */
extern MartNode *mart_reach(Mart *mart, MartNode node);

extern MartColumn *mart_add_column(Mart *mart, const char *name, Purpose purpose);
extern void column_add_source(MartColumn *column, int node, Oid relation, const char *source);
extern List *mart_column_names(const Mart *mart);
extern MartColumn *require_mart_column(const Mart *mart, const char *name);
extern MartColumn *mart_column_for(const Mart *mart, Purpose purpose); /* the first, or NULL */

/* Every relation that it reads. */
extern List *mart_inputs(const Mart *mart);

/* values.c */

extern Oid attribute_type(Oid relation, const char *name);

/* The type that holds the values of all its sources. */
extern Oid column_source_type(const MartColumn *column);
extern Oid column_type(const Mart *mart, const MartColumn *column);

/* A column's value in a type, from the SQL for each of its sources. */
extern char *column_value(const MartColumn *column, const List *sources, Oid type);

/* Appends "value AS name" to a select list. */
extern char *select_item(const char *list, const char *value, const char *name);

/* Of a table with a history: its key, and the ordering of a key's rows under the alias v. */
extern const char *key_column(Oid table);
extern bool has_sequence(Oid table);
extern char *version_order(Oid table, const char *direction);

/* dimension_query.c */

extern char *dimension_query(const Mart *dimension);

/* fact_query.c */

typedef enum FactRows
{
	FACT_LIVE,
	FACT_AS_OF, /* the time $1 */
	FACT_OF_KEYS /* the live rows of the base's keys in $1 */
} FactRows;

extern char *fact_query(const Mart *fact, FactRows rows);
extern bool is_time_type(Oid type);

/* A date or timestamp, read as UTC. */
extern char *time_sql(const char *value, Oid type);

/* date_dimension.c */

extern char *dates_query(const Mart *dates);
extern char *date_key(const Mart *dates, const char *date);
extern Oid date_column_type(int place);
extern const char *date_column_comment(int place);

/* summary.c: aggregates and wide views */

extern char *summary_query(const Mart *summary);
extern void aggregate_add_measures(Mart *aggregate, const List *measures);

/* relation.c */

extern char *mart_query(const Mart *mart);

/* Makes the view or the empty table, or adapts it to added columns and changed types. */
extern void mart_define(Mart *mart);

/* Has a view read nothing until it is defined again. */
extern void mart_detach(const Mart *mart);

/* Gives a filled table the keys and indexes for its columns from this place on. */
extern void mart_index(const Mart *mart, int first_new);
extern List *mart_primary_key(const Mart *mart);

/* comments.c */

extern void mart_comment(const Mart *mart, int first_new);

/* changes.c */

/* The versions of a dimension that a refresh removed or cut short, each with the time of the cut. */
typedef struct Cuts
{
	Oid dimension;
	QueryArg keys;
	QueryArg times;
} Cuts;

/*
 * The hash keys of the base whose rows may have changed, as an array, which is
 * NULL if there are none.  False if they cannot be told from the rest.
 */
extern bool changed_keys(const Mart *mart, const Refresh *refresh, const List *cuts,
						 QueryArg *keys);

/* star.c */

extern List *star_members(Oid relation); /* all that is refreshed with it; NIL for a view */
extern void mart_refresh(Oid relation, NullableDatum until);

/* For a view of a materialized fact, that fact; for any other relation, itself. */
extern Oid mart_to_refresh(Oid relation);

/* Waits for the turn of a mart that is to be changed, and reads it. */
extern Mart *mart_acquire(Oid relation);

/* Stores a new or changed definition, and brings the relation in line with it. */
extern Oid mart_publish(Mart *mart);

/* Refuses to materialize a mart on a materialized one of another owner. */
extern void check_joins_star(const Mart *mart, const Mart *input);

#endif
