/*
 * bridge.c
 *		Bridges: dv.create_bridge(), and reading their paths.
 *
 * SQL joins the links; when each path held is then read from the effectivity
 * satellites, as a PIT's pointers are.
 */
#include "postgres.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "catalog/layouts.h"
#include "catalog/rights.h"
#include "model/tables.h"
#include "pit/subjects.h"

PG_FUNCTION_INFO_V1(dv_create_bridge);

/* The primary key also has the snapshot and the hub. */
#define MAX_STEPS (INDEX_MAX_KEYS - 2)

typedef struct PathReader
{
	SubjectReader reader;
	Tuplestorestate *paths; /* since when it exists, since when it changed, and its keys */
	TupleTableSlot *slot;
} PathReader;

static Oid
role_hub(const Target *link, int role)
{
	return ((Target *) list_nth(link->hubs, role))->relation;
}

static bool
links_hub(const Target *link, Oid hub)
{
	for (int i = 0; i < list_length(link->hubs); i++)
		if (role_hub(link, i) == hub)
			return true;
	return false;
}

/* Of the roles that fit, the one that the user named for this step, else the only one. */
static int
choose_role(const Target *link, const List *fitting, const List *names, int step,
			const char *argument)
{
	const char *name = step < list_length(names) ? list_nth(names, step) : NULL;
	int role = name != NULL ? names_search(link->roles, name) : linitial_int(fitting);
	char *choices = "";
	const ListCell *cell;

	if (name != NULL ? list_member_int(fitting, role) : list_length(fitting) == 1)
		return role;

	foreach(cell, fitting)
		choices =
			sql_join(choices, ", ", quote_identifier(list_nth(link->roles, lfirst_int(cell))));
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 name != NULL
				 ? errmsg("link %s has no role \"%s\" that fits the path",
						  qualified_name(link->relation), name)
				 : errmsg("several roles of link %s fit the path", qualified_name(link->relation)),
			 errhint("In element %d of \"%s\", name one of: %s.", step + 1, argument, choices)));
}

static void
pg_attribute_noreturn() report_gap(Oid from, Oid link)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the path does not lead from %s to %s", qualified_name(from),
						   qualified_name(link)),
					errhint("List the links in order, each sharing a hub with the one before.")));
}

static void
choose_roles(const SnapshotTable *table, List *from_roles, List *to_roles)
{
	Oid hub = table->parent->relation;
	ListCell *cell;

	foreach(cell, table->steps)
	{
		Step *step = lfirst(cell);
		const Target *link = step->link;
		const Target *next;
		List *fitting = NIL;

		for (int i = 0; i < list_length(link->hubs); i++)
			if (role_hub(link, i) == hub)
				fitting = lappend_int(fitting, i);
		if (fitting == NIL)
			report_gap(hub, link->relation);
		step->from_role =
			choose_role(link, fitting, from_roles, foreach_current_index(cell), "from_roles");
		step->to_role = -1;
		if (step == llast(table->steps))
			break;

		next = ((Step *) lfirst(lnext(table->steps, cell)))->link;
		fitting = NIL;
		for (int i = 0; i < list_length(link->hubs); i++)
			if (i != step->from_role && links_hub(next, role_hub(link, i)))
				fitting = lappend_int(fitting, i);
		if (fitting == NIL)
			report_gap(link->relation, next->relation);
		step->to_role =
			choose_role(link, fitting, to_roles, foreach_current_index(cell), "to_roles");
		hub = role_hub(link, step->to_role);
	}
}

static void
add_step(SnapshotTable *table, Oid relation)
{
	Step *step = palloc0(sizeof(Step));

	step->key = table->nkeys;
	if ((step->link = lock_target(relation)) == NULL)
	{
		SatelliteKind kind;
		Input *satellite = satellite_input(relation, &step->link, &kind);

		if (satellite == NULL || kind != SATELLITE_EFFECTIVITY)
			step->link = NULL;
		else
		{
			satellite->key = step->key;
			table->satellites = lappend(table->satellites, satellite);
			table->inputs = list_append_unique_oid(table->inputs, step->link->relation);
		}
	}
	if (step->link == NULL || step->link->hubs == NIL)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("%s is not a link or an effectivity satellite", qualified_name(relation)),
				 errhint("A path lists only those; the hubs between them follow.")));

	table->inputs = list_append_unique_oid(table->inputs, relation);
	table->steps = lappend(table->steps, step);
	table->nkeys += list_length(step->link->roles);
}

/* A name that the path has had before gets the number of its step. */
static void
add_stem(SnapshotTable *table, const char *hash_column, int step)
{
	char *stem = pnstrdup(hash_column, strlen(hash_column) - strlen("_hk"));

	while (names_contain(table->stems, stem))
		stem = psprintf("%s_%d", stem, step);
	table->stems = lappend(table->stems, stem);
}

