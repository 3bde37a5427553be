/*
 * satellite_merge.h
 *		From the histories of source rows to the timelines of their parents.
 *
 * The source rows that map to one parent are its members.  With a driving key,
 * that key takes the parent's part, and the relationship is its payload.
 */
#ifndef DV_SATELLITE_MERGE_H
#define DV_SATELLITE_MERGE_H

#include "lib/ilist.h"

#include "load/load.h"
#include "psa/history.h"

typedef enum EventKind
{
	EVENT_CHANGED, /* the member has a new version */
	EVENT_DELIVERED, /* it came again as it was */
	EVENT_LEFT, /* it was deleted, or has another parent now */
	EVENT_WITHDRAWN /* a version that named this parent no longer does */
} EventKind;

/* Something that happened to a member of the parent item.key, at item.at. */
typedef struct EventHeader
{
	SpoolItem item;
	pg_uuid_t member;
	pg_uuid_t hashdiff; /* of what the member would make the parent's state */
	int64 load_id;

	/* As in the member's History. */
	TimestampTz from;
	bool is_whole;

	bool is_new;
	EventKind kind;
} EventHeader;

typedef struct Event
{
	EventHeader header;
	Datum *values; /* for a change, as in Satellite.event_desc */
	bool *nulls;
	struct Member *member;
	bool is_reported;
} Event;

typedef struct Member
{
	pg_uuid_t key;
	TimestampTz from; /* if the load brought events of it, since when */
	bool is_complete; /* do those suffice? */
	Event *version; /* NULL unless it is a live member */
	Position delivered;
	dlist_node node;
} Member;

typedef struct SatelliteFeed
{
	Load *load;
	const Satellite *satellite;
	Spool *events;
	List *grouping_columns; /* those whose hash is the parent's key */

	/*
	 * Where the parent's key is made of the source's, a row whose key has no
	 * stray blanks has the parent's hash.  The table of members leaves it out.
	 */
	bool has_implicit_members;
	Store *members;

	/* Does the most recently delivered member decide? */
	bool latest_wins;

	/* If a user gave it one, it is written after the hubs and links. */
	bool has_foreign_key;

	/* Opened when needed. */
	HistoryReader *reader;
	struct SatelliteMerge *early;
} SatelliteFeed;

/* satellite_feed.c */
extern SatelliteFeed *satellite_feed_create(Load *load, const Satellite *satellite);
extern void satellite_feed_add(SatelliteFeed *feed, const History *history);

/* The events of a source row, for whichever parents it has had. */
extern List *history_events(const SatelliteFeed *feed, const History *history);
extern Event *event_create(const Satellite *satellite, const EventHeader *header);
extern History *member_history(SatelliteFeed *feed, const pg_uuid_t *member, TimestampTz from);

/* satellite_state.c */
typedef struct Parent
{
	pg_uuid_t key;
	dlist_head live; /* members, the most recently delivered first */
	pg_uuid_t digest; /* of all their hash diffs */

	/* The position at hand. */
	Position at;
	int64 load_id;
	bool has_news;
} Parent;

/* The versions that the live members give, after this state; NIL to leave it as it is. */
extern List *parent_versions(SatelliteFeed *feed, Parent *parent, const List *state);

/* satellite_merge.c */

/*
 * Merges a parent's only member at once, which saves sorting its events.  If
 * the load then brings a second, the parent is merged again with both.
 */
extern void satellite_merge_early(SatelliteFeed *feed, const History *history, List *events);

extern void satellite_merge(SatelliteFeed *feed);

#endif
