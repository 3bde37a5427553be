/*
 * feed.c
 *		Passing the news of the staging history on to hubs, links and satellites.
 */
#include "postgres.h"

#include "vault/feed.h"
#include "vault/key_merge.h"
#include "vault/satellite_merge.h"

struct Feed
{
	List *keys; /* of KeyFeed */
	List *satellites; /* of SatelliteFeed */
};

Feed *
feed_begin(Load *load, List *mappings, List *satellites)
{
	Feed *feed = palloc0(sizeof(Feed));
	KeyFeed *keys = NULL;
	ListCell *cell;

	foreach(cell, mappings)
	{
		Mapping *mapping = lfirst(cell);

		if (keys == NULL || keys->target->relation != mapping->target->relation)
		{
			keys = key_feed_create(load, mapping->target);
			feed->keys = lappend(feed->keys, keys);
		}
		keys->mappings = lappend(keys->mappings, mapping);
	}
	foreach(cell, satellites)
	{
		const Satellite *satellite = lfirst(cell);

		if (satellite->mapped && satellite->kind != SATELLITE_RECORD)
			feed->satellites = lappend(feed->satellites, satellite_feed_create(load, satellite));
	}
	return feed;
}

void
feed_history(const History *history, void *feed)
{
	ListCell *cell;

	foreach(cell, ((Feed *) feed)->keys)
		key_feed_add(lfirst(cell), history);
	foreach(cell, ((Feed *) feed)->satellites)
		satellite_feed_add(lfirst(cell), history);
}

void
feed_finish(Feed *feed)
{
	List *referencing = NIL;
	ListCell *cell;

	foreach(cell, feed->satellites)
	{
		if (((SatelliteFeed *) lfirst(cell))->has_foreign_key)
			referencing = lappend(referencing, lfirst(cell));
		else
			satellite_merge(lfirst(cell));
	}

	/*
	 * Other sources may wait for the keys that this one adds, so they come
	 * last.  All loads go by table, then by key, so they cannot deadlock.
	 */
	foreach(cell, feed->keys)
		key_merge(lfirst(cell));

	/* A user's foreign key needs the parent's row to be there first. */
	foreach(cell, referencing)
		satellite_merge(lfirst(cell));
}
