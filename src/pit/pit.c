/*
 * pit.c
 *		Point-in-time tables: dv.create_pit(), and reading their keys.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "flow/trace.h"
#include "pit/subjects.h"
#include "store/spool.h"
#include "store/timeline.h"

PG_FUNCTION_INFO_V1(dv_create_pit);

#define THE_PARENT (-1)

/* A row of the parent or of a satellite; or a change to one, from that time on. */
typedef struct KeyItem
{
	SpoolItem item;
	int satellite;
	bool deleted;
} KeyItem;

typedef struct KeyReader
{
	SubjectReader reader;
	Spool *spool;
	bool has_changes; /* rather than rows */
	int satellite; /* whose items are being added */
} KeyReader;

void
pit_describe(SnapshotTable *table)
{
	const char *hash_column = table->parent->hash_column;
	ListCell *cell;

	table->nkeys = 1;
	table->npointers = list_length(table->over);
	table->inputs = lcons_oid(table->parent->relation, list_copy(table->over));
	table->stems = list_make1(pnstrdup(hash_column, strlen(hash_column) - strlen("_hk")));
	foreach(cell, table->over)
	{
		Oid relation = lfirst_oid(cell);
		Target *parent;
		SatelliteKind kind;
		Input *input;

		lock_target(relation);
		if ((input = satellite_input(relation, &parent, &kind)) == NULL)
			ereport(ERROR,
					(errcode(ERRCODE_WRONG_OBJECT_TYPE),
					 errmsg("%s is not a satellite with a history", qualified_name(relation)),
					 errhint("Name standard, multi-active, effectivity or status satellites.")));
		if (parent->relation != table->parent->relation)
			ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
							errmsg("%s is not a satellite of %s", qualified_name(relation),
								   qualified_name(table->parent->relation)),
							errhint("To cross a link, call dv.create_bridge().")));
		table->satellites = lappend(table->satellites, input);
		table->stems = lappend(table->stems, get_rel_name(relation));
	}
}

Datum
dv_create_pit(PG_FUNCTION_ARGS)
{
	Oid parent = DatumGetObjectId(required_arg(fcinfo, 1, "parent"));
	SnapshotTable table = {.parent = lock_target(parent), .over = list_arg(fcinfo, 2)};

	if (table.parent == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a hub or link", qualified_name(parent)),
						errhint("Name a table that dv.create_hub() or dv.create_link() made.")));
	if (table.over == NIL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a PIT table needs a satellite"), errhint("Name at least one.")));
	pit_describe(&table);
	PG_RETURN_OID(snapshot_table_create(&table, fcinfo));
}

static void
add_rows(KeyReader *keys, const Input *input)
{
	Store *store = store_open_unchecked(input->relation, input->layout, AccessShareLock);

	store_scan(store);
	while (store_next(store))
	{
		bool deleted = DatumGetBool(store_value(store, TL_DELETED));
		KeyItem row = {
			{*store_hash(store, TL_KEY), timeline_position(store)}, keys->satellite, deleted};

		if (!hash_equal(&row.item.key, &zero_hash))
			spool_add(keys->spool, &row, sizeof(row), NULL, 0);
	}
	store_close(store);
}

static void
add_change(const pg_uuid_t *key, TimestampTz from, void *argument)
{
	KeyReader *keys = argument;
	KeyItem change = {{*key, {from, 0}}, keys->satellite};

	if (!hash_equal(key, &zero_hash))
		spool_add(keys->spool, &change, sizeof(change), NULL, 0);
}

static bool
next_key(SubjectReader *reader, Subject *subject)
{
	KeyReader *keys = (KeyReader *) reader;
	const SpoolItem *first = spool_peek(keys->spool);
	KeyItem *next;

	if (first == NULL)
		return false;
	subject_reset(subject);
	subject->keys[0] = first->key;
	if (keys->has_changes)
	{
		subject->changed_from = first->at.time;
		memset(subject->changed, false, subject->table->npointers * sizeof(bool));
	}
	else
	{
		subject->born = DT_NOEND;
		subject->lacks_events = false;
	}

	while ((next = spool_take(keys->spool, subject->keys)) != NULL)
	{
		if (keys->has_changes && next->satellite != THE_PARENT)
			subject->changed[next->satellite] = true;
		else if (next->satellite != THE_PARENT)
			subject_add_event(subject,
							  (SubjectEvent){next->item.at, next->satellite, next->deleted});
		else if (!keys->has_changes)
			subject->born = next->item.at.time;
		spool_release(keys->spool, next);
	}
	return true;
}

static void
close_keys(SubjectReader *reader)
{
	spool_free(((KeyReader *) reader)->spool);
}

SubjectReader *
pit_subjects(const SnapshotTable *table, const Refresh *refresh)
{
	KeyReader *keys = palloc(sizeof(KeyReader));

	*keys = (KeyReader){{next_key, close_keys}, spool_create(spool_pool_create()), refresh != NULL};
	for (keys->satellite = THE_PARENT; keys->satellite < table->npointers; keys->satellite++)
	{
		const Input *input = keys->satellite == THE_PARENT
								 ? target_input(table->parent)
								 : list_nth(table->satellites, keys->satellite);
		const RefreshInput *changes;

		if (refresh == NULL)
		{
			add_rows(keys, input);
			continue;
		}
		changes = refresh_input(refresh, input->relation);
		if (!changes_visit(input->relation, changes->since, changes->until, add_change, keys))
			elog(ERROR, "lost the changes to %s", qualified_name(input->relation));
	}
	return &keys->reader;
}
