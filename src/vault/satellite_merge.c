/*
 * satellite_merge.c
 *		Replaying each parent's events into a satellite.
 *
 * A parent's timeline is worked out afresh from the earliest time at which a
 * load touched it.  The load brings the events of the members that it changed;
 * those of the others are read from the PSA.  A backfill is the case where
 * every member is brought, from the beginning of time.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "vault/satellite_merge.h"

typedef struct SatelliteMerge
{
	SatelliteFeed *feed;
	Timeline *timeline;
	Timeline *unapplied; /* of an immutable satellite */

	/* The parent at hand. */
	Parent parent;
	TimestampTz from;
	bool is_appended; /* do its earlier events give all that is stored of it? */
	List *events; /* by position */
	List *members; /* those that the load brought, by key */
} Merge;

static void
take_events(Merge *merge)
{
	const Satellite *satellite = merge->feed->satellite;
	const EventHeader *header;

	merge->events = NIL;
	while ((header = spool_take(merge->feed->events, &merge->parent.key)) != NULL)
	{
		Event *event = event_create(satellite, header);

		if (header->kind == EVENT_CHANGED)
			spool_item_row(header, sizeof(EventHeader), satellite->event_desc, event->values,
						   event->nulls);
		merge->events = lappend(merge->events, event);
	}
}

static int
compare_by_member(const ListCell *a, const ListCell *b)
{
	return hash_compare(&((Event *) lfirst(a))->header.member,
						&((Event *) lfirst(b))->header.member);
}

static int
compare_by_position(const ListCell *a, const ListCell *b)
{
	return position_compare(((Event *) lfirst(a))->header.item.at,
							((Event *) lfirst(b))->header.item.at);
}

static Member *
new_member(const pg_uuid_t *key, TimestampTz from)
{
	Member *member = palloc0(sizeof(Member));

	member->key = *key;
	member->from = from;
	return member;
}

static void
identify_members(Merge *merge)
{
	List *by_member = merge->events;
	Member *member = NULL;
	ListCell *cell;

	if (list_length(by_member) > 1)
	{
		by_member = list_copy(by_member);
		list_sort(by_member, compare_by_member);
	}
	merge->members = NIL;
	foreach(cell, by_member)
	{
		Event *event = lfirst(cell);

		if (member == NULL || !hash_equal(&member->key, &event->header.member))
		{
			member = new_member(&event->header.member, event->header.from);
			member->is_complete = event->header.is_whole || event->header.from <= merge->from;
			merge->members = lappend(merge->members, member);
		}

		/* If they do not reach back far enough, all of them are read again. */
		event->member = member->is_complete ? member : NULL;
	}
}

static void
read_member(Merge *merge, Member *member)
{
	ListCell *cell;

	foreach(cell,
			history_events(merge->feed, member_history(merge->feed, &member->key, merge->from)))
	{
		Event *event = lfirst(cell);

		if (!hash_equal(&event->header.item.key, &merge->parent.key))
			continue;
		event->member = member;
		event->header.is_new = event->header.item.at.time >= member->from;
		merge->events = lappend(merge->events, event);
	}
}

static void
register_member(Merge *merge, const Member *member)
{
	Datum values[MEMBER_FIELDS] = {UUIDPGetDatum(&merge->parent.key), UUIDPGetDatum(&member->key)};
	bool nulls[MEMBER_FIELDS] = {false};

	store_insert(merge->feed->members, values, nulls);
}

/* Goes through the brought and the stored members side by side; both are in key order. */
static void
complete_members(Merge *merge)
{
	SatelliteFeed *feed = merge->feed;
	bool lacks_implicit = feed->has_implicit_members;
	int nbrought = list_length(merge->events);
	int next = 0;
	bool has_stored;

	store_seek(feed->members, UUIDPGetDatum(&merge->parent.key), ForwardScanDirection);
	has_stored = store_next(feed->members);
	while (has_stored || next < list_length(merge->members))
	{
		Member *brought =
			next < list_length(merge->members) ? list_nth(merge->members, next) : NULL;
		pg_uuid_t *stored = has_stored ? store_hash(feed->members, MEMBER_KEY) : NULL;
		int order = brought == NULL ? 1 : stored == NULL ? -1 : hash_compare(&brought->key, stored);

		if (order > 0)
			read_member(merge, new_member(stored, DT_NOEND));
		else
		{
			if (feed->has_implicit_members && hash_equal(&brought->key, &merge->parent.key))
				lacks_implicit = false;
			else if (order < 0)
				register_member(merge, brought);
			if (!brought->is_complete)
				read_member(merge, brought);
			next++;
		}
		if (order >= 0)
			has_stored = store_next(feed->members);
	}
	if (lacks_implicit)
		read_member(merge, new_member(&merge->parent.key, DT_NOEND));

	if (list_length(merge->events) > nbrought)
		list_sort(merge->events, compare_by_position);
}

/* Each member's hash diff covers its key, so no two cancel out. */
static void
toggle_digest(Parent *parent, const Event *version)
{
	for (int i = 0; i < UUID_LEN; i++)
		parent->digest.data[i] ^= version->header.hashdiff.data[i];
}

