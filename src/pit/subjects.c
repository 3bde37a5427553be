/*
 * subjects.c
 *		One subject's state through time.
 */
#include "postgres.h"

#include "pit/subjects.h"
#include "store/timeline.h"

static const Position ghost_position = {GHOST_TIME, 0};

Subject *
subject_open(const SnapshotTable *table)
{
	int nsatellites = list_length(table->satellites);
	Subject *subject = palloc0(sizeof(Subject));
	ListCell *cell;

	subject->table = table;
	subject->keys = palloc(table->nkeys * sizeof(pg_uuid_t));
	subject->changed = palloc(nsatellites * sizeof(bool));
	subject->pointers = palloc(nsatellites * sizeof(Position));
	subject->capacity = 16;
	subject->events = palloc(subject->capacity * sizeof(SubjectEvent));
	subject->latest = DT_NOBEGIN;

	subject->parent = store_open_unchecked(table->parent->relation,
										   target_input(table->parent)->layout, AccessShareLock);
	subject->satellites = palloc(nsatellites * sizeof(Store *));
	foreach(cell, table->satellites)
	{
		const Input *input = lfirst(cell);

		subject->satellites[foreach_current_index(cell)] =
			store_open_unchecked(input->relation, input->layout, AccessShareLock);
	}
	return subject;
}

void
subject_close(Subject *subject)
{
	store_close(subject->parent);
	for (int i = 0; i < list_length(subject->table->satellites); i++)
		store_close(subject->satellites[i]);
}

void
subject_reset(Subject *subject)
{
	subject->born = subject->changed_from = DT_NOBEGIN;
	subject->lacks_events = true;
	subject->nevents = subject->npassed = 0;
	for (int i = 0; i < list_length(subject->table->satellites); i++)
	{
		subject->changed[i] = true;
		subject->pointers[i] = ghost_position;
	}
}

void
subject_add_event(Subject *subject, SubjectEvent event)
{
	SubjectEvent *last = subject->nevents > 0 ? &subject->events[subject->nevents - 1] : NULL;

	/* The members of a multi-active set. */
	if (last != NULL && last->satellite == event.satellite &&
		position_compare(last->at, event.at) == 0)
		return;

	if (subject->nevents == subject->capacity)
	{
		subject->capacity *= 2;
		subject->events = repalloc(subject->events, subject->capacity * sizeof(SubjectEvent));
	}
	subject->events[subject->nevents++] = event;
	subject->latest = Max(subject->latest, event.at.time);
}

static void
read_birth(Subject *subject)
{
	store_seek(subject->parent, UUIDPGetDatum(&subject->keys[0]), ForwardScanDirection);
	subject->born =
		store_next(subject->parent) ? timeline_position(subject->parent).time : DT_NOEND;
}

static void
read_events(Subject *subject, int satellite, TimestampTz from)
{
	const Input *input = list_nth(subject->table->satellites, satellite);
	Store *store = subject->satellites[satellite];

	store_seek(store, UUIDPGetDatum(&subject->keys[input->key]), BackwardScanDirection);
	while (store_next(store))
	{
		Position at = timeline_position(store);

		subject_add_event(
			subject, (SubjectEvent){at, satellite, DatumGetBool(store_value(store, TL_DELETED))});
		if (at.time <= from)
			break;
	}
}

static int
compare_events(const void *a, const void *b)
{
	return position_compare(((const SubjectEvent *) a)->at, ((const SubjectEvent *) b)->at);
}

void
subject_complete(Subject *subject, TimestampTz from, const Position *stored)
{
	/* A stored row shows that it was born in time. */
	if (subject->born == DT_NOBEGIN && stored == NULL)
		read_birth(subject);
	if (subject->born == DT_NOEND)
		return;
	subject->latest = Max(subject->latest, subject->born);
	if (!subject->lacks_events)
		return;

	for (int i = 0; i < list_length(subject->table->satellites); i++)
	{
		if (stored == NULL || subject->changed[i])
			read_events(subject, i, from);
		else
			subject->pointers[i] = stored[i];
	}
	qsort(subject->events, subject->nevents, sizeof(SubjectEvent), compare_events);
}

bool
subject_advance(Subject *subject, TimestampTz time)
{
	const SnapshotTable *table = subject->table;

	for (; subject->npassed < subject->nevents; subject->npassed++)
	{
		const SubjectEvent *event = &subject->events[subject->npassed];

		if (event->at.time > time)
			break;
		subject->pointers[event->satellite] = event->deleted ? ghost_position : event->at;
	}

	/* The satellites that a row does not point at decide whether there is one. */
	for (int i = table->npointers; i < list_length(table->satellites); i++)
		if (subject->pointers[i].time == GHOST_TIME)
			return false;
	return subject->born <= time;
}

TimestampTz
subject_next_change(const Subject *subject, TimestampTz time)
{
	if (subject->born > time)
		return subject->born;
	return subject->npassed < subject->nevents ? subject->events[subject->npassed].at.time
											   : DT_NOEND;
}
