/*
 * store.h
 *		Direct access to a generated table: index probes, scans and writes.
 *
 * Rows go in and out as arrays in the order of the table's Layout.
 */
#ifndef DV_STORE_H
#define DV_STORE_H

#include "access/genam.h"
#include "access/relscan.h"
#include "access/sdir.h"
#include "nodes/execnodes.h"
#include "utils/uuid.h"

#include "store/layout.h"

typedef struct StoreWriter StoreWriter;

typedef struct Store
{
	const Layout *layout;
	Relation relation;
	MemoryContext context;
	Snapshot snapshot;
	int *columns; /* for each field, its index in the relation, or -1 */
	TupleTableSlot *slot;

	/* It held no row but a ghost when it was opened, so probes are skipped. */
	bool was_empty;

	Relation index;
	IndexScanDesc probes[INDEX_MAX_KEYS]; /* by number of conditions, less one */
	IndexScanDesc probe; /* the one under way */
	ScanDirection direction;
	TableScanDesc scan;

	StoreWriter *writer;
} Store;

/*
 * Opens a table of the current user's for writing.  Reads see what was
 * committed, or written by this transaction, up to now.
 */
extern Store *store_open(Oid table, const Layout *layout);

/*
 * The same for a caller that has done its own check of rights.  With
 * AccessShareLock, it reads as part of the running query.
 */
extern Store *store_open_unchecked(Oid table, const Layout *layout, LOCKMODE lockmode);

extern void store_close(Store *store);

/* For a table that only this source writes, and that often has no rows at all. */
extern void store_skip_probes_if_unused(Store *store);

/* Starts a probe for the rows whose first lookup field has this value. */
extern void store_seek(Store *store, Datum key, ScanDirection direction);

/* The same in ascending order, for those whose third lies in this range too. */
extern void store_seek_sequences(Store *store, Datum key, int64 least, int64 greatest);

/* Starts a probe for the row that has these values in all lookup fields. */
extern void store_seek_row(Store *store, const Datum *values);

/* Starts a probe for the rows whose first lookup field is a greater hash. */
extern void store_seek_after(Store *store, Datum key);

/* The same for those where it is a greater number. */
extern void store_seek_range(Store *store, int64 after, ScanDirection direction);

/* Starts a scan of all rows, in no order. */
extern void store_scan(Store *store);

/* Steps to the next row of the probe or scan. */
extern bool store_next(Store *store);

/* One field of that row, valid until the next step. */
static inline Datum
store_field(Store *store, int field, bool *isnull)
{
	if (store->columns[field] < 0)
	{
		*isnull = true;
		return (Datum) 0;
	}
	return slot_getattr(store->slot, store->columns[field] + 1, isnull);
}

/* The same for a field that is not NULL, or zero where the table lacks it. */
static inline Datum
store_value(Store *store, int field)
{
	bool isnull;

	return store_field(store, field, &isnull);
}

/* The same for a hash, which the table must have. */
static inline pg_uuid_t *
store_hash(Store *store, int field)
{
	pg_uuid_t *hash = DatumGetUUIDP(store_value(store, field));

	Assert(hash != NULL);
	return hash;
}

/* All fields of that row, copied into the current memory context. */
extern void store_copy_row(Store *store, Datum *values, bool *nulls);

/* store_write.c */

/*
 * Announces about this many rows.  If they are many and the table is empty,
 * it may be locked, and have its indexes built when it is closed.
 */
extern void store_expect(Store *store, int64 nrows);

extern void store_insert(Store *store, const Datum *values, const bool *nulls);
extern void store_delete(Store *store, ItemPointer row);

/*
 * For tables that other sources write too.  Inserts the row, unless one has
 * its primary key: then that becomes the current row, and the result is false.
 */
extern bool store_claim(Store *store, const Datum *values, const bool *nulls);

/* Replaces the current row; false if another transaction changed it first. */
extern bool store_replace(Store *store, const Datum *values, const bool *nulls);

/* Between store.c and store_write.c. */
extern void store_end_reading(Store *store);
extern void store_finish_writing(Store *store);

#endif
