/*
 * store.c
 *		Opening and reading a generated table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "datavault.h"
#include "store/store.h"

static void
pg_attribute_noreturn() report_altered(Store *store, const char *detail)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("table \"%s\" was altered outside datavault",
						   RelationGetRelationName(store->relation)),
					errdetail_internal("%s", detail), errhint("Reverse that change.")));
}

/* Columns go by name: a restore changes their numbers. */
static void
bind_columns(Store *store)
{
	TupleDesc desc = RelationGetDescr(store->relation);
	int column = 0;

	store->columns = palloc(store->layout->nfields * sizeof(int));
	for (int i = 0; i < store->layout->nfields; i++)
	{
		const Field *field = &store->layout->fields[i];
		int tried = 0;

		store->columns[i] = -1;
		if (field->name == NULL)
			continue;

		/* They are mostly in order, so go on from the last one. */
		for (; tried < desc->natts; tried++, column = (column + 1) % desc->natts)
			if (strcmp(NameStr(TupleDescAttr(desc, column)->attname), field->name) == 0)
				break;
		if (tried == desc->natts || TupleDescAttr(desc, column)->atttypid != field->type)
			report_altered(store, psprintf("It needs a column \"%s\" of type %s.", field->name,
										   format_type_be(field->type)));
		if (field->not_null && !TupleDescAttr(desc, column)->attnotnull)
			report_altered(store, psprintf("Its column \"%s\" must be NOT NULL.", field->name));
		store->columns[i] = column;
	}
}

Store *
store_open_unchecked(Oid table, const Layout *layout, LOCKMODE lockmode)
{
	Store *store = palloc0(sizeof(Store));

	store->layout = layout;
	store->context = CurrentMemoryContext;
	store->relation = table_open(table, lockmode);
	if (store->relation->rd_rel->relkind != RELKIND_RELATION)
		report_altered(store, "It must be an ordinary table.");
	bind_columns(store);
	store->slot = table_slot_create(store->relation, NULL);
	store->snapshot = RegisterSnapshot(lockmode == AccessShareLock ? GetActiveSnapshot()
																   : GetTransactionSnapshot());
	return store;
}

Store *
store_open(Oid table, const Layout *layout)
{
	Store *store;

	require_owner(table);
	store = store_open_unchecked(table, layout, RowExclusiveLock);
	if (store->relation->rd_rel->relrowsecurity &&
		check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
		ereport(
			ERROR,
			(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			 errmsg("row-level security applies to the owner of table \"%s\"",
					RelationGetRelationName(store->relation)),
			 errdetail("A load must see and write all of its history."),
			 errhint("Use ALTER TABLE NO FORCE ROW LEVEL SECURITY, or a role with BYPASSRLS.")));
	return store;
}

void
store_skip_probes_if_unused(Store *store)
{
	store->was_empty = enable_shortcuts && RelationGetNumberOfBlocks(store->relation) == 0;
}

static void
end_scan(Store *store)
{
	if (store->scan != NULL)
		table_endscan(store->scan);
	store->scan = NULL;
}

void
store_end_reading(Store *store)
{
	ExecClearTuple(store->slot);
	end_scan(store);
	for (int i = 0; i < lengthof(store->probes); i++)
	{
		if (store->probes[i] != NULL)
			index_endscan(store->probes[i]);
		store->probes[i] = NULL;
	}
	if (store->index != NULL)
		index_close(store->index, NoLock);
	store->index = NULL;
	store->probe = NULL;
}

void
store_close(Store *store)
{
	store_end_reading(store);
	if (store->writer != NULL)
		store_finish_writing(store);
	ExecDropSingleTupleTableSlot(store->slot);
	UnregisterSnapshot(store->snapshot);
	table_close(store->relation, NoLock);
}

static bool
is_lookup_index(const Store *store, Relation index)
{
	Form_pg_index form = index->rd_index;
	ListCell *cell;

	if (index->rd_rel->relam != BTREE_AM_OID || !form->indisvalid ||
		form->indnkeyatts != list_length(store->layout->lookup) ||
		RelationGetIndexPredicate(index) != NIL)
		return false;
	foreach(cell, store->layout->lookup)
	{
		int i = foreach_current_index(cell);

		if (form->indkey.values[i] != store->columns[lfirst_int(cell)] + 1 ||
			index->rd_indoption[i] != 0)
			return false;
	}
	return true;
}

static Relation
lookup_index(Store *store)
{
	ListCell *cell;

	if (store->index != NULL)
		return store->index;
	foreach(cell, RelationGetIndexList(store->relation))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (is_lookup_index(store, index))
			return store->index = index;
		index_close(index, AccessShareLock);
	}
	report_altered(store, "An index that it was created with is missing.");
}

