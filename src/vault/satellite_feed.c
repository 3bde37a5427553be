/*
 * satellite_feed.c
 *		Turning the history of a source row into events for its parents.
 */
#include "postgres.h"

#include "access/table.h"
#include "utils/rel.h"

#include "catalog/keys.h"
#include "catalog/layouts.h"
#include "datavault.h"
#include "vault/satellite_merge.h"

static List *
grouping_columns(const Satellite *satellite)
{
	List *columns = NIL;
	int part = 0;
	ListCell *cell;

	if (satellite->driving_roles == NIL)
		return satellite->parent.columns;
	foreach(cell, satellite->parent.target->hubs)
		for (int i = 0; i < ((Target *) lfirst(cell))->nparts; i++, part++)
			if (list_member_int(satellite->driving_roles, foreach_current_index(cell)))
				columns = lappend_int(columns, list_nth_int(satellite->parent.columns, part));
	return columns;
}

static bool
has_foreign_key(const Satellite *satellite)
{
	Relation table = table_open(satellite->relation, RowExclusiveLock);
	bool found = RelationGetFKeyList(table) != NIL;

	table_close(table, NoLock);
	return found;
}

SatelliteFeed *
satellite_feed_create(Load *load, const Satellite *satellite)
{
	SatelliteFeed *feed = palloc0(sizeof(SatelliteFeed));
	bool has_one_state = satellite->kind == SATELLITE_STANDARD ||
						 satellite->kind == SATELLITE_REFERENCE || satellite->driving_roles != NIL;

	feed->load = load;
	feed->satellite = satellite;
	feed->events = spool_create(load->pool);
	feed->grouping_columns = grouping_columns(satellite);
	feed->has_implicit_members = equal(feed->grouping_columns, load->source->key);
	feed->members = store_open(satellite->members, satellite->members_layout);
	store_skip_probes_if_unused(feed->members);
	feed->latest_wins = has_one_state && load->source->delivery != DELIVERY_SNAPSHOT;
	feed->has_foreign_key = has_foreign_key(satellite);
	return feed;
}

Event *
event_create(const Satellite *satellite, const EventHeader *header)
{
	int count = header->kind == EVENT_CHANGED ? satellite->event_desc->natts : 0;
	Event *event = palloc(sizeof(Event) + count * (sizeof(Datum) + sizeof(bool)));

	event->header = *header;
	event->member = NULL;
	event->is_reported = false;
	event->values = (Datum *) (event + 1);
	event->nulls = (bool *) (event->values + count);
	return event;
}

static void
driving_key(const Satellite *satellite, const KeyPart *parts, pg_uuid_t *result)
{
	KeyPart driving[MAX_KEY_PARTS];
	int count = 0;
	ListCell *cell;

	foreach(cell, satellite->parent.target->hubs)
	{
		int nparts = ((Target *) lfirst(cell))->nparts;

		if (list_member_int(satellite->driving_roles, foreach_current_index(cell)))
			for (int i = 0; i < nparts; i++)
				driving[count++] = parts[i];
		parts += nparts;
	}
	key_hash(driving, count, result);
}

/* The event of a live version; its key is zero if the row feeds no parent. */
static Event *
change_event(const SatelliteFeed *feed, const EventHeader *header, const Version *row)
{
	const Source *source = feed->load->source;
	const Satellite *satellite = feed->satellite;
	const Target *target = satellite->parent.target;
	Event *event = event_create(satellite, header);
	int last = satellite->event_desc->natts - 1;
	KeyPart parts[MAX_KEY_PARTS];

	if (target != NULL)
		mapping_parts(source, &satellite->parent, row->values, row->nulls, parts);
	else
		exact_parts(source, satellite->parent.columns, row->values, row->nulls, parts);
	key_hash(parts, list_length(satellite->parent.columns), &event->header.item.key);

	if (target != NULL && satellite->kind == SATELLITE_EFFECTIVITY)
	{
		pg_uuid_t *hub_keys = palloc(last * sizeof(pg_uuid_t));

		role_keys(target, parts, hub_keys);
		for (int i = 0; i < last; i++)
		{
			event->values[i] = UUIDPGetDatum(&hub_keys[i]);
			event->nulls[i] = false;
		}
		event->header.hashdiff = event->header.item.key;
		if (satellite->driving_roles != NIL)
			driving_key(satellite, parts, &event->header.item.key);
	}
	else if (satellite->kind == SATELLITE_STATUS)
		event->header.hashdiff = row->hashdiff;
	else
	{
		for (int i = 0; i < last; i++)
		{
			event->values[i] = row->values[list_nth_int(satellite->payload, i)];
			event->nulls[i] = row->nulls[list_nth_int(satellite->payload, i)];
		}
		row_hash(satellite->hasher, row->values, row->nulls, &event->header.hashdiff);
	}

	event->values[last] = PointerGetDatum(row->record_source);
	event->nulls[last] = bytes_equal(row->record_source, source->record_source);
	return event;
}

