/*
 * store_write.c
 *		Writing a generated table.
 *
 * Like COPY, this goes around the planner but not around the table's own
 * rules: defaults, generated columns, constraints, indexes and triggers all
 * apply.  Each batch of inserts is one statement to the triggers.  Updates and
 * deletes fire row triggers only.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "datavault.h"
#include "store/position.h"
#include "store/store.h"

#define BATCH_ROWS 1000
#define BATCH_BYTES ((Size) 64 * 1024)
#define WAL_HANDOVER_BYTES ((uint64) 4 * 1024 * 1024)

/* Below this, building an index afresh saves too little to block readers for. */
#define BULK_MIN_ROWS 10000

struct StoreWriter
{
	EState *estate;
	ResultRelInfo *target;
	EPQState recheck;
	bool defers_indexes;

	/* The row being formed, and the defaults of columns that users added. */
	Datum *values;
	bool *nulls;
	ExprState **defaults;

	List *slots;
	int nbatched;
	Size batched_bytes;
	TransitionCaptureState *transitions;
};

static void
prepare_defaults(Store *store)
{
	TupleDesc desc = RelationGetDescr(store->relation);
	bool *is_ours = palloc0(desc->natts * sizeof(bool));

	for (int i = 0; i < store->layout->nfields; i++)
		if (store->columns[i] >= 0)
			is_ours[store->columns[i]] = true;

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		Expr *expression;

		store->writer->nulls[i] = true;
		if (is_ours[i] || column->attisdropped || column->attgenerated)
			continue;
		expression = (Expr *) build_column_default(store->relation, i + 1);
		if (expression == NULL)
			continue;
		if (store->writer->defaults == NULL)
			store->writer->defaults = palloc0(desc->natts * sizeof(ExprState *));
		store->writer->defaults[i] = ExecInitExpr(expression_planner(expression), NULL);
	}
}

static void
begin_writing(Store *store, bool defers_indexes)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);
	StoreWriter *writer = palloc0(sizeof(StoreWriter));
	int natts = RelationGetNumberOfAttributes(store->relation);
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	store->writer = writer;
	writer->estate = CreateExecutorState();
	MemoryContextSwitchTo(writer->estate->es_query_cxt);

	entry->rtekind = RTE_RELATION;
	entry->relid = RelationGetRelid(store->relation);
	entry->relkind = RELKIND_RELATION;
	entry->rellockmode = RowExclusiveLock;
	ExecInitRangeTable(writer->estate, list_make1(entry));
	writer->estate->es_snapshot = store->snapshot;
	writer->target = makeNode(ResultRelInfo);
	ExecInitResultRelation(writer->estate, writer->target, 1);
	EvalPlanQualInit(&writer->recheck, writer->estate, NULL, NIL, -1);

	writer->defers_indexes = defers_indexes;
	if (!defers_indexes)
		ExecOpenIndices(writer->target, false);

	writer->values = palloc0(natts * sizeof(Datum));
	writer->nulls = palloc0(natts * sizeof(bool));
	prepare_defaults(store);
	MemoryContextSwitchTo(caller);
}

static StoreWriter *
get_writer(Store *store)
{
	if (store->writer == NULL)
		begin_writing(store, false);
	return store->writer;
}

static bool
is_empty(Store *store)
{
	Snapshot own = store->snapshot;
	bool empty;

	store->snapshot = RegisterSnapshot(GetLatestSnapshot());
	store_scan(store);
	empty =
		!store_next(store) || (store->layout->has_ghost &&
							   hash_equal(store_hash(store, 0), &zero_hash) && !store_next(store));
	store_end_reading(store);
	UnregisterSnapshot(store->snapshot);
	store->snapshot = own;
	return empty;
}