static void
start_probe(Store *store, ScanKey conditions, int nconditions, ScanDirection direction)
{
	IndexScanDesc *probe = &store->probes[nconditions - 1];

	end_scan(store);
	if (store->was_empty)
		return;
	if (*probe == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(store->context);

		*probe =
			index_beginscan(store->relation, lookup_index(store), store->snapshot, nconditions, 0);
		MemoryContextSwitchTo(caller);
	}
	index_rescan(*probe, conditions, nconditions, NULL, 0);
	store->probe = *probe;
	store->direction = direction;
}

void
store_seek(Store *store, Datum key, ScanDirection direction)
{
	Oid type = store->layout->fields[linitial_int(store->layout->lookup)].type;
	ScanKeyData condition;

	ScanKeyInit(&condition, 1, BTEqualStrategyNumber, type == UUIDOID ? F_UUID_EQ : F_INT8EQ, key);
	start_probe(store, &condition, 1, direction);
}

void
store_seek_sequences(Store *store, Datum key, int64 least, int64 greatest)
{
	ScanKeyData conditions[3];

	ScanKeyInit(&conditions[0], 1, BTEqualStrategyNumber, F_UUID_EQ, key);
	ScanKeyInit(&conditions[1], 3, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(least));
	ScanKeyInit(&conditions[2], 3, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(greatest));
	start_probe(store, conditions, 3, ForwardScanDirection);
}

void
store_seek_row(Store *store, const Datum *values)
{
	ScanKeyData conditions[INDEX_MAX_KEYS];
	ListCell *cell;

	foreach(cell, store->layout->lookup)
		ScanKeyInit(&conditions[foreach_current_index(cell)],
					(AttrNumber) (foreach_current_index(cell) + 1), BTEqualStrategyNumber,
					store->layout->fields[lfirst_int(cell)].type == UUIDOID ? F_UUID_EQ : F_INT8EQ,
					values[lfirst_int(cell)]);
	start_probe(store, conditions, list_length(store->layout->lookup), ForwardScanDirection);
}

void
store_seek_after(Store *store, Datum key)
{
	ScanKeyData condition;

	ScanKeyInit(&condition, 1, BTGreaterStrategyNumber, F_UUID_GT, key);
	start_probe(store, &condition, 1, ForwardScanDirection);
}

void
store_seek_range(Store *store, int64 after, ScanDirection direction)
{
	ScanKeyData condition;

	ScanKeyInit(&condition, 1, BTGreaterStrategyNumber, F_INT8GT, Int64GetDatum(after));
	start_probe(store, &condition, 1, direction);
}

void
store_scan(Store *store)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);

	end_scan(store);
	store->scan = table_beginscan(store->relation, store->snapshot, 0, NULL);
	MemoryContextSwitchTo(caller);
}

bool
store_next(Store *store)
{
	MemoryContext caller;
	bool found;

	CHECK_FOR_INTERRUPTS();
	if (store->scan != NULL)
		return table_scan_getnextslot(store->scan, ForwardScanDirection, store->slot);
	if (store->was_empty)
		return false;

	/* An index scan allocates as it goes, and keeps that for later probes. */
	caller = MemoryContextSwitchTo(store->context);
	found = index_getnext_slot(store->probe, store->direction, store->slot);
	MemoryContextSwitchTo(caller);
	return found;
}

void
store_copy_row(Store *store, Datum *values, bool *nulls)
{
	TupleDesc desc = RelationGetDescr(store->relation);
	Datum *all_values = palloc(desc->natts * (sizeof(Datum) + sizeof(bool)));
	bool *all_nulls = (bool *) (all_values + desc->natts);

	heap_deform_tuple(ExecCopySlotHeapTuple(store->slot), desc, all_values, all_nulls);
	for (int i = 0; i < store->layout->nfields; i++)
	{
		int column = store->columns[i];

		nulls[i] = column < 0 || all_nulls[column];
		values[i] = nulls[i] ? (Datum) 0 : all_values[column];
	}
	pfree(all_values);
}