static const char *
role_column(const Step *step, int role)
{
	return step->link->layout->fields[TARGET_KEYS + role].name;
}

void
bridge_describe(SnapshotTable *table, List *from_roles, List *to_roles)
{
	ListCell *cell;

	table->nkeys = 1;
	table->inputs = list_make1_oid(table->parent->relation);
	foreach(cell, table->over)
		add_step(table, lfirst_oid(cell));
	choose_roles(table, from_roles, to_roles);

	add_stem(table, table->parent->hash_column, 0);
	foreach(cell, table->steps)
	{
		const Step *step = lfirst(cell);

		add_stem(table, step->link->hash_column, foreach_current_index(cell) + 1);
		for (int i = 0; i < list_length(step->link->roles); i++)
			if (i != step->from_role)
				add_stem(table, role_column(step, i), foreach_current_index(cell) + 1);
	}
}

/* Unlike other lists, these may have gaps. */
static List *
roles_arg(FunctionCallInfo fcinfo, int index, const char *argument, int most)
{
	List *roles = NIL;
	Datum *elements;
	bool *nulls;
	int count = 0;

	if (!PG_ARGISNULL(index))
		deconstruct_array(PG_GETARG_ARRAYTYPE_P(index), TEXTOID, -1, false, TYPALIGN_INT, &elements,
						  &nulls, &count);
	if (count > most)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("argument \"%s\" is too long for the path", argument),
				 errhint("A path enters each link by a role, and leaves each but the last.")));
	for (int i = 0; i < count; i++)
		roles = lappend(roles, nulls[i] ? NULL : TextDatumGetCString(elements[i]));
	return roles;
}

static void
note_unused_effectivity(const SnapshotTable *table)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT parent, satellite FROM dv.catalog_satellite"
							   " WHERE parent = ANY ($1) AND kind = 'effectivity'"
							   " ORDER BY satellite::text",
							   arg_relations(table->over)))
		ereport(NOTICE, (errmsg("the bridge keeps the relationships of %s after they end",
								qualified_name(row_oid((QueryRow *) lfirst(cell), 0))),
						 errhint("To leave those out, name %s in the path instead.",
								 qualified_name(row_oid((QueryRow *) lfirst(cell), 1)))));
}

Datum
dv_create_bridge(PG_FUNCTION_ARGS)
{
	Oid hub = DatumGetObjectId(required_arg(fcinfo, 1, "hub"));
	SnapshotTable table = {.parent = lock_target(hub), .over = list_arg(fcinfo, 2)};
	int nsteps = list_length(table.over);

	if (table.parent == NULL || table.parent->hubs != NIL)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("%s is not a hub", qualified_name(hub)),
				 errhint("A bridge starts at a table that dv.create_hub() made.")));
	if (nsteps == 0 || nsteps > MAX_STEPS)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a path must have from 1 to %d links", MAX_STEPS),
						errhint("List links, or their effectivity satellites.")));
	bridge_describe(&table, roles_arg(fcinfo, 6, "from_roles", nsteps),
					roles_arg(fcinfo, 7, "to_roles", nsteps - 1));
	note_unused_effectivity(&table);
	PG_RETURN_OID(snapshot_table_create(&table, fcinfo));
}

static char *
step_column(int step, const char *name)
{
	return psprintf("l%d.%s", step, quote_identifier(name));
}

/* All paths, as (born, k0, k1, ...).  A missing key leads nowhere. */
static char *
paths_query(const SnapshotTable *table)
{
	const Step *first = linitial(table->steps);
	char *keys = psprintf("%s AS k0", step_column(0, role_column(first, first->from_role)));
	char *links = "";
	char *times = "";
	char *conditions = "";
	char *reached = NULL;
	ListCell *cell;

	foreach(cell, table->steps)
	{
		const Step *step = lfirst(cell);
		int n = foreach_current_index(cell);
		char *entry = step_column(n, role_column(step, step->from_role));
		int key = step->key;

		links = sql_join(links, ", ", psprintf("%s l%d", qualified_name(step->link->relation), n));
		times = sql_join(times, ", ", step_column(n, "dv_load_ts"));
		conditions = sql_join(conditions, " AND ", psprintf("%s <> " ZERO_HASH_SQL, entry));
		if (reached != NULL)
			conditions = psprintf("%s AND %s = %s", conditions, entry, reached);
		if (step->to_role >= 0)
			reached = step_column(n, role_column(step, step->to_role));

		keys = psprintf("%s, %s AS k%d", keys, step_column(n, step->link->hash_column), key++);
		for (int i = 0; i < list_length(step->link->roles); i++)
			if (i != step->from_role)
				keys = psprintf("%s, %s AS k%d", keys, step_column(n, role_column(step, i)), key++);
	}
	return sql_fill("SELECT greatest({times}) AS born, {keys} FROM {links} WHERE {conditions}",
					"times", times, "keys", keys, "links", links, "conditions", conditions, NULL);
}

