/*
 * merge.h
 *		Between the parts of the merge into the staging history.
 */
#ifndef DV_PSA_MERGE_H
#define DV_PSA_MERGE_H

#include "psa/arrivals.h"

typedef struct Merge
{
	Intake *intake;
	Load *load;
	const Source *source;
	HistoryReader *reader;
	bool may_retry; /* is a retried row known by its sequence? */
	int64 last_sequence; /* if so, the greatest that is loaded */

	History *history; /* of the key at hand, as stored */
	List *added; /* steps */
} Merge;

/* place_changes.c and place_snapshots.c read a key's history, and add the steps that arrive. */

/* For incremental and CDC sources, where each row speaks for itself. */
extern void place_changes(Merge *merge, const pg_uuid_t *key, const List *arrivals);

/* For snapshots, each of which speaks of the key, with a row or without. */
extern void place_snapshots(Merge *merge, const pg_uuid_t *key, const Arrivals *arrivals,
							Scope *scope);

/* merge.c */
extern Step *merge_add_step(Merge *merge, Position at, Version *row, int64 load_id);
extern Step *merge_add_arrival(Merge *merge, const Arrival *arrival);
extern void merge_count_repeat(Merge *merge, const Arrival *arrival);
extern void merge_write_note(Merge *merge, Position at, int64 load_id, bool is_hold,
							 const bytea *unchanged);
extern Version *version_copy(const Source *source, const Version *row);

/* The row, with the columns that came as the marker filled from another or NULL. */
extern Version *version_fill_unchanged(const Source *source, Version *row, const bytea *unchanged,
									   const Version *before);

/* What is stored when a live row goes: its key alone. */
extern Version *version_tombstone(const Source *source, const Version *row);

#endif
