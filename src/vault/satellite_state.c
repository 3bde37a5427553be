/*
 * satellite_state.c
 *		What a parent's live members make its state, in each kind of satellite.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "catalog/keys.h"
#include "catalog/query.h"
#include "log/log.h"
#include "psa/arrivals.h"
#include "vault/satellite_merge.h"

#define live_member(iterator) dlist_container(Member, node, (iterator).cur)

static const text *
event_record_source(const SatelliteFeed *feed, const Event *event)
{
	int last = feed->satellite->event_desc->natts - 1;

	return event->nulls[last] ? feed->load->source->record_source
							  : DatumGetTextPP(event->values[last]);
}

static Version *
new_version(const SatelliteFeed *feed, const Parent *parent)
{
	Version *version = palloc0(sizeof(Version));

	version->key = version->group = parent->key;
	version->at = parent->at;
	version->load_id = parent->load_id;
	version->record_source = feed->load->source->record_source;
	return version;
}

static Version *
live_version(const SatelliteFeed *feed, const Parent *parent, const Event *event)
{
	Version *version = new_version(feed, parent);

	if (feed->satellite->kind == SATELLITE_EFFECTIVITY)
		version->key = event->header.hashdiff;
	version->hashdiff = event->header.hashdiff;
	version->record_source = event_record_source(feed, event);
	version->values = event->values;
	version->nulls = event->nulls;
	return version;
}

/* The version that ends a live one.  In a reference table it keeps the natural key. */
static Version *
end_version(const SatelliteFeed *feed, const Parent *parent, const Version *live)
{
	const Source *source = feed->load->source;
	const Satellite *satellite = feed->satellite;
	Version *version = new_version(feed, parent);
	ListCell *cell;

	version->key = live->key;
	version->deleted = true;
	if (satellite->kind == SATELLITE_STATUS)
		version->tag = cstring_to_text("D");
	if (satellite->kind != SATELLITE_REFERENCE)
		return version;

	version->values = live->values;
	version->nulls = palloc(list_length(satellite->payload) * sizeof(bool));
	foreach(cell, satellite->payload)
		version->nulls[foreach_current_index(cell)] =
			live->nulls[foreach_current_index(cell)] ||
			!list_member_int(satellite->parent.columns, oldest_column(source, lfirst_int(cell)));
	return version;
}

static bool
lesser_record_source(const SatelliteFeed *feed, const Event *a, const Event *b)
{
	return bytes_compare(event_record_source(feed, a), event_record_source(feed, b)) < 0;
}

/* The live member with the least record source. */
static const Event *
first_member(const SatelliteFeed *feed, Parent *parent)
{
	const Event *first = dlist_head_element(Member, node, &parent->live)->version;
	dlist_iter iterator;

	if (feed->load->source->record_source_column == NO_COLUMN)
		return first;
	dlist_foreach(iterator, &parent->live)
		if (lesser_record_source(feed, live_member(iterator)->version, first))
			first = live_member(iterator)->version;
	return first;
}

static List *
status_versions(const SatelliteFeed *feed, Parent *parent, const List *state)
{
	Version *version = live_version(feed, parent, first_member(feed, parent));

	version->hashdiff = parent->digest;
	version->tag = cstring_to_text(state == NIL ? "I" : "U");
	return list_make1(version);
}

static int
version_compare(const ListCell *a, const ListCell *b)
{
	return hash_compare(&((Version *) lfirst(a))->hashdiff, &((Version *) lfirst(b))->hashdiff);
}

static List *
multi_active_versions(const SatelliteFeed *feed, Parent *parent)
{
	const text *record_source = event_record_source(feed, first_member(feed, parent));
	List *versions = NIL;
	int ndistinct = 0;
	dlist_iter iterator;
	ListCell *cell;

	dlist_foreach(iterator, &parent->live)
		versions = lappend(versions, live_version(feed, parent, live_member(iterator)->version));
	list_sort(versions, version_compare);

	foreach(cell, versions)
	{
		Version *version = lfirst(cell);

		version->record_source = record_source;
		if (ndistinct > 0 && hash_equal(&version->hashdiff,
										&((Version *) list_nth(versions, ndistinct - 1))->hashdiff))
			pfree(version);
		else
			lfirst(list_nth_cell(versions, ndistinct++)) = version;
	}
	return list_truncate(versions, ndistinct);
}

