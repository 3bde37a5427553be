/*
 * spool.c
 *		Sorting the items of a load by hash and position, in bounded memory.
 *
 * tuplesort would do, but it gives each sort a budget of its own, and a load
 * fills one spool per target at the same time.  Here they share one: when it
 * is used up, the fullest spool writes a sorted run to tape.  Knowing that the
 * keys are hashes also makes the sort itself several times cheaper.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "store/runs.h"

#define FIRST_BLOCK_SIZE 1024
#define MAX_BLOCK_SIZE ((Size) 64 * 1024)

/* Past this size, each range of keys gets blocks of its own. */
#define RANGES_FROM_SIZE ((Size) 8 * 1024 * 1024)
#define RANGE_BITS 7

#define PREFETCH_DISTANCE 8
#define PREFETCH_BYTES 256

struct SpoolPool
{
	MemoryContext context;
	Size budget;
	Size used;
	List *filling; /* the spools that can still write a run */
};

typedef struct SortEntry
{
	uint64 prefix;
	SpoolItem *item;
} SortEntry;

/* Blocks of items, and what is left of the last one. */
typedef struct Arena
{
	MemoryContext memory;
	Size used;
	char *free;
	Size free_size;
} Arena;

struct Spool
{
	SpoolPool *pool;
	int64 count;
	bool sorted;

	/* The items in memory. */
	MemoryContext memory;
	Size used;
	Arena first;
	Arena *ranges;
	int nranges_freed;
	SortEntry *entries;
	int64 nentries;
	int64 capacity;
	int64 next;

	Runs *runs; /* those on tape, or NULL */
};

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE SortEntry
#define ST_COMPARE(a, b) \
	((a)->prefix != (b)->prefix ? ((a)->prefix < (b)->prefix ? -1 : 1) \
								: item_compare((a)->item, (b)->item))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* A load is maintenance work, unless a mere query may have more. */
Size
load_memory_budget(void)
{
	return (Size) Max(work_mem, maintenance_work_mem) * 1024;
}

SpoolPool *
spool_pool_create(void)
{
	SpoolPool *pool = palloc0(sizeof(SpoolPool));

	pool->context = CurrentMemoryContext;
	pool->budget = load_memory_budget();
	return pool;
}

Spool *
spool_create(SpoolPool *pool)
{
	MemoryContext caller = MemoryContextSwitchTo(pool->context);
	Spool *spool = palloc0(sizeof(Spool));

	spool->pool = pool;
	spool->memory = AllocSetContextCreate(pool->context, "datavault spool", ALLOCSET_DEFAULT_SIZES);
	spool->first.memory = spool->memory;
	pool->filling = lappend(pool->filling, spool);
	MemoryContextSwitchTo(caller);
	return spool;
}

static void
charge(Spool *spool, Size size)
{
	spool->used += size;
	spool->pool->used += size;
}

static void
release_memory(Spool *spool)
{
	MemoryContextReset(spool->memory);
	spool->pool->used -= spool->used;
	spool->used = spool->first.free_size = 0;
	spool->ranges = NULL;
	spool->nentries = spool->capacity = spool->next = 0;
	spool->entries = NULL;
}

/*
 * Hashes spread evenly, so one counting pass over their first bits leaves
 * buckets of a few entries each.
 */
static void
sort_memory(Spool *spool)
{
	int bits = Min(pg_leftmost_one_pos64(spool->nentries | 1) - 2, 16);
	SortEntry *sorted;
	int64 *ends;
	int64 start = 0;

	if (bits < 6)
	{
		sort_entries(spool->entries, spool->nentries);
		return;
	}

	sorted = MemoryContextAllocHuge(spool->memory, spool->nentries * sizeof(SortEntry));
	ends = MemoryContextAllocZero(spool->memory, ((1 << bits) + 1) * sizeof(int64));
	for (int64 i = 0; i < spool->nentries; i++)
		ends[(spool->entries[i].prefix >> (64 - bits)) + 1]++;
	for (int bucket = 0; bucket < 1 << bits; bucket++)
		ends[bucket + 1] += ends[bucket];
	for (int64 i = 0; i < spool->nentries; i++)
		sorted[ends[spool->entries[i].prefix >> (64 - bits)]++] = spool->entries[i];

	for (int bucket = 0; bucket < 1 << bits; bucket++)
	{
		sort_entries(sorted + start, ends[bucket] - start);
		start = ends[bucket];
	}
	pfree(ends);
	pfree(spool->entries);
	spool->entries = sorted;
}

