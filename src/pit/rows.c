/*
 * rows.c
 *		Writing the rows of a PIT table or bridge.
 *
 * History comes subject by subject, but the primary key begins with the
 * snapshot.  So each row is first kept once, with the stretch of snapshots that
 * have it.  When memory is used up, or at the end, those are written snapshot
 * by snapshot: the index gets its entries in order, and a snapshot's rows lie
 * together.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pit/rows.h"
#include "store/spool.h"

#define NO_STRETCH PG_INT32_MAX

/* The row's keys and pointers follow. */
typedef struct Stretch
{
	int32 end; /* the first added snapshot without it */
	int32 next; /* in a list of stretches, which is in key order */
} Stretch;

typedef struct StretchList
{
	int32 first;
	int32 last;
} StretchList;

struct RowWriter
{
	const SnapshotTable *table;
	const Times *added;
	Store *store;
	bool may_defer_indexes;
	Datum *values;
	bool *nulls;
	pg_uuid_t *stored_keys;
	Position *stored_pointers;

	Size keys_size;
	Size pointers_size;
	Size stretch_size;
	char *stretches;
	int nstretches;
	int capacity;
	int max_stretches;
	int64 nrows; /* that they stand for */
	StretchList *starting; /* at each added snapshot */
};

static void
forget_stretches(RowWriter *writer)
{
	writer->nstretches = 0;
	writer->nrows = 0;
	for (int i = 0; i < writer->added->count; i++)
		writer->starting[i].first = NO_STRETCH;
}

RowWriter *
rows_open(const SnapshotTable *table, const Times *added, bool is_empty)
{
	RowWriter *writer = palloc0(sizeof(RowWriter));

	writer->table = table;
	writer->added = added;
	writer->store = store_open(table->relation, table->layout);
	writer->may_defer_indexes = is_empty;
	writer->values = palloc0(table->layout->nfields * sizeof(Datum));
	writer->nulls = palloc0(table->layout->nfields * sizeof(bool));

	writer->keys_size = table->nkeys * sizeof(pg_uuid_t);
	writer->pointers_size = table->npointers * sizeof(Position);
	writer->stored_keys = palloc(writer->keys_size);
	writer->stored_pointers = palloc(writer->pointers_size);

	/* The spool that the subjects come from keeps the other half. */
	writer->stretch_size = sizeof(Stretch) + writer->keys_size + writer->pointers_size;
	writer->max_stretches =
		(int) (Min(load_memory_budget() / 2, MaxAllocSize) / writer->stretch_size);
	writer->capacity = 16;
	writer->stretches = palloc(writer->capacity * writer->stretch_size);
	writer->starting = palloc(added->count * sizeof(StretchList));
	forget_stretches(writer);
	return writer;
}

void
row_read(const SnapshotTable *table, Store *store, pg_uuid_t *keys, Position *pointers)
{
	slot_getallattrs(store->slot);
	for (int i = 0; i < table->nkeys; i++)
		keys[i] = *store_hash(store, key_field_of(i));
	for (int i = 0; i < table->npointers; i++)
	{
		int field = pointer_field_of(table, i);

		pointers[i] = (Position){DatumGetTimestampTz(store_value(store, field + POINTER_LOAD_TS)),
								 DatumGetInt64(store_value(store, field + POINTER_LOAD_SEQ))};
	}
}

static void
set_values(RowWriter *writer, TimestampTz time, const pg_uuid_t *keys, const Position *pointers)
{
	const SnapshotTable *table = writer->table;

	writer->values[ROW_SNAPSHOT] = TimestampTzGetDatum(time);
	for (int i = 0; i < table->nkeys; i++)
		writer->values[key_field_of(i)] = UUIDPGetDatum(&keys[i]);
	for (int i = 0; i < table->npointers; i++)
	{
		Datum *values = writer->values + pointer_field_of(table, i);

		values[POINTER_KEY] = UUIDPGetDatum(pointers[i].time == GHOST_TIME ? &zero_hash : keys);
		values[POINTER_LOAD_TS] = TimestampTzGetDatum(pointers[i].time);
		values[POINTER_LOAD_SEQ] = Int64GetDatum(pointers[i].sequence);
	}
}

