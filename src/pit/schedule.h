/*
 * schedule.h
 *		The times of snapshots: start + n * every, counted in a time zone.
 *
 * The sum is the server's own for timestamptz: months and days follow the
 * zone's calendar, and hours are hours.  n counts from 0.
 */
#ifndef DV_SCHEDULE_H
#define DV_SCHEDULE_H

#include "pgtime.h"
#include "utils/timestamp.h"

typedef struct Schedule
{
	Interval every;
	TimestampTz start;
	pg_tz *zone;
} Schedule;

/* Times in ascending order, none twice. */
typedef struct Times
{
	int count;
	int capacity;
	TimestampTz *at;
} Times;

/* Keeps one snapshot of each such interval, for so long (NULL: for ever). */
typedef struct ThinningTier
{
	const Interval *every;
	const Interval *keep;
} ThinningTier;

/* Checks a user's arguments.  With no start, it is that zone's midnight of 1900-01-01. */
extern Schedule schedule_make(const Interval *every, NullableDatum start, const char *time_zone);
extern void check_positive_interval(const Interval *interval, const char *argument);

/* The first snapshot at or after a time; DT_NOEND if the calendar ends before it. */
extern TimestampTz schedule_next(const Schedule *schedule, TimestampTz time);

/* The snapshots from one time to another, both included. */
extern Times schedule_times(const Schedule *schedule, TimestampTz from, TimestampTz until);

/*
 * Those of them that some tier keeps, and the last, from which ages are
 * counted.  With no tiers, all of them.
 */
extern Times schedule_thinned_times(const Schedule *schedule, TimestampTz from, TimestampTz until,
									const ThinningTier *tiers, int ntiers);

/* Adds a time, unless it is no later than the last. */
extern void times_append(Times *times, TimestampTz time);

/* How many of the times lie before this one. */
extern int times_before(const Times *times, TimestampTz time);
extern bool times_contain(const Times *times, TimestampTz time);

#endif
