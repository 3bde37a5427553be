/*
 * filter.c
 *		The change filter, which drops a snapshot's unchanged rows during the scan.
 *
 * It is a hash table of each key's hash diff, in dynamic shared memory, that
 * all processes of a parallel scan probe.  It is only a shortcut: whatever it
 * does not hold or does not recognize goes on to the merge, which decides.
 *
 * A key's slot grows with the key.  Loads write the PSA in key order, so the
 * table is filled, and later surveyed, front to back.  The scan probes it at
 * random, so the shared part is kept small: a hash diff covers the key's
 * columns too, and is enough to recognize a row.  Only the leader has the keys.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "catalog/attempt.h"
#include "stage/filter.h"
#include "store/timeline.h"

#define FILTER_MAGIC UINT64CONST(0x647666696c746572)
#define SLOTS_PER_KEY 1.3

/* Probes run past the last home slot into these, rather than wrap around. */
#define SPARE_SLOTS 256

/* Left free for the queues of the parallel scan. */
#define SHARED_MEMORY_RESERVE ((Size) 4 * 1024 * 1024)

/* Slot.state; each absorbed row adds one to SLOT_LIVE. */
#define SLOT_FREE 0
#define SLOT_DELETED 1
#define SLOT_LIVE 2

typedef struct Slot
{
	char hashdiff[12];
	pg_atomic_uint32 state;
} Slot;

typedef struct SlotOwner
{
	pg_uuid_t key;
	TimestampTz time;
} SlotOwner;

struct Filter
{
	uint64 magic;
	int leader_pid;
	dsm_handle handle;
	uint64 last_prefix; /* it covers the keys up to this */
	double scale; /* from prefix to home slot */
	int64 nslots;
	SlotOwner *owners; /* in the leader's memory */
	Slot slots[FLEXIBLE_ARRAY_MEMBER];
};

/* The one that this process used last. */
static Filter *recent = NULL;

static void
forget_recent(dsm_segment *segment, Datum argument)
{
	recent = NULL;
}

typedef struct SegmentRequest
{
	Size size;
	dsm_segment *segment;
} SegmentRequest;

static void
create_segment(void *argument)
{
	SegmentRequest *request = argument;
	dsm_segment *reserve = dsm_create(Min(request->size, SHARED_MEMORY_RESERVE), 0);

	request->segment = dsm_create(request->size, 0);
	dsm_detach(reserve);
	dsm_pin_mapping(request->segment);
}

static bool
is_shortage(int sqlstate)
{
	return ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_INSUFFICIENT_RESOURCES;
}

/* Containers offer little shared memory, and the server has no call that asks. */
static dsm_segment *
try_create_segment(Size size)
{
	SegmentRequest request = {size};

	if (!attempt(create_segment, &request, is_shortage))
		return NULL;
	dsm_unpin_mapping(request.segment);
	return request.segment;
}

static Filter *
create_filter(int64 expected_keys)
{
	int64 wanted = (int64) ((double) expected_keys * SLOTS_PER_KEY) + SPARE_SLOTS;
	int64 homes = Min(wanted, (int64) (load_memory_budget() / (sizeof(Slot) + sizeof(SlotOwner))));
	dsm_segment *segment;
	Filter *filter;
	Size size;

	for (;; homes /= 2)
	{
		if (homes < SPARE_SLOTS)
			return NULL;
		size = offsetof(Filter, slots) + (homes + SPARE_SLOTS) * sizeof(Slot);
		if ((segment = try_create_segment(size)) != NULL)
			break;
	}
	on_dsm_detach(segment, forget_recent, (Datum) 0);

	filter = dsm_segment_address(segment);
	filter->magic = FILTER_MAGIC;
	filter->leader_pid = MyProcPid;
	filter->handle = dsm_segment_handle(segment);
	filter->last_prefix = homes == wanted ? PG_UINT64_MAX : PG_UINT64_MAX / wanted * homes;
	filter->scale = (double) homes / (double) filter->last_prefix;
	filter->nslots = homes + SPARE_SLOTS;
	filter->owners =
		MemoryContextAllocHuge(CurrentMemoryContext, filter->nslots * sizeof(SlotOwner));
	for (int64 i = 0; i < filter->nslots; i++)
		pg_atomic_init_u32(&filter->slots[i].state, SLOT_FREE);
	return filter;
}

bool
filter_covers(const Filter *filter, const pg_uuid_t *key)
{
	return filter != NULL && hash_prefix(key) <= filter->last_prefix;
}

bool
filter_covers_all(const Filter *filter)
{
	return filter != NULL && filter->last_prefix == PG_UINT64_MAX;
}

static inline int64
home_slot(const Filter *filter, const pg_uuid_t *key)
{
	return (int64) ((double) hash_prefix(key) * filter->scale);
}

static inline uint32
slot_state(Filter *filter, int64 slot)
{
	return pg_atomic_read_u32(&filter->slots[slot].state);
}