void
store_expect(Store *store, int64 nrows)
{
	Relation relation = store->relation;

	/* A trigger, or an outer query, might use the indexes in the meantime. */
	if (!enable_shortcuts || nrows < BULK_MIN_ROWS || store->writer != NULL ||
		relation->trigdesc != NULL || relation->rd_refcnt > 1)
		return;
	if (!is_empty(store) || !ConditionalLockRelation(relation, AccessExclusiveLock))
		return;
	if (!is_empty(store))
	{
		UnlockRelation(relation, AccessExclusiveLock);
		return;
	}
	store->was_empty = true;
	begin_writing(store, true);
}

/* Forms a row in the first slot that the batch does not use. */
static TupleTableSlot *
form_row(Store *store, const Datum *values, const bool *nulls)
{
	StoreWriter *writer = get_writer(store);
	TupleDesc desc = RelationGetDescr(store->relation);
	MemoryContext caller = MemoryContextSwitchTo(writer->estate->es_query_cxt);
	TupleTableSlot *slot;
	HeapTuple tuple;

	for (int i = 0; i < store->layout->nfields; i++)
	{
		if (store->columns[i] < 0)
			continue;
		writer->values[store->columns[i]] = values[i];
		writer->nulls[store->columns[i]] = nulls[i];
	}
	for (int i = 0; writer->defaults != NULL && i < desc->natts; i++)
		if (writer->defaults[i] != NULL)
			writer->values[i] = ExecEvalExprSwitchContext(
				writer->defaults[i], GetPerTupleExprContext(writer->estate), &writer->nulls[i]);

	if (writer->nbatched == list_length(writer->slots))
		writer->slots =
			lappend(writer->slots, ExecInitExtraTupleSlot(writer->estate, desc, &TTSOpsHeapTuple));
	slot = list_nth(writer->slots, writer->nbatched);
	tuple = heap_form_tuple(desc, writer->values, writer->nulls);
	tuple->t_tableOid = RelationGetRelid(store->relation);
	ExecStoreHeapTuple(tuple, slot, true);
	slot->tts_tableOid = tuple->t_tableOid;
	writer->batched_bytes += tuple->t_len;
	MemoryContextSwitchTo(caller);
	return slot;
}

/* Returns the memory context to go back to. */
static MemoryContext
begin_statement(StoreWriter *writer, CmdType command)
{
	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer->estate));
	ResultRelInfo *target = writer->target;

	writer->estate->es_output_cid = GetCurrentCommandId(true);
	if (target->ri_TrigDesc == NULL)
		return caller;

	AfterTriggerBeginQuery();
	if (command == CMD_INSERT)
	{
		writer->transitions = MakeTransitionCaptureState(
			target->ri_TrigDesc, RelationGetRelid(target->ri_RelationDesc), CMD_INSERT);
		ExecBSInsertTriggers(writer->estate, target);
	}
	return caller;
}

static void
end_statement(StoreWriter *writer, CmdType command, MemoryContext caller)
{
	if (writer->target->ri_TrigDesc != NULL)
	{
		if (command == CMD_INSERT)
			ExecASInsertTriggers(writer->estate, writer->target, writer->transitions);
		AfterTriggerEndQuery(writer->estate);
	}
	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(writer->estate);
}

/* What must happen before a row is inserted; false if a trigger drops it. */
static bool
admit_row(StoreWriter *writer, TupleTableSlot *slot)
{
	ResultRelInfo *target = writer->target;
	TupleConstr *constraints = RelationGetDescr(target->ri_RelationDesc)->constr;

	if (target->ri_TrigDesc != NULL && target->ri_TrigDesc->trig_insert_before_row &&
		!ExecBRInsertTriggers(writer->estate, target, slot))
		return false;
	if (constraints != NULL && constraints->has_generated_stored)
		ExecComputeStoredGenerated(target, writer->estate, slot, CMD_INSERT);

	/* NOT NULL alone is no reason to take a row without NULLs apart. */
	if (constraints != NULL && (constraints->num_check > 0 ||
								HeapTupleHasNulls(ExecFetchSlotHeapTuple(slot, false, NULL))))
		ExecConstraints(target, slot, writer->estate);
	if (target->ri_RelationDesc->rd_rel->relispartition)
		ExecPartitionCheck(target, slot, writer->estate, true);
	return true;
}

