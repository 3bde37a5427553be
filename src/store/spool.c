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
#include "commands/tablespace.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"
#include "utils/logtape.h"
#include "utils/memutils.h"

#include "store/spool.h"

#define FIRST_BLOCK_SIZE 1024
#define MAX_BLOCK_SIZE ((Size) 64 * 1024)

/* Past this size, each range of keys gets blocks of its own. */
#define RANGES_FROM_SIZE ((Size) 8 * 1024 * 1024)
#define RANGE_BITS 7

#define PREFETCH_DISTANCE 8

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

/* What is left of a block. */
typedef struct Space
{
	char *start;
	Size size;
} Space;

/* A sorted run on tape, and its next item while it is merged. */
typedef struct Run
{
	LogicalTape *tape;
	SpoolItem *item;
	Size capacity;
} Run;

struct Spool
{
	SpoolPool *pool;
	int64 count;
	bool sorted;

	/* The items in memory. */
	MemoryContext memory;
	Size used;
	Space space;
	Space *ranges;
	SortEntry *entries;
	int64 nentries;
	int64 capacity;
	int64 next;

	/* The items on tape. */
	LogicalTapeSet *tapes;
	List *runs;
	binaryheap *merge;
};

static inline int
item_compare(const SpoolItem *a, const SpoolItem *b)
{
	int order = hash_compare(&a->key, &b->key);

	return order != 0 ? order : position_compare(a->at, b->at);
}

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
	spool->used = spool->space.size = 0;
	spool->ranges = NULL;
	spool->nentries = spool->capacity = 0;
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

		for (int offset = 0; offset < 256; offset += 64)
			__builtin_prefetch(ahead + offset);
	}
	return spool->entries[index].item;
}

static bool
run_advance(Run *run)
{
	SpoolItem header;
	size_t got = LogicalTapeRead(run->tape, &header, sizeof(header));

	if (got == 0)
		return false;
	if (got == sizeof(header))
	{
		if (header.size > run->capacity)
		{
			run->capacity = header.size;
			run->item = repalloc(run->item, run->capacity);
		}
		*run->item = header;
		got += LogicalTapeRead(run->tape, run->item + 1, header.size - sizeof(header));
		if (got == header.size)
			return true;
	}
	elog(ERROR, "unexpected end of spool tape");
}

/* binaryheap keeps the greatest on top, so compare the other way round. */
static int
run_compare(Datum a, Datum b, void *arg)
{
	return item_compare(((Run *) DatumGetPointer(b))->item, ((Run *) DatumGetPointer(a))->item);
}

static void
merge_begin(Spool *spool)
{
	ListCell *cell;

	spool->merge = binaryheap_allocate(list_length(spool->runs), run_compare, NULL);
	foreach(cell, spool->runs)
	{
		Run *run = lfirst(cell);

		run->capacity = sizeof(SpoolItem);
		run->item = palloc(run->capacity);
		if (run_advance(run))
			binaryheap_add(spool->merge, PointerGetDatum(run));
	}
	list_free(spool->runs);
	spool->runs = NIL;
}

static SpoolItem *
merge_first(Spool *spool)
{
	if (binaryheap_empty(spool->merge))
		return NULL;
	return ((Run *) DatumGetPointer(binaryheap_first(spool->merge)))->item;
}

static void
merge_advance(Spool *spool)
{
	Run *run = (Run *) DatumGetPointer(binaryheap_first(spool->merge));

	if (run_advance(run))
		binaryheap_replace_first(spool->merge, PointerGetDatum(run));
	else
	{
		binaryheap_remove_first(spool->merge);
		LogicalTapeClose(run->tape);
		pfree(run->item);
		pfree(run);
	}
}

static void
add_run(Spool *spool, LogicalTape *tape)
{
	Run *run = palloc0(sizeof(Run));

	/* This frees the write buffer; the read buffer comes with the first read. */
	LogicalTapeRewindForRead(tape, BLCKSZ);
	run->tape = tape;
	spool->runs = lappend(spool->runs, run);
}

/* Merges the runs into one, before their read buffers outgrow the budget. */
static void
combine_runs(Spool *spool)
{
	LogicalTape *tape = LogicalTapeCreate(spool->tapes);
	SpoolItem *item;

	merge_begin(spool);
	while ((item = merge_first(spool)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		LogicalTapeWrite(tape, item, item->size);
		merge_advance(spool);
	}
	binaryheap_free(spool->merge);
	spool->merge = NULL;
	add_run(spool, tape);
}

static void
write_run(Spool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->pool->context);
	LogicalTape *tape;

	if (spool->tapes == NULL)
	{
		PrepareTempTablespaces();
		spool->tapes = LogicalTapeSetCreate(false, NULL, -1);
	}
	tape = LogicalTapeCreate(spool->tapes);

	sort_memory(spool);
	for (int64 i = 0; i < spool->nentries; i++)
	{
		SpoolItem *item = sorted_item(spool, i);

		CHECK_FOR_INTERRUPTS();
		LogicalTapeWrite(tape, item, item->size);
	}
	release_memory(spool);
	add_run(spool, tape);

	if (list_length(spool->runs) >= spool->pool->budget / 2 / BLCKSZ)
		combine_runs(spool);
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
static void *
allocate_item(Spool *spool, uint64 prefix, Size size)
{
	Space *space = &spool->space;

	if (spool->used > RANGES_FROM_SIZE && spool->pool->budget >= 8 * RANGES_FROM_SIZE)
	{
		if (spool->ranges == NULL)
			spool->ranges = MemoryContextAllocZero(spool->memory, sizeof(Space) << RANGE_BITS);
		space = &spool->ranges[prefix >> (64 - RANGE_BITS)];
	}
	if (size > space->size)
	{
		/* A large item takes a block of its own, and leaves the rest of this one. */
		Size block_size = Min(Max(spool->used, FIRST_BLOCK_SIZE), MAX_BLOCK_SIZE);

		charge(spool, size > block_size / 2 ? size : block_size);
		if (size > block_size / 2)
			return MemoryContextAlloc(spool->memory, size);
		*space = (Space){MemoryContextAlloc(spool->memory, block_size), block_size};
	}
	space->start += size;
	space->size -= size;
	return space->start - size;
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
	if (spool->tapes != NULL || spool->used > pool->budget / 2)
	{
		MemoryContext caller = MemoryContextSwitchTo(pool->context);

		write_run(spool);
		LogicalTapeSetForgetFreeSpace(spool->tapes);
		merge_begin(spool);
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
	if (spool->merge != NULL)
		return merge_first(spool);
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
	if (spool->merge == NULL)
		return sorted_item(spool, spool->next++);

	copy = memcpy(palloc(first->size), first, first->size);
	merge_advance(spool);
	return copy;
}

void
spool_release(Spool *spool, void *item)
{
	if (spool->merge != NULL)
		pfree(item);
}

void
spool_free(Spool *spool)
{
	spool->pool->filling = list_delete_ptr(spool->pool->filling, spool);
	release_memory(spool);
	MemoryContextDelete(spool->memory);
	if (spool->tapes != NULL)
		LogicalTapeSetClose(spool->tapes);
}
