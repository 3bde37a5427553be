/*
 * snapshot_table.h
 *		What PIT tables and bridges have in common.
 *
 * Either has at most one row for each snapshot and subject.  A PIT's subject is
 * a key of its parent; a bridge's is a path, which is a list of keys.
 */
#ifndef DV_SNAPSHOT_TABLE_H
#define DV_SNAPSHOT_TABLE_H

#include "model/names.h"
#include "pit/schedule.h"

/* The part that lists the snapshots, and the suffix of its name. */
#define SNAPSHOT_LIST_ROLE "snapshot times"
#define SNAPSHOT_LIST_SUFFIX "_snapshots"

/* The first fields of a row.  The subject's other keys follow, then the pointers. */
enum
{
	ROW_FIRST_KEY,
	ROW_SNAPSHOT
};

/* The fields of each pointer. */
enum
{
	POINTER_KEY,
	POINTER_LOAD_TS,
	POINTER_LOAD_SEQ,
	POINTER_FIELDS
};

/* A hub, link or satellite, with just the timeline fields that say when a key is live. */
typedef struct Input
{
	Oid relation;
	Layout *layout;
	int key; /* which of the subject's keys it goes by */
} Input;

/* A link on a bridge's path.  Roles are indexes into the link's. */
typedef struct Step
{
	Target *link;
	int from_role;
	int to_role; /* -1 on the last step */
	int key; /* the link's place in the subject; its other roles follow */
} Step;

typedef struct SnapshotTable
{
	Oid relation;
	Schedule schedule;
	ThinningTier *tiers;
	int ntiers;

	/* At the last refresh, the first real key's time and the latest delivery's. */
	TimestampTz earliest;
	TimestampTz latest;

	Target *parent;
	List *over; /* the satellites or the path, as they were given */
	List *steps; /* NIL for a PIT */

	/* A PIT's row points at each of these; a bridge's exists while all are live. */
	List *satellites; /* of Input */
	List *inputs; /* all relations that it reads, the parent first */

	List *stems; /* of the columns' names: each key's, then each pointer's */
	int nkeys;
	int npointers;
	Layout *layout;
} SnapshotTable;

static inline int
key_field_of(int key)
{
	return key == 0 ? ROW_FIRST_KEY : ROW_SNAPSHOT + key;
}

static inline int
pointer_field_of(const SnapshotTable *table, int pointer)
{
	return 1 + table->nkeys + pointer * POINTER_FIELDS;
}

/* snapshot_table.c */

/* Refuses a relation that is neither a PIT table nor a bridge. */
extern SnapshotTable *snapshot_table_read(Oid relation);

/* Makes and fills one that is described.  Arguments 3 to 5 of the call are its schedule. */
extern Oid snapshot_table_create(SnapshotTable *table, FunctionCallInfo fcinfo);

/* Keeps a relation from being dropped, and returns it if it is a hub or link. */
extern Target *lock_target(Oid relation);
extern Input *target_input(const Target *target);

/* A satellite with a history, and its parent and kind; NULL for anything else. */
extern Input *satellite_input(Oid relation, Target **parent, SatelliteKind *kind);

extern Layout *snapshot_list_layout(void);

/* pit.c and bridge.c: fill in what follows from parent and over. */
extern void pit_describe(SnapshotTable *table);
extern void bridge_describe(SnapshotTable *table, List *from_roles, List *to_roles);

/* refresh.c */
extern void snapshot_table_refresh(Oid relation, NullableDatum until);

#endif