/*
 * The WAL writer naps for up to seconds unless a commit wakes it.  Woken, it
 * writes and syncs on another core what the load would have to wait for.
 */
static void
hand_over_wal(void)
{
	static XLogRecPtr handed_over = InvalidXLogRecPtr;

	if (XactLastRecEnd < handed_over + WAL_HANDOVER_BYTES)
		return;
	handed_over = XactLastRecEnd;
	XLogSetAsyncXactLSN(handed_over);
}

static void
flush_batch(Store *store)
{
	StoreWriter *writer = store->writer;
	TupleTableSlot *admitted[BATCH_ROWS];
	int nadmitted = 0;
	MemoryContext caller;

	if (writer->nbatched == 0)
		return;

	caller = begin_statement(writer, CMD_INSERT);
	for (int i = 0; i < writer->nbatched; i++)
		if (admit_row(writer, list_nth(writer->slots, i)))
			admitted[nadmitted++] = list_nth(writer->slots, i);

	table_multi_insert(store->relation, admitted, nadmitted, writer->estate->es_output_cid,
					   writer->defers_indexes ? TABLE_INSERT_SKIP_FSM : 0, NULL);

	for (int i = 0; i < nadmitted && !writer->defers_indexes; i++)
	{
		List *recheck = ExecInsertIndexTuples(writer->target, admitted[i], writer->estate, false,
											  false, NULL, NIL);

		ExecARInsertTriggers(writer->estate, writer->target, admitted[i], recheck,
							 writer->transitions);
	}
	end_statement(writer, CMD_INSERT, caller);

	for (int i = 0; i < writer->nbatched; i++)
		ExecClearTuple(list_nth(writer->slots, i));
	writer->nbatched = 0;
	writer->batched_bytes = 0;
	hand_over_wal();
}

void
store_insert(Store *store, const Datum *values, const bool *nulls)
{
	form_row(store, values, nulls);
	if (++store->writer->nbatched == BATCH_ROWS || store->writer->batched_bytes >= BATCH_BYTES)
		flush_batch(store);
}

void
store_delete(Store *store, ItemPointer row)
{
	StoreWriter *writer = get_writer(store);
	MemoryContext caller = begin_statement(writer, CMD_DELETE);
	TupleTableSlot named = {.tts_tid = *row};

	ExecSimpleRelationDelete(writer->target, writer->estate, &writer->recheck, &named);
	end_statement(writer, CMD_DELETE, caller);
}

/* The protocol of ON CONFLICT DO NOTHING; false if another insert won. */
static bool
insert_speculatively(Store *store, TupleTableSlot *slot, List *arbiter)
{
	StoreWriter *writer = store->writer;
	MemoryContext caller = begin_statement(writer, CMD_INSERT);
	bool conflict = false;

	if (admit_row(writer, slot))
	{
		uint32 token = SpeculativeInsertionLockAcquire(GetCurrentTransactionId());
		List *recheck;

		table_tuple_insert_speculative(store->relation, slot, writer->estate->es_output_cid, 0,
									   NULL, token);
		recheck = ExecInsertIndexTuples(writer->target, slot, writer->estate, false, true,
										&conflict, arbiter);
		table_tuple_complete_speculative(store->relation, slot, token, !conflict);
		SpeculativeInsertionLockRelease(GetCurrentTransactionId());
		if (!conflict)
			ExecARInsertTriggers(writer->estate, writer->target, slot, recheck,
								 writer->transitions);
	}
	end_statement(writer, CMD_INSERT, caller);
	hand_over_wal();
	return !conflict;
}

