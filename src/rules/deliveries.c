/*
 * deliveries.c
 *		The times at which sources delivered.
 *
 * Whoever may read a table may have a rule follow its deliveries, so this
 * reads the sources' own tables without a check of rights.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "catalog/layouts.h"
#include "flow/trace.h"
#include "rules/rule.h"
#include "store/timeline.h"

static HTAB *
create_set(void)
{
	HASHCTL options = {.keysize = sizeof(TimestampTz),
					   .entrysize = sizeof(TimestampTz),
					   .hcxt = CurrentMemoryContext};

	return hash_create("datavault times", 64, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static int
compare_times(const void *a, const void *b)
{
	return timestamptz_cmp_internal(*(const TimestampTz *) a, *(const TimestampTz *) b);
}

static Times
sorted_times(HTAB *set)
{
	int count = (int) hash_get_num_entries(set);
	Times times = {0, count, palloc(count * sizeof(TimestampTz))};
	HASH_SEQ_STATUS scan;
	const TimestampTz *time;

	hash_seq_init(&scan, set);
	while ((time = hash_seq_search(&scan)) != NULL)
		times.at[times.count++] = *time;
	qsort(times.at, times.count, sizeof(TimestampTz), compare_times);
	hash_destroy(set);
	return times;
}

static void
add_table(HTAB *set, const Refresh *refresh, Oid table)
{
	Layout layout = {1, &(Field){"dv_load_ts", TIMESTAMPTZOID, true}};
	TimestampTz last = GHOST_TIME;
	Store *store;

	PushActiveSnapshot(refresh->snapshot);
	store = store_open_unchecked(table, &layout, AccessShareLock);
	store_scan(store);
	while (store_next(store))
	{
		TimestampTz time = DatumGetTimestampTz(store_value(store, 0));

		if (time != last && time != GHOST_TIME)
			hash_search(set, &time, HASH_ENTER, NULL);
		last = time;
	}
	store_close(store);
	PopActiveSnapshot();
}

/* Without a list of snapshots, each row that was delivered is a version or a note. */
static void
add_source(HTAB *set, const Refresh *refresh, Oid source)
{
	Oid snapshots = part_read(source, "snapshots");

	if (OidIsValid(snapshots))
		add_table(set, refresh, snapshots);
	else
	{
		add_table(set, refresh, source);
		add_table(set, refresh, part_read(source, "notes"));
	}
}

Times
source_deliveries(const Refresh *refresh, Oid source)
{
	HTAB *set = create_set();

	add_source(set, refresh, source);
	return sorted_times(set);
}

Times
input_deliveries(const Refresh *refresh)
{
	HTAB *set = create_set();
	List *sources = NIL;
	ListCell *cell;

	PushActiveSnapshot(refresh->snapshot);
	foreach(cell, refresh->inputs)
	{
		const RefreshInput *input = lfirst(cell);
		List *feeding = feeding_sources(input->relation);

		/* Of a source that was dropped, the table's own rows are all that tells. */
		if (list_length(feeding) < JB_ROOT_COUNT(input->until))
			add_table(set, refresh, input->relation);
		sources = list_concat_unique_oid(sources, feeding);
	}
	PopActiveSnapshot();

	foreach(cell, sources)
		add_source(set, refresh, lfirst_oid(cell));
	return sorted_times(set);
}