static List *
add_event(List *events, const Satellite *satellite, EventHeader header, const Event *version,
		  EventKind kind)
{
	header.item.key = version->header.item.key;
	header.kind = kind;
	return lappend(events, event_create(satellite, &header));
}

static bool
has_parent(const Event *event)
{
	return !hash_equal(&event->header.item.key, &zero_hash);
}

List *
history_events(const SatelliteFeed *feed, const History *history)
{
	const Satellite *satellite = feed->satellite;
	EventHeader header = {.member = history->key,
						  .from = history->from,
						  .is_whole = history->is_whole,
						  .kind = EVENT_CHANGED};
	Event *current = NULL;
	List *events = NIL;
	ListCell *cell;

	foreach(cell, history->steps)
	{
		const Step *step = lfirst(cell);
		Event *next;

		header.item.at = step->at;
		header.load_id = step->load_id;
		header.is_new = step->is_new;
		if (!step->is_change)
		{
			if (current != NULL && feed->latest_wins)
				events = add_event(events, satellite, header, current, EVENT_DELIVERED);
			continue;
		}

		next = step->row != NULL ? change_event(feed, &header, step->row) : NULL;
		if (next != NULL && !has_parent(next))
			next = NULL;
		if (current != NULL &&
			(next == NULL || !hash_equal(&next->header.item.key, &current->header.item.key)))
			events = add_event(events, satellite, header, current, EVENT_LEFT);
		if (next != NULL)
			events = lappend(events, next);
		current = next;
	}

	foreach(cell, history->withdrawn)
	{
		const Version *row = lfirst(cell);
		Event *former = change_event(feed, &header, row);

		header.item.at = row->at;
		header.is_new = true;
		if (has_parent(former))
			events = add_event(events, satellite, header, former, EVENT_WITHDRAWN);
	}
	return events;
}

static bool
same_effect(const Event *a, const Event *b, int record_source)
{
	return hash_equal(&a->header.item.key, &b->header.item.key) &&
		   hash_equal(&a->header.hashdiff, &b->header.hashdiff) && a->nulls[record_source] &&
		   b->nulls[record_source];
}

/* As far as earlier loads tell, is this source row its parent's only member? */
static bool
is_alone(const SatelliteFeed *feed, const List *events)
{
	const ListCell *cell;

	if (!feed->has_implicit_members || !feed->members->was_empty)
		return false;
	foreach(cell, events)
		if (!hash_equal(&((Event *) lfirst(cell))->header.item.key,
						&((Event *) lfirst(cell))->header.member))
			return false;
	return true;
}

/* False if the source row changed only in columns that this satellite lacks. */
static bool
concerns_satellite(const SatelliteFeed *feed, const List *events, bool alone)
{
	int record_source = feed->satellite->event_desc->natts - 1;
	const Event *current = NULL;
	const ListCell *cell;

	foreach(cell, events)
	{
		const Event *event = lfirst(cell);
		const EventHeader *header = &event->header;

		if (header->is_new)
		{
			/* Being delivered again matters, unless the parent has no other member. */
			if (feed->latest_wins && !alone)
				return true;
			if (header->kind == EVENT_LEFT || header->kind == EVENT_WITHDRAWN)
				return true;
			if (header->kind == EVENT_CHANGED &&
				(current == NULL || !same_effect(event, current, record_source)))
				return true;
		}
		if (header->kind != EVENT_DELIVERED)
			current = header->kind == EVENT_CHANGED ? event : NULL;
	}
	return false;
}

void
satellite_feed_add(SatelliteFeed *feed, const History *history)
{
	List *events = history_events(feed, history);
	bool alone = is_alone(feed, events);
	ListCell *cell;

	if (enable_shortcuts && !concerns_satellite(feed, events, alone))
		return;

	/* Merged twice, an immutable one might warn of a change that then is none. */
	if (enable_shortcuts && alone && !feed->satellite->immutable && !feed->has_foreign_key &&
		history->withdrawn == NIL)
	{
		satellite_merge_early(feed, history, events);
		return;
	}
	foreach(cell, events)
	{
		Event *event = lfirst(cell);

		if (event->header.kind == EVENT_CHANGED)
			spool_add_row(feed->events, &event->header, sizeof(EventHeader),
						  feed->satellite->event_desc, event->values, event->nulls);
		else
			spool_add(feed->events, &event->header, sizeof(EventHeader), NULL, 0);
	}
}

History *
member_history(SatelliteFeed *feed, const pg_uuid_t *member, TimestampTz from)
{
	if (feed->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(feed->load->context);

		feed->reader = history_open(feed->load->source);
		MemoryContextSwitchTo(caller);
	}
	return history_read(feed->reader, member, from);
}