/* Sorted order is random order in memory, so fetch ahead. */
static inline SpoolItem *
sorted_item(const Spool *spool, int64 index)
{
	if (index + PREFETCH_DISTANCE < spool->nentries)
	{
		const char *ahead = (const char *) spool->entries[index + PREFETCH_DISTANCE].item;

		for (int offset = 0; offset < PREFETCH_BYTES; offset += 64)
			__builtin_prefetch(ahead + offset);
	}
	return spool->entries[index].item;
}

static void
write_run(Spool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->pool->context);

	if (spool->runs == NULL)
		spool->runs = runs_create(spool->pool->budget / 2);
	sort_memory(spool);
	for (int64 i = 0; i < spool->nentries; i++)
		runs_write(spool->runs, sorted_item(spool, i));
	release_memory(spool);
	runs_end_run(spool->runs);
	MemoryContextSwitchTo(caller);
}

static void
relieve_pool(SpoolPool *pool)
{
	Spool *fullest = linitial(pool->filling);
	ListCell *cell;

	foreach(cell, pool->filling)
	{
		Spool *spool = lfirst(cell);

		if (spool->used > fullest->used)
			fullest = spool;
	}
	write_run(fullest);
}

/*
 * Reading a large spool in order would miss the TLB on every item, unless
 * items with similar keys lie on the same pages.
 */
static Arena *
choose_arena(Spool *spool, uint64 prefix)
{
	Arena *range;

	if (spool->used <= RANGES_FROM_SIZE || spool->pool->budget < 8 * RANGES_FROM_SIZE)
		return &spool->first;
	if (spool->ranges == NULL)
		spool->ranges = MemoryContextAllocZero(spool->memory, sizeof(Arena) << RANGE_BITS);
	range = &spool->ranges[prefix >> (64 - RANGE_BITS)];
	if (range->memory == NULL)
		range->memory =
			AllocSetContextCreate(spool->memory, "datavault spool range", ALLOCSET_SMALL_SIZES);
	return range;
}

static void *
allocate_block(Spool *spool, Arena *arena, Size size)
{
	arena->used += size;
	charge(spool, size);
	return MemoryContextAlloc(arena->memory, size);
}

static void *
allocate_item(Spool *spool, uint64 prefix, Size size)
{
	Arena *arena = choose_arena(spool, prefix);

	if (size > arena->free_size)
	{
		Size block_size = Min(Max(spool->used, FIRST_BLOCK_SIZE), MAX_BLOCK_SIZE);

		/* A large item takes a block of its own, and leaves the rest of this one. */
		if (size > block_size / 2)
			return allocate_block(spool, arena, size);
		arena->free = allocate_block(spool, arena, block_size);
		arena->free_size = block_size;
	}
	arena->free += size;
	arena->free_size -= size;

	/* With many arenas in turn, the hardware does not see where the next item goes. */
	for (Size offset = 0; offset < Min(size, PREFETCH_BYTES); offset += 64)
		__builtin_prefetch(arena->free + 63 + offset, 1);
	return arena->free - size;
}

/* The spools that fill while this one is read can use its memory again. */
static void
free_ranges_before(Spool *spool, uint64 prefix)
{
	for (; spool->nranges_freed < prefix >> (64 - RANGE_BITS); spool->nranges_freed++)
	{
		Arena *range = &spool->ranges[spool->nranges_freed];

		if (range->memory != NULL)
			MemoryContextDelete(range->memory);
		spool->used -= range->used;
		spool->pool->used -= range->used;
	}
}

