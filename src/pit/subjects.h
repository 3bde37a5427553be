/*
 * subjects.h
 *		Reading the subjects of a PIT table or bridge, and their history, in key order.
 *
 * All reads use the active snapshot.
 */
#ifndef DV_SUBJECTS_H
#define DV_SUBJECTS_H

#include "flow/derived.h"
#include "pit/snapshot_table.h"
#include "store/position.h"
#include "store/store.h"

/* A satellite's row for the subject. */
typedef struct SubjectEvent
{
	Position at;
	int satellite;
	bool deleted;
} SubjectEvent;

typedef struct Subject
{
	const SnapshotTable *table;
	pg_uuid_t *keys;
	TimestampTz born; /* DT_NOEND if it does not exist; DT_NOBEGIN until it is known */
	TimestampTz changed_from;

	/* For each satellite: did it change, and are its events still to be read? */
	bool *changed;
	bool lacks_events;

	SubjectEvent *events;
	int nevents;
	int capacity;
	TimestampTz latest; /* of all that was read for any subject */

	/* The state after the first npassed events; a ghost's position where none is live. */
	int npassed;
	Position *pointers;

	Store *parent;
	Store **satellites;
} Subject;

typedef struct SubjectReader SubjectReader;
struct SubjectReader
{
	/* Fills in the next subject; false after the last. */
	bool (*next)(SubjectReader *reader, Subject *subject);
	void (*close)(SubjectReader *reader);
};

/* pit.c and bridge.c: the subjects that a refresh's changes touch; with NULL, all. */
extern SubjectReader *pit_subjects(const SnapshotTable *table, const Refresh *refresh);
extern SubjectReader *bridge_subjects(const SnapshotTable *table, const Refresh *refresh);

/* subjects.c */

extern Subject *subject_open(const SnapshotTable *table);
extern void subject_close(Subject *subject);

/* Readers start each subject with this, and add any events in order. */
extern void subject_reset(Subject *subject);
extern void subject_add_event(Subject *subject, SubjectEvent event);

/*
 * Reads what the reader left out, as far as times from this one on need it.
 * Satellites that did not change keep the pointers of a stored row, if one is given.
 */
extern void subject_complete(Subject *subject, TimestampTz from, const Position *stored);

/* Moves on to a time, and says whether the subject has a row then. */
extern bool subject_advance(Subject *subject, TimestampTz time);

/* The first time after that at which the answer or the pointers may differ. */
extern TimestampTz subject_next_change(const Subject *subject, TimestampTz time);

#endif
