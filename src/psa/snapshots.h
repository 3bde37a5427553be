/*
 * snapshots.h
 *		The list of a source's snapshots, and the reasons to refuse one.
 */
#ifndef DV_SNAPSHOTS_H
#define DV_SNAPSHOTS_H

#include "utils/hsearch.h"

#include "load/load.h"

/* One snapshot of one scope. */
typedef struct Delivery
{
	TimestampTz time;
	int64 load_id;
	int64 holds; /* keys whose rows were quarantined */

	/* For one that is arriving: */
	const struct Delivery *repeats; /* the loaded one of its time */
	bool differs; /* from that one */
	int64 keys;
	int64 live_before;
	int64 deletes;
} Delivery;

typedef struct Scope
{
	pg_uuid_t hash; /* zero in a source without scopes */
	const char *description; /* its values, once the merge has met them */
	List *arriving; /* by time */
	List *loaded; /* by time, from the first arriving one on */
	bool is_read;
} Scope;

typedef struct Snapshots
{
	Load *load;
	Store *store;
	HTAB *scopes;
	Scope *recent;
	int64 keys_known; /* how many keys the PSA has, to size the filter */
} Snapshots;

extern Snapshots *snapshots_begin(Load *load);
extern void snapshots_announce(Snapshots *snapshots, const pg_uuid_t *hash, TimestampTz time);

/* Once all are announced: the scope, or NULL if no snapshot of it is arriving. */
extern Scope *snapshots_find(Snapshots *snapshots, const pg_uuid_t *hash);

/* The place in a list of deliveries of the first at or after a time. */
extern int deliveries_search(const List *deliveries, TimestampTz time);

/* Once the merge has counted: refuses the arriving snapshots, or records them. */
extern void snapshots_finish(Snapshots *snapshots);

#endif