/* The slot that holds a covered key, or would.  The last one always stays free. */
static inline int64
find_slot(Filter *filter, const pg_uuid_t *key)
{
	int64 slot = home_slot(filter, key);

	while (slot_state(filter, slot) != SLOT_FREE && !hash_equal(&filter->owners[slot].key, key))
		slot++;
	return slot;
}

Filter *
filter_build(Store *psa, TimestampTz time, int64 expected_keys)
{
	Filter *filter = create_filter(expected_keys);
	int64 nkeys = 0;

	if (filter == NULL)
		return NULL;

	store_scan(psa);
	while (store_next(psa))
	{
		const pg_uuid_t *hashdiff = store_hash(psa, TL_HASHDIFF);
		const pg_uuid_t *key = store_hash(psa, TL_KEY);
		TimestampTz since = DatumGetTimestampTz(store_value(psa, TL_LOAD_TS));
		int64 slot;

		if (since > time || !filter_covers(filter, key))
			continue;
		slot = find_slot(filter, key);
		if (slot_state(filter, slot) != SLOT_FREE)
		{
			if (filter->owners[slot].time > since)
				continue;
		}
		else if (slot == filter->nslots - 1 || ++nkeys > filter->nslots / 10 * 9)
		{
			filter_free(filter);
			return NULL;
		}
		filter->owners[slot] = (SlotOwner){*key, since};
		memcpy(filter->slots[slot].hashdiff, hashdiff->data, sizeof(filter->slots[slot].hashdiff));
		pg_atomic_write_u32(&filter->slots[slot].state,
							DatumGetBool(store_value(psa, TL_DELETED)) ? SLOT_DELETED : SLOT_LIVE);
	}
	return filter;
}

void
filter_free(Filter *filter)
{
	pfree(filter->owners);
	dsm_detach(dsm_find_mapping(filter->handle));
}

int64
filter_handle(const Filter *filter)
{
	return filter != NULL ? filter->handle : 0;
}

/* The handle comes through SQL, so it may be anything. */
Filter *
filter_find(int64 handle)
{
	dsm_segment *segment;
	Filter *filter;

	if (recent != NULL && recent->handle == handle)
		return recent;

	segment = dsm_find_mapping((dsm_handle) handle);
	if (segment == NULL && IsParallelWorker() &&
		(segment = dsm_attach((dsm_handle) handle)) != NULL)
		on_dsm_detach(segment, forget_recent, (Datum) 0);
	filter = segment != NULL ? dsm_segment_address(segment) : NULL;
	if (filter == NULL || dsm_segment_map_length(segment) < sizeof(Filter) ||
		filter->magic != FILTER_MAGIC ||
		filter->leader_pid != (IsParallelWorker() ? MyProc->lockGroupLeader->pid : MyProcPid))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("no load of this connection has that change filter")));
	if (IsParallelWorker())
		dsm_pin_mapping(segment);
	return recent = filter;
}

void
filter_prefetch(const Filter *filter, const pg_uuid_t *key)
{
	if (!filter_covers(filter, key))
		return;
	__builtin_prefetch(&filter->slots[home_slot(filter, key)], 1);
	__builtin_prefetch(&filter->slots[home_slot(filter, key) + 3], 1);
}

bool
filter_absorb(Filter *filter, const pg_uuid_t *key, const pg_uuid_t *hashdiff)
{
	uint32 state;

	if (!filter_covers(filter, key))
		return false;
	for (int64 i = home_slot(filter, key); (state = slot_state(filter, i)) != SLOT_FREE; i++)
	{
		Slot *slot = &filter->slots[i];

		if (state == SLOT_DELETED ||
			memcmp(slot->hashdiff, hashdiff->data, sizeof(slot->hashdiff)) != 0)
			continue;
		if (pg_atomic_add_fetch_u32(&slot->state, 1) > PG_INT32_MAX)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("a snapshot repeats one row more than two billion times")));
		return true;
	}
	return false;
}

int64
filter_absorbed(Filter *filter, const pg_uuid_t *key)
{
	uint32 state =
		filter_covers(filter, key) ? slot_state(filter, find_slot(filter, key)) : SLOT_FREE;

	return state > SLOT_LIVE ? state - SLOT_LIVE : 0;
}

void
filter_survey(Filter *filter, void (*unmet)(const pg_uuid_t *, void *), void *argument,
			  int64 *keys_met, int64 *rows_met)
{
	int64 keys = 0;
	int64 rows = 0;

	for (int64 i = 0; i < filter->nslots; i++)
	{
		uint32 state = slot_state(filter, i);

		CHECK_FOR_INTERRUPTS();
		if (state == SLOT_LIVE)
			unmet(&filter->owners[i].key, argument);
		keys += state > SLOT_LIVE;
		rows += Max(state, SLOT_LIVE) - SLOT_LIVE;
	}
	*keys_met = keys;
	*rows_met = rows;
}
