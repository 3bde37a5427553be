/*
 * rows.h
 *		Writing the rows of a PIT table or bridge.
 */
#ifndef DV_ROWS_H
#define DV_ROWS_H

#include "pit/subjects.h"

typedef struct RowWriter RowWriter;

/* Opens the table, to which the snapshots of these times are to be added. */
extern RowWriter *rows_open(const SnapshotTable *table, const Times *added, bool is_empty);
extern void rows_close(RowWriter *writer);

extern void rows_remove_snapshot(RowWriter *writer, TimestampTz time);

/* Makes a stored snapshot say of the subject what its history does. */
extern void rows_repair(RowWriter *writer, Subject *subject, TimestampTz time);

/* Adds a subject's rows to the added snapshots.  Subjects must come in key order. */
extern void rows_add(RowWriter *writer, Subject *subject);

/* The same for a subject whose row is the same in all of them. */
extern void rows_add_unchanged(RowWriter *writer, const pg_uuid_t *keys, const Position *pointers);

/* Reads the store's current row. */
extern void row_read(const SnapshotTable *table, Store *store, pg_uuid_t *keys, Position *pointers);

#endif
