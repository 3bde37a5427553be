/*
 * drop.c
 *		Keeping the catalog true when generated tables are dropped.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "fmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"

PG_FUNCTION_INFO_V1(dv_forget_dropped);

/* The dropped relations, if the catalog knows any of them. */
static List *
dropped_objects(void)
{
	List *dropped = NIL;
	ListCell *cell;

	foreach(cell, catalog_read("SELECT objid FROM pg_event_trigger_dropped_objects()"
							   " WHERE classid = $1 AND objsubid = 0 AND NOT is_temporary"
							   "   AND object_type IN ('table', 'view')",
							   arg_oid(OIDOID, RelationRelationId)))
		dropped = lappend_oid(dropped, row_oid((QueryRow *) lfirst(cell), 0));
	if (dropped == NIL ||
		catalog_read(
			"SELECT FROM dv.catalog_source WHERE source = ANY ($1) UNION ALL "
			"SELECT FROM dv.catalog_target WHERE target = ANY ($1) UNION ALL "
			"SELECT FROM dv.catalog_satellite WHERE satellite = ANY ($1) UNION ALL "
			"SELECT FROM dv.catalog_derived WHERE object = ANY ($1) OR inputs && $1 UNION ALL "
			"SELECT FROM dv.catalog_part WHERE part = ANY ($1)",
			arg_relations(dropped)) == NIL)
		return NIL;
	return dropped;
}

static void
refuse_if_needed(QueryArg dropped)
{
	List *needy = catalog_read(
		"SELECT needy FROM ("
		"    SELECT target FROM dv.catalog_target WHERE hubs && $1 UNION ALL"
		"    SELECT satellite FROM dv.catalog_satellite WHERE parent = ANY ($1) UNION ALL"
		"    SELECT object FROM dv.catalog_derived WHERE inputs && $1 UNION ALL"
		"    SELECT owner FROM dv.catalog_part"
		"     WHERE part = ANY ($1) AND role NOT IN ('current', 'history', 'changes')"
		") AS n (needy) WHERE needy <> ALL ($1) ORDER BY needy::text LIMIT 1",
		dropped);

	if (needy != NIL)
	{
		char *name = qualified_name(row_oid((QueryRow *) linitial(needy), 0));

		ereport(ERROR, (errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
						errmsg("cannot drop a table that %s needs", name),
						errhint("Drop %s first, or in the same statement.", name)));
	}
}

/* Has the sources that fed a dropped table read their model again. */
static void
invalidate_sources(QueryArg dropped)
{
	ListCell *cell;

	foreach(cell,
			catalog_read("SELECT source FROM ("
						 "    SELECT source FROM dv.catalog_mapping WHERE target = ANY ($1)"
						 "    UNION"
						 "    SELECT source FROM dv.catalog_satellite WHERE satellite = ANY ($1)"
						 ") AS s WHERE source <> ALL ($1)",
						 dropped))
		CacheInvalidateRelcacheByRelid(row_oid((QueryRow *) lfirst(cell), 0));
}

Datum
dv_forget_dropped(PG_FUNCTION_ARGS)
{
	List *objects;
	List *parts;
	QueryArg dropped;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not fired by the event trigger manager");
	if ((objects = dropped_objects()) == NIL)
		PG_RETURN_VOID();

	dropped = arg_relations(objects);
	refuse_if_needed(dropped);
	invalidate_sources(dropped);

	parts = catalog_write(
		"WITH sources AS (DELETE FROM dv.catalog_source WHERE source = ANY ($1)),"
		"     columns AS (DELETE FROM dv.catalog_column WHERE source = ANY ($1)),"
		"     loads AS (DELETE FROM dv.load_log WHERE source = ANY ($1)),"
		"     targets AS (DELETE FROM dv.catalog_target WHERE target = ANY ($1)),"
		"     mappings AS (DELETE FROM dv.catalog_mapping"
		"                   WHERE source = ANY ($1) OR target = ANY ($1)),"
		"     satellites AS (DELETE FROM dv.catalog_satellite WHERE satellite = ANY ($1)),"
		"     feeds AS (DELETE FROM dv.catalog_feed WHERE relation = ANY ($1)),"
		"     derived AS (DELETE FROM dv.catalog_derived WHERE object = ANY ($1)),"
		"     rules AS (DELETE FROM dv.catalog_rule WHERE rule = ANY ($1)),"
		"     snapshots AS (DELETE FROM dv.catalog_snapshot WHERE object = ANY ($1)),"
		"     marts AS (DELETE FROM dv.catalog_mart WHERE mart = ANY ($1)),"
		"     nodes AS (DELETE FROM dv.catalog_mart_node WHERE mart = ANY ($1)),"
		"     mart_columns AS (DELETE FROM dv.catalog_mart_column WHERE mart = ANY ($1)),"
		"     marks AS (DELETE FROM dv.catalog_sensitive WHERE satellite = ANY ($1)),"
		"     orphans AS (UPDATE dv.catalog_satellite SET source = NULL, mapped = false"
		"                  WHERE source = ANY ($1) AND satellite <> ALL ($1))"
		"DELETE FROM dv.catalog_part WHERE owner = ANY ($1) OR part = ANY ($1) RETURNING part",
		dropped);

	/* The tables that only served a dropped one go with it. */
	foreach(cell, parts)
	{
		ObjectAddress part = {RelationRelationId, row_oid((QueryRow *) lfirst(cell), 0), 0};

		if (get_rel_name(part.objectId) == NULL)
			continue;
		AcquireDeletionLock(&part, 0);
		performDeletion(&part, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	}
	PG_RETURN_VOID();
}
