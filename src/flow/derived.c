/*
 * derived.c
 *		Objects that are a function of other tables, and the frame of their refreshes.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "flow/derived.h"
#include "flow/trace.h"

void
derived_register(Oid object, const char *kind, const List *inputs)
{
	List *distinct = list_concat_unique_oid(NIL, inputs);
	ListCell *cell;

	require_writable_transaction();
	require_owner(object);
	wait_for_turn(object);
	foreach(cell, distinct)
	{
		LockRelationOid(lfirst_oid(cell), AccessShareLock);
		require_select(lfirst_oid(cell));
	}
	catalog_write("INSERT INTO dv.catalog_derived VALUES ($1, $2, $3, NULL)"
				  " ON CONFLICT (object) DO UPDATE SET kind = $2, inputs = $3, cursors = NULL",
				  arg_relation(object), arg_text(kind), arg_relations(distinct));
}

char *
derived_kind(Oid object)
{
	List *rows =
		catalog_read("SELECT kind FROM dv.catalog_derived WHERE object = $1", arg_relation(object));

	return rows != NIL ? row_text(linitial(rows), 0) : NULL;
}

List *
derived_inputs(Oid object)
{
	List *rows = catalog_read("SELECT inputs FROM dv.catalog_derived WHERE object = $1",
							  arg_relation(object));

	return rows != NIL ? row_list(linitial(rows), 0) : NIL;
}

List *
derived_upstream(Oid relation)
{
	List *found = catalog_read(
		"WITH RECURSIVE upstream (relation) AS ("
		"    SELECT $1 UNION"
		"    SELECT next FROM upstream u, LATERAL ("
		"        SELECT unnest(inputs) FROM dv.catalog_derived WHERE object = u.relation UNION ALL"
		"        SELECT s.source FROM dv.catalog_feed f JOIN dv.catalog_source s ON s.id = f.source_id"
		"         WHERE f.relation = u.relation) AS n (next))"
		"SELECT array_agg(relation) FROM upstream",
		arg_relation(relation));

	return row_list(linitial(found), 0);
}

void
derived_acquire(Oid object)
{
	ListCell *cell;

	require_writable_transaction();
	require_owner(object);
	wait_for_turn(object);
	LockRelationOid(object, AccessShareLock);

	/* A table that is rewritten after a snapshot was taken looks empty to it. */
	foreach(cell, derived_inputs(object))
		LockRelationOid(lfirst_oid(cell), AccessShareLock);
}

static void
survey_change(const pg_uuid_t *key, TimestampTz from, void *argument)
{
	RefreshInput *input = argument;

	input->changed_from = Min(input->changed_from, from);
	input->nchanges++;
}

static RefreshInput *
survey_input(Oid relation, Jsonb *since)
{
	RefreshInput *input = palloc(sizeof(RefreshInput));

	*input = (RefreshInput){relation, .changed_from = DT_NOBEGIN, .latest_delivery = DT_NOBEGIN};
	if (!is_traced(relation))
		return input;

	input->since = since;
	input->until = change_cursor(relation);
	input->latest_delivery = latest_delivery(relation);
	input->changed_from = DT_NOEND;
	if (!changes_visit(relation, since, input->until, survey_change, input))
		input->changed_from = DT_NOBEGIN;
	return input;
}

Refresh *
refresh_begin(Oid object, Snapshot snapshot)
{
	Refresh *refresh = palloc(sizeof(Refresh));
	List *inputs = catalog_read("SELECT input, nullif(cursors -> (place::int - 1), 'null')"
								"  FROM dv.catalog_derived,"
								"       unnest(inputs) WITH ORDINALITY AS i (input, place)"
								" WHERE object = $1 ORDER BY place",
								arg_relation(object));
	ListCell *cell;

	*refresh = (Refresh){object, RegisterSnapshot(snapshot ? snapshot : GetTransactionSnapshot()),
						 NIL, DT_NOEND, DT_NOBEGIN};
	PushCopiedSnapshot(refresh->snapshot);
	UpdateActiveSnapshotCommandId();
	foreach(cell, inputs)
	{
		QueryRow *row = lfirst(cell);
		RefreshInput *input =
			survey_input(row_oid(row, 0), row->nulls[1] ? NULL : DatumGetJsonbP(row->values[1]));

		refresh->inputs = lappend(refresh->inputs, input);
		refresh->changed_from = Min(refresh->changed_from, input->changed_from);
		refresh->latest_delivery = Max(refresh->latest_delivery, input->latest_delivery);
	}
	PopActiveSnapshot();
	return refresh;
}

const RefreshInput *
refresh_input(const Refresh *refresh, Oid relation)
{
	ListCell *cell;

	foreach(cell, refresh->inputs)
		if (((RefreshInput *) lfirst(cell))->relation == relation)
			return lfirst(cell);
	elog(ERROR, "%s is not an input of %s", qualified_name(relation),
		 qualified_name(refresh->object));
}

bool
refresh_finds_empty(const Refresh *refresh)
{
	Relation table = table_open(refresh->object, AccessShareLock);
	bool is_empty = RelationGetNumberOfBlocks(table) == 0;

	table_close(table, NoLock);
	return is_empty;
}

void
refresh_start_over(Refresh *refresh)
{
	ListCell *cell;

	foreach(cell, refresh->inputs)
	{
		RefreshInput *input = lfirst(cell);

		input->since = NULL;
		input->changed_from = DT_NOBEGIN;
	}
	refresh->changed_from = DT_NOBEGIN;
}

List *
refresh_query(const Refresh *refresh, const char *sql, const QueryArg *args, int nargs)
{
	return query_run_at(refresh->snapshot, relation_owner(refresh->object), sql, args, nargs);
}

void
refresh_end(Refresh *refresh)
{
	ArrayBuildState *cursors = initArrayResult(JSONBOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, refresh->inputs)
	{
		Jsonb *until = ((RefreshInput *) lfirst(cell))->until;

		accumArrayResult(cursors, PointerGetDatum(until), until == NULL, JSONBOID,
						 CurrentMemoryContext);
	}
	catalog_write("UPDATE dv.catalog_derived SET cursors = to_jsonb($2)"
				  " WHERE object = $1 AND cursors IS DISTINCT FROM to_jsonb($2)",
				  arg_relation(refresh->object),
				  (QueryArg){JSONBARRAYOID, makeArrayResult(cursors, CurrentMemoryContext)});
	UnregisterSnapshot(refresh->snapshot);
}
