/*
 * runs.c
 *		The sorted runs that a spool has written to tape, and their merge.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/logtape.h"

#include "store/runs.h"

/* A sorted run on tape, and its next item while it is merged. */
typedef struct Run
{
	LogicalTape *tape;
	SpoolItem *item;
	Size capacity;
} Run;

struct Runs
{
	LogicalTapeSet *tapes;
	int max_runs;
	LogicalTape *writing;
	List *written;
	binaryheap *merge;
};

Runs *
runs_create(Size buffer_budget)
{
	Runs *runs = palloc0(sizeof(Runs));

	PrepareTempTablespaces();
	runs->tapes = LogicalTapeSetCreate(false, NULL, -1);
	runs->max_runs = (int) (buffer_budget / BLCKSZ);
	return runs;
}

void
runs_write(Runs *runs, SpoolItem *item)
{
	CHECK_FOR_INTERRUPTS();
	if (runs->writing == NULL)
		runs->writing = LogicalTapeCreate(runs->tapes);
	LogicalTapeWrite(runs->writing, item, item->size);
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
begin_merge(Runs *runs)
{
	ListCell *cell;

	runs->merge = binaryheap_allocate(list_length(runs->written), run_compare, NULL);
	foreach(cell, runs->written)
	{
		Run *run = lfirst(cell);

		run->capacity = sizeof(SpoolItem);
		run->item = palloc(run->capacity);
		if (run_advance(run))
			binaryheap_add(runs->merge, PointerGetDatum(run));
	}
	list_free(runs->written);
	runs->written = NIL;
}

void
runs_begin_merge(Runs *runs)
{
	LogicalTapeSetForgetFreeSpace(runs->tapes);
	begin_merge(runs);
}

SpoolItem *
runs_first(Runs *runs)
{
	if (binaryheap_empty(runs->merge))
		return NULL;
	return ((Run *) DatumGetPointer(binaryheap_first(runs->merge)))->item;
}

void
runs_advance(Runs *runs)
{
	Run *run = (Run *) DatumGetPointer(binaryheap_first(runs->merge));

	if (run_advance(run))
		binaryheap_replace_first(runs->merge, PointerGetDatum(run));
	else
	{
		binaryheap_remove_first(runs->merge);
		LogicalTapeClose(run->tape);
		pfree(run->item);
		pfree(run);
	}
}

void
runs_end_run(Runs *runs)
{
	SpoolItem *item;
	Run *run;

	if (runs->writing == NULL)
		return;

	/* This frees the write buffer; the read buffer comes with the first read. */
	LogicalTapeRewindForRead(runs->writing, BLCKSZ);
	run = palloc0(sizeof(Run));
	run->tape = runs->writing;
	runs->written = lappend(runs->written, run);
	runs->writing = NULL;
	if (list_length(runs->written) < runs->max_runs)
		return;

	/* Make them one, before their read buffers outgrow the budget. */
	begin_merge(runs);
	for (; (item = runs_first(runs)) != NULL; runs_advance(runs))
		runs_write(runs, item);
	binaryheap_free(runs->merge);
	runs_end_run(runs);
}

void
runs_close(Runs *runs)
{
	LogicalTapeSetClose(runs->tapes);
}
