/*
 * history.h
 *		The history of one source key: what each delivery said of it.
 */
#ifndef DV_HISTORY_H
#define DV_HISTORY_H

#include "catalog/model.h"
#include "store/timeline.h"

/* What a delivery said of a key: a version in the PSA, or a note. */
typedef struct Step
{
	Position at;
	Version *row; /* the key's state from here on; NULL if it is not live */
	int64 load_id;
	const bytea *unchanged; /* the columns that came as the marker, or NULL */
	bool is_change; /* is it a version? */
	bool is_new; /* has the load at hand brought or altered it? */
	ItemPointerData note; /* valid if it is stored as a note */

	/* For the merge alone. */
	bool has_arrived;
	struct Delivery *delivery;
} Step;

typedef struct History
{
	pg_uuid_t key;
	TimestampTz from;
	bool is_whole; /* the key has no version before that */
	bool is_appended; /* it had none from then on, before the load at hand */

	/* All steps from then on, after the last version and the last note before. */
	List *steps;

	List *holds; /* of Step: the snapshots that quarantined the key */
	List *withdrawn; /* of Version: those that the load at hand has changed or taken back */
} History;

typedef void (*HistoryCallback)(const History *history, void *argument);

typedef struct HistoryReader
{
	const Source *source;
	Timeline *psa;
	Store *notes;
} HistoryReader;

extern HistoryReader *history_open(const Source *source);
extern void history_close(HistoryReader *reader);

/* Reads a key's history, and begins the PSA's timeline merge for it. */
extern History *history_read(HistoryReader *reader, const pg_uuid_t *key, TimestampTz from);

/* The last step at or before a position, or NULL. */
extern Step *history_step_at(const History *history, Position at);

/* The earliest time at which the key had a sequence in this range, or DT_NOEND. */
extern TimestampTz history_find_sequences(HistoryReader *reader, const pg_uuid_t *key, int64 least,
										  int64 greatest);

/* Calls back with the whole history of every key, each step marked as new. */
extern void history_replay(const Source *source, HistoryCallback callback, void *argument);

extern void sort_steps(List *steps);

#endif