void
rows_remove_snapshot(RowWriter *writer, TimestampTz time)
{
	store_seek(writer->store, TimestampTzGetDatum(time), ForwardScanDirection);
	while (store_next(writer->store))
		store_delete(writer->store, &writer->store->slot->tts_tid);
}

void
rows_repair(RowWriter *writer, Subject *subject, TimestampTz time)
{
	Store *store = writer->store;
	bool has_row = subject_advance(subject, time);

	set_values(writer, time, subject->keys, subject->pointers);
	store_seek_row(store, writer->values);
	if (store_next(store))
	{
		row_read(writer->table, store, writer->stored_keys, writer->stored_pointers);
		if (has_row &&
			memcmp(writer->stored_pointers, subject->pointers, writer->pointers_size) == 0)
			return;
		store_delete(store, &store->slot->tts_tid);
	}
	if (has_row)
		store_insert(store, writer->values, writer->nulls);
}

static inline Stretch *
stretch_at(const RowWriter *writer, int32 index)
{
	return (Stretch *) (writer->stretches + index * writer->stretch_size);
}

/* Writes the stretches that go on and those that start; returns the ones that last longer. */
static int32
write_snapshot(RowWriter *writer, int snapshot, int32 going_on)
{
	int32 starting = writer->starting[snapshot].first;
	int32 lasting;
	int32 *tail = &lasting;

	while (going_on != NO_STRETCH || starting != NO_STRETCH)
	{
		int32 *list = going_on < starting ? &going_on : &starting;
		int32 index = *list;
		Stretch *stretch = stretch_at(writer, index);
		const pg_uuid_t *keys = (pg_uuid_t *) (stretch + 1);

		CHECK_FOR_INTERRUPTS();
		set_values(writer, writer->added->at[snapshot], keys,
				   (const Position *) (keys + writer->table->nkeys));
		store_insert(writer->store, writer->values, writer->nulls);

		*list = stretch->next;
		if (stretch->end > snapshot + 1)
		{
			*tail = index;
			tail = &stretch->next;
		}
	}
	*tail = NO_STRETCH;
	return lasting;
}

static void
write_stretches(RowWriter *writer)
{
	int32 going_on = NO_STRETCH;

	if (writer->may_defer_indexes)
		store_expect(writer->store, writer->nrows);
	writer->may_defer_indexes = false;

	for (int i = 0; i < writer->added->count; i++)
		going_on = write_snapshot(writer, i, going_on);
	forget_stretches(writer);
}

static void
add_stretch(RowWriter *writer, int first, int end, const pg_uuid_t *keys, const Position *pointers)
{
	StretchList *list = &writer->starting[first];
	Stretch *stretch;

	if (writer->nstretches >= writer->max_stretches)
		write_stretches(writer);
	if (writer->nstretches == writer->capacity)
	{
		writer->capacity = Min(writer->capacity * 2, writer->max_stretches);
		writer->stretches = repalloc(writer->stretches, writer->capacity * writer->stretch_size);
	}

	stretch = stretch_at(writer, writer->nstretches);
	*stretch = (Stretch){end, NO_STRETCH};
	memcpy(stretch + 1, keys, writer->keys_size);
	memcpy((char *) (stretch + 1) + writer->keys_size, pointers, writer->pointers_size);

	if (list->first == NO_STRETCH)
		list->first = writer->nstretches;
	else
		stretch_at(writer, list->last)->next = writer->nstretches;
	list->last = writer->nstretches++;
	writer->nrows += end - first;
}

void
rows_add(RowWriter *writer, Subject *subject)
{
	const Times *added = writer->added;
	int end;

	for (int first = 0; first < added->count; first = end)
	{
		bool has_row = subject_advance(subject, added->at[first]);

		end = times_before(added, subject_next_change(subject, added->at[first]));
		if (has_row)
			add_stretch(writer, first, end, subject->keys, subject->pointers);
	}
}

void
rows_add_unchanged(RowWriter *writer, const pg_uuid_t *keys, const Position *pointers)
{
	add_stretch(writer, 0, writer->added->count, keys, pointers);
}

void
rows_close(RowWriter *writer)
{
	write_stretches(writer);
	pfree(writer->stretches);
	store_close(writer->store);
}