/* The paths through an input's changed keys: those there are now, and those that are stored. */
static const char changed_paths_template[] =
	"(WITH c AS (SELECT * FROM dv.changes_since({input}, {since}, {until}))"
	" SELECT dv_changed_from, p.* FROM ({paths}) p JOIN c ON c.dv_key = p.{key}"
	" UNION ALL"
	" SELECT dv_changed_from, 'infinity', {columns} FROM {bridge} b JOIN c ON c.dv_key = b.{column}"
	"  WHERE b.dv_snapshot_ts >= {earliest} AND b.dv_snapshot_ts >= c.dv_changed_from)";

typedef struct PathQuery
{
	const SnapshotTable *table;
	char *columns; /* the bridge's keys */
	char *branches;
	QueryArg args[MAX_STEPS * 2 * 4];
	int nargs;
} PathQuery;

static char *
add_argument(PathQuery *query, QueryArg argument)
{
	query->args[query->nargs++] = argument;
	return psprintf("$%d", query->nargs);
}

static const char *
key_column(const SnapshotTable *table, int key)
{
	return quote_identifier(table->layout->fields[key_field_of(key)].name);
}

static void
add_changes(PathQuery *query, const RefreshInput *input, int key)
{
	const SnapshotTable *table = query->table;

	if (input->changed_from == DT_NOEND)
		return;
	query->branches = sql_join(query->branches, " UNION ALL ",
							   sql_fill(changed_paths_template, "input",
										add_argument(query, arg_relation(input->relation)), "since",
										add_argument(query, arg_cursor(input->since)), "until",
										add_argument(query, arg_cursor(input->until)), "earliest",
										add_argument(query, arg_time(input->changed_from)), "paths",
										paths_query(table), "key", psprintf("k%d", key), "columns",
										query->columns, "bridge", qualified_name(table->relation),
										"column", key_column(table, key), NULL));
}

/* NULL if no link changed. */
static char *
subjects_query(PathQuery *query, const Refresh *refresh)
{
	const SnapshotTable *table = query->table;
	char *keys = "";
	ListCell *cell;

	query->columns = query->branches = "";
	for (int i = 0; i < table->nkeys; i++)
	{
		keys = sql_join(keys, ", ", psprintf("k%d", i));
		query->columns = sql_join(query->columns, ", ", psprintf("b.%s", key_column(table, i)));
	}
	if (refresh == NULL)
		return sql_fill("SELECT born, born, {keys} FROM ({paths}) p ORDER BY {keys}", "keys", keys,
						"paths", paths_query(table), NULL);

	foreach(cell, table->steps)
	{
		const Step *step = lfirst(cell);

		add_changes(query, refresh_input(refresh, step->link->relation), step->key);
	}
	foreach(cell, table->satellites)
	{
		const Input *satellite = lfirst(cell);

		add_changes(query, refresh_input(refresh, satellite->relation), satellite->key);
	}
	if (query->nargs == 0)
		return NULL;
	return sql_fill("SELECT min(born), min(dv_changed_from), {keys} FROM ({branches}) p"
					" GROUP BY {keys} ORDER BY {keys}",
					"keys", keys, "branches", query->branches, NULL);
}

static bool
next_path(SubjectReader *reader, Subject *subject)
{
	PathReader *paths = (PathReader *) reader;
	const Datum *values = paths->slot->tts_values;

	CHECK_FOR_INTERRUPTS();
	if (!tuplestore_gettupleslot(paths->paths, true, false, paths->slot))
		return false;
	slot_getallattrs(paths->slot);
	subject_reset(subject);
	subject->born = DatumGetTimestampTz(values[0]);
	subject->changed_from = DatumGetTimestampTz(values[1]);
	for (int i = 0; i < subject->table->nkeys; i++)
		subject->keys[i] = *DatumGetUUIDP(values[2 + i]);
	return true;
}

static void
close_paths(SubjectReader *reader)
{
	PathReader *paths = (PathReader *) reader;

	ExecDropSingleTupleTableSlot(paths->slot);
	tuplestore_end(paths->paths);
}

SubjectReader *
bridge_subjects(const SnapshotTable *table, const Refresh *refresh)
{
	PathReader *paths = palloc(sizeof(PathReader));
	TupleDesc desc = CreateTemplateTupleDesc(2 + table->nkeys);
	PathQuery query = {table};
	char *sql = subjects_query(&query, refresh);

	for (int i = 0; i < desc->natts; i++)
		TupleDescInitEntry(desc, (AttrNumber) (i + 1), NULL, i < 2 ? TIMESTAMPTZOID : UUIDOID, -1,
						   0);
	*paths = (PathReader){{next_path, close_paths},
						  tuplestore_begin_heap(false, false, work_mem),
						  MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple)};
	if (sql != NULL)
		query_store(paths->paths, relation_owner(table->relation), sql, query.args, query.nargs);
	return &paths->reader;
}