void
spool_add(Spool *spool, const void *header, Size header_size, const void *body, Size body_size)
{
	uint64 prefix = hash_prefix(&((const SpoolItem *) header)->key);
	SpoolItem *item;

	if (spool->pool->used > spool->pool->budget)
		relieve_pool(spool->pool);

	if (spool->nentries == spool->capacity)
	{
		spool->capacity = Max(16, spool->capacity * 2);
		spool->entries =
			spool->entries == NULL
				? MemoryContextAlloc(spool->memory, spool->capacity * sizeof(SortEntry))
				: repalloc_huge(spool->entries, spool->capacity * sizeof(SortEntry));
	}
	charge(spool, 2 * sizeof(SortEntry)); /* the sort needs a second array */

	item = allocate_item(spool, prefix, MAXALIGN(header_size + body_size));
	memcpy(item, header, header_size);
	if (body_size > 0)
		memcpy((char *) item + header_size, body, body_size);
	item->size = header_size + body_size;

	spool->entries[spool->nentries++] = (SortEntry){prefix, item};
	spool->count++;
}

void
spool_add_row(Spool *spool, const void *header, Size header_size, TupleDesc desc, Datum *values,
			  bool *nulls)
{
	MinimalTuple tuple = heap_form_minimal_tuple(desc, values, nulls);

	spool_add(spool, header, header_size, tuple, tuple->t_len);
	pfree(tuple);
}

void
spool_item_row(const void *item, Size header_size, TupleDesc desc, Datum *values, bool *nulls)
{
	MinimalTuple packed = (MinimalTuple) ((char *) item + header_size);
	HeapTupleData tuple;

	tuple.t_len = packed->t_len + MINIMAL_TUPLE_OFFSET;
	tuple.t_data = (HeapTupleHeader) ((char *) packed - MINIMAL_TUPLE_OFFSET);
	heap_deform_tuple(&tuple, desc, values, nulls);
}

int64
spool_count(const Spool *spool)
{
	return spool->count;
}

static void
finish_filling(Spool *spool)
{
	SpoolPool *pool = spool->pool;

	spool->sorted = true;
	pool->filling = list_delete_ptr(pool->filling, spool);

	/* What is read cannot give its memory up, so leave half to the others. */
	if (spool->runs != NULL || spool->used > pool->budget / 2)
	{
		MemoryContext caller = MemoryContextSwitchTo(pool->context);

		write_run(spool);
		runs_begin_merge(spool->runs);
		MemoryContextSwitchTo(caller);
	}
	else
		sort_memory(spool);
}

const void *
spool_peek(Spool *spool)
{
	if (!spool->sorted)
		finish_filling(spool);
	if (spool->runs != NULL)
		return runs_first(spool->runs);
	return spool->next < spool->nentries ? spool->entries[spool->next].item : NULL;
}

void *
spool_take(Spool *spool, const pg_uuid_t *key)
{
	const SpoolItem *first = spool_peek(spool);
	SpoolItem *copy;

	if (first == NULL || !hash_equal(&first->key, key))
		return NULL;
	CHECK_FOR_INTERRUPTS();
	if (spool->ranges != NULL)
		free_ranges_before(spool, hash_prefix(key));
	if (spool->runs == NULL)
		return sorted_item(spool, spool->next++);

	copy = memcpy(palloc(first->size), first, first->size);
	runs_advance(spool->runs);
	return copy;
}

void
spool_release(Spool *spool, void *item)
{
	if (spool->runs != NULL)
		pfree(item);
}

void
spool_free(Spool *spool)
{
	spool->pool->filling = list_delete_ptr(spool->pool->filling, spool);
	release_memory(spool);
	MemoryContextDelete(spool->memory);
	if (spool->runs != NULL)
		runs_close(spool->runs);
}