static void
apply_event(Parent *parent, Event *event)
{
	Member *member = event->member;

	if (member == NULL || event->header.kind == EVENT_WITHDRAWN)
		return;
	parent->has_news |= event->header.is_new;
	parent->load_id = Max(parent->load_id, event->header.load_id);

	if (member->version != NULL)
	{
		dlist_delete(&member->node);
		toggle_digest(parent, member->version);
	}
	if (event->header.kind != EVENT_DELIVERED)
		member->version = event->header.kind == EVENT_CHANGED ? event : NULL;
	if (member->version != NULL)
	{
		member->delivered = event->header.item.at;
		dlist_push_head(&parent->live, &member->node);
		toggle_digest(parent, member->version);
	}
}

/* States the parent's versions at a position; returns the timeline that takes the next. */
static Timeline *
state_position(Merge *merge, Timeline *timeline)
{
	List *versions = parent_versions(merge->feed, &merge->parent, timeline->state);

	if (versions == NIL)
		return timeline;
	if (!timeline_put(timeline, versions))
	{
		list_free_deep(versions);
		return timeline;
	}
	if (merge->unapplied == NULL)
		return timeline;

	/* An immutable satellite takes the first state alone. */
	merge->unapplied->state = timeline->state;
	return merge->unapplied;
}

static void
replay_events(Merge *merge)
{
	Parent *parent = &merge->parent;
	Timeline *timeline = merge->timeline;
	ListCell *cell;

	dlist_init(&parent->live);
	parent->digest = zero_hash;
	parent->load_id = 0;
	parent->has_news = false;

	foreach(cell, merge->events)
	{
		Event *event = lfirst(cell);
		const ListCell *next = lnext(merge->events, cell);

		apply_event(parent, event);
		if (next != NULL && compare_by_position(cell, next) == 0)
			continue;

		/* With no load id, nothing happened here after all. */
		parent->at = event->header.item.at;
		if (parent->at.time >= merge->from && parent->load_id != 0)
			timeline = state_position(merge, timeline);
		else if (merge->is_appended)
			timeline_resume(timeline, parent_versions(merge->feed, parent, NIL));
		parent->load_id = 0;
		parent->has_news = false;
	}
}

static void
merge_parent(Merge *merge)
{
	ListCell *cell;

	merge->from = merge->feed->satellite->immutable ? DT_NOBEGIN : DT_NOEND;
	foreach(cell, merge->events)
		merge->from = Min(merge->from, ((Event *) lfirst(cell))->header.from);
	identify_members(merge);
	complete_members(merge);

	if (merge->is_appended)
		timeline_resume(merge->timeline, NIL);
	else
		timeline_begin(merge->timeline, &merge->parent.key, merge->from);
	if (merge->unapplied != NULL)
		timeline_begin(merge->unapplied, &merge->parent.key, merge->from);
	replay_events(merge);
	timeline_end(merge->timeline);
	if (merge->unapplied != NULL)
		timeline_end(merge->unapplied);
}

static void
close_unapplied(const Satellite *satellite, Timeline *unapplied)
{
	int64 count = unapplied->ninserted;

	store_close(unapplied->store);
	if (count > 0)
		ereport(WARNING,
				(errcode(ERRCODE_WARNING),
				 errmsg_plural("%lld change was not applied to immutable satellite %s",
							   "%lld changes were not applied to immutable satellite %s", count,
							   (long long) count, qualified_name(satellite->relation)),
				 errhint("Its _changes view lists them beside the originals.")));
}

static Merge *
merge_open(SatelliteFeed *feed, int64 expected_rows)
{
	const Satellite *satellite = feed->satellite;
	MemoryContext caller = MemoryContextSwitchTo(feed->load->context);
	Merge *merge = palloc0(sizeof(Merge));

	merge->feed = feed;
	merge->timeline = timeline_open(store_open(satellite->relation, satellite->layout));
	merge->timeline->trace = feed->load->trace;
	store_expect(merge->timeline->store, expected_rows);
	if (satellite->immutable)
	{
		merge->unapplied = timeline_open(store_open(satellite->changes, satellite->layout));
		store_skip_probes_if_unused(merge->unapplied->store);
	}
	MemoryContextSwitchTo(caller);
	return merge;
}

static void
merge_close(Merge *merge)
{
	if (merge->unapplied != NULL)
		close_unapplied(merge->feed->satellite, merge->unapplied);
	store_close(merge->timeline->store);
}

void
satellite_merge_early(SatelliteFeed *feed, const History *history, List *events)
{
	if (feed->early == NULL)
		feed->early = merge_open(feed, feed->load->expected_keys);
	feed->early->parent.key = history->key;
	feed->early->is_appended = history->is_appended;
	feed->early->events = events;
	merge_parent(feed->early);
}

static void
merge_spooled(SatelliteFeed *feed)
{
	Merge *merge = merge_open(feed, spool_count(feed->events));
	MemoryContext per_parent =
		AllocSetContextCreate(CurrentMemoryContext, "datavault parent", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	const SpoolItem *next;

	if (!feed->has_implicit_members)
		store_expect(feed->members, spool_count(feed->events));

	caller = MemoryContextSwitchTo(per_parent);
	while ((next = spool_peek(feed->events)) != NULL)
	{
		merge->parent.key = next->key;
		take_events(merge);
		merge_parent(merge);
		MemoryContextReset(per_parent);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_parent);
	spool_free(feed->events);

	if (feed->reader != NULL)
		history_close(feed->reader);
	merge_close(merge);
}

void
satellite_merge(SatelliteFeed *feed)
{
	if (feed->early != NULL)
		merge_close(feed->early);
	if (spool_count(feed->events) > 0)
		merge_spooled(feed);
	store_close(feed->members);
}