/* The versions of the members that have a say, and must agree. */
static List *
deciding_members(const SatelliteFeed *feed, Parent *parent)
{
	const Member *latest = dlist_head_element(Member, node, &parent->live);
	List *deciding = NIL;
	dlist_iter iterator;

	dlist_foreach(iterator, &parent->live)
	{
		const Member *member = live_member(iterator);

		if (feed->latest_wins && deciding != NIL)
		{
			int order = position_compare(member->version->header.item.at,
										 ((Event *) linitial(deciding))->header.item.at);

			if (position_compare(member->delivered, latest->delivered) != 0)
				break;
			if (order < 0)
				continue;
			if (order > 0)
				deciding = list_truncate(deciding, 0);
		}
		deciding = lappend(deciding, member->version);
	}
	return deciding;
}

static const Version *
source_row(SatelliteFeed *feed, const Event *event)
{
	Position at = event->header.item.at;

	return history_step_at(member_history(feed, &event->header.member, at.time), at)->row;
}

static void
report_member(SatelliteFeed *feed, const Parent *parent, const Event *event, const Event *other)
{
	const Source *source = feed->load->source;
	const Satellite *satellite = feed->satellite;
	const Version *row = source_row(feed, event);
	const Version *other_row = source_row(feed, other);
	List *compared =
		satellite->driving_roles != NIL ? satellite->parent.columns : satellite->payload;
	BadRow bad = {ERRCODE_CARDINALITY_VIOLATION, NULL, version_to_jsonb(source, row),
				  parent->at.time, feed->load->id != 0 ? feed->load->id : row->load_id};

	bad.reason = psprintf("rows with key %s of %s disagree in %s",
						  describe_key(source, feed->grouping_columns, row->values, row->nulls),
						  qualified_name(satellite->relation),
						  describe_difference(source, compared, row->values, row->nulls,
											  other_row->values, other_row->nulls));
	reject_row(feed->load, &bad, 1);
}

/* Late data passes old disagreements again; only those that it has a part in are its own. */
static void
report_disagreement(SatelliteFeed *feed, const Parent *parent, List *deciding,
					const Event *dissenter)
{
	const Event *first = linitial(deciding);
	bool is_news = parent->has_news;
	MemoryContext scratch;
	MemoryContext caller;
	ListCell *cell;

	foreach(cell, deciding)
		is_news |= ((Event *) lfirst(cell))->header.is_new;
	if (!is_news)
		return;

	scratch =
		AllocSetContextCreate(CurrentMemoryContext, "datavault bad row", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	foreach(cell, deciding)
	{
		Event *event = lfirst(cell);

		if (!event->is_reported)
			report_member(feed, parent, event,
						  hash_equal(&event->header.hashdiff, &first->header.hashdiff) ? dissenter
																					   : first);
		event->is_reported = true;
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static List *
standard_versions(SatelliteFeed *feed, Parent *parent, const List *state)
{
	List *deciding = deciding_members(feed, parent);
	const Event *winner = linitial(deciding);
	Version *version;
	ListCell *cell;

	for_each_from(cell, deciding, 1)
	{
		const Event *event = lfirst(cell);

		if (!hash_equal(&event->header.hashdiff, &winner->header.hashdiff))
		{
			report_disagreement(feed, parent, deciding, event);
			list_free(deciding);
			return NIL;
		}
		if (lesser_record_source(feed, event, winner))
			winner = event;
	}
	list_free(deciding);

	/* A driving key's new relationship ends its last. */
	version = live_version(feed, parent, winner);
	if (state != NIL && !hash_equal(&((Version *) linitial(state))->key, &version->key))
		return list_make2(end_version(feed, parent, linitial(state)), version);
	return list_make1(version);
}

List *
parent_versions(SatelliteFeed *feed, Parent *parent, const List *state)
{
	const Satellite *satellite = feed->satellite;

	if (dlist_is_empty(&parent->live))
		return state == NIL ? NIL : list_make1(end_version(feed, parent, linitial(state)));
	if (satellite->kind == SATELLITE_MULTI_ACTIVE)
		return multi_active_versions(feed, parent);
	if (satellite->kind == SATELLITE_STATUS)
		return status_versions(feed, parent, state);
	if (satellite->kind == SATELLITE_EFFECTIVITY && satellite->driving_roles == NIL)
		return state != NIL ? NIL
							: list_make1(live_version(feed, parent, first_member(feed, parent)));
	return standard_versions(feed, parent, state);
}