/* Makes the latest row with this key the current one, once its writer has ended. */
static bool
find_latest(Store *store, Datum key)
{
	SnapshotData dirty = {.snapshot_type = SNAPSHOT_DIRTY};
	Snapshot own = store->snapshot;

	for (;;)
	{
		TransactionId writer;
		bool found;

		store_seek(store, key, ForwardScanDirection);
		store->probe->xs_snapshot = &dirty;
		found = store_next(store);
		store->probe->xs_snapshot = own;

		writer = TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
		if (!found || !TransactionIdIsValid(writer))
			return found;
		if (dirty.speculativeToken != 0)
			SpeculativeInsertionWait(dirty.xmin, dirty.speculativeToken);
		else
			XactLockTableWait(writer, store->relation, &store->slot->tts_tid, XLTW_InsertIndex);
	}
}

bool
store_claim(Store *store, const Datum *values, const bool *nulls)
{
	if (store->was_empty)
	{
		store_insert(store, values, nulls);
		return true;
	}
	while (!find_latest(store, values[0]))
		if (insert_speculatively(store, form_row(store, values, nulls),
								 list_make1_oid(RelationGetRelid(store->index))))
			return true;
	return false;
}

/* Triggers on UPDATE OF a column go by this. */
static void
declare_updated_columns(Store *store)
{
	RangeTblEntry *entry = exec_rt_fetch(1, store->writer->estate);
	MemoryContext caller = MemoryContextSwitchTo(store->writer->estate->es_query_cxt);

	for (int i = 0; i < store->layout->nfields; i++)
		if (store->columns[i] >= 0 && !list_member_int(store->layout->primary_key, i))
			entry->updatedCols = bms_add_member(
				entry->updatedCols, store->columns[i] + 1 - FirstLowInvalidHeapAttributeNumber);
	MemoryContextSwitchTo(caller);
}

bool
store_replace(Store *store, const Datum *values, const bool *nulls)
{
	StoreWriter *writer = get_writer(store);
	ItemPointerData row = store->slot->tts_tid;
	TM_FailureData failure;
	TupleTableSlot *slot;
	MemoryContext caller;

	if (table_tuple_lock(store->relation, &row, store->snapshot, store->slot,
						 GetCurrentCommandId(true), LockTupleNoKeyExclusive, LockWaitBlock, 0,
						 &failure) != TM_Ok)
		return false;

	/* Columns that users added keep their values. */
	slot_getallattrs(store->slot);
	slot = MakeSingleTupleTableSlot(RelationGetDescr(store->relation), &TTSOpsVirtual);
	memcpy(slot->tts_values, store->slot->tts_values, store->slot->tts_nvalid * sizeof(Datum));
	memcpy(slot->tts_isnull, store->slot->tts_isnull, store->slot->tts_nvalid * sizeof(bool));
	for (int i = 0; i < store->layout->nfields; i++)
	{
		slot->tts_values[store->columns[i]] = values[i];
		slot->tts_isnull[store->columns[i]] = nulls[i];
	}
	ExecStoreVirtualTuple(slot);

	if (writer->target->ri_TrigDesc != NULL)
		declare_updated_columns(store);
	caller = begin_statement(writer, CMD_UPDATE);
	ExecSimpleRelationUpdate(writer->target, writer->estate, &writer->recheck, store->slot, slot);
	end_statement(writer, CMD_UPDATE, caller);
	ExecDropSingleTupleTableSlot(slot);
	return true;
}

void
store_finish_writing(Store *store)
{
	StoreWriter *writer = store->writer;

	flush_batch(store);
	EvalPlanQualEnd(&writer->recheck);
	ExecResetTupleTable(writer->estate->es_tupleTable, false);
	ExecCloseResultRelations(writer->estate);
	ExecCloseRangeTableRelations(writer->estate);
	FreeExecutorState(writer->estate);
	CommandCounterIncrement();

	if (writer->defers_indexes)
	{
		ReindexParams params = {0};

		PushActiveSnapshot(GetTransactionSnapshot());
		reindex_relation(RelationGetRelid(store->relation), REINDEX_REL_CHECK_CONSTRAINTS, &params);
		PopActiveSnapshot();
	}
}
