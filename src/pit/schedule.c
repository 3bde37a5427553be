/*
 * schedule.c
 *		The times of snapshots.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "pit/schedule.h"
#include "store/position.h"

/* More than this is a slip of the pen, and would fill the disk before it was noticed. */
#define MAX_SNAPSHOTS 1000000

/* 0001-01-01 */
#define EARLIEST_START (-730119 * USECS_PER_DAY)

static Timestamp
to_wall_clock(TimestampTz time, pg_tz *zone)
{
	struct pg_tm fields;
	fsec_t fraction;
	int west;

	if (timestamp2tm(time, &west, &fields, &fraction, NULL, zone) != 0)
		elog(ERROR, "snapshot time out of range");
	return time - west * USECS_PER_SEC;
}

static TimestampTz
from_wall_clock(Timestamp time, pg_tz *zone)
{
	struct pg_tm fields;
	fsec_t fraction;

	if (timestamp2tm(time, NULL, &fields, &fraction, NULL, NULL) != 0)
		elog(ERROR, "snapshot time out of range");
	return time + DetermineTimeZoneOffset(&fields, zone) * USECS_PER_SEC;
}

/* time + n * step, or an infinity where that lies far outside the calendar. */
static TimestampTz
add_steps(TimestampTz time, int64 n, const Interval *step, pg_tz *zone)
{
	double at_least = (step->month * 28.0 + step->day) * USECS_PER_DAY + (double) step->time;
	double reach = (double) time + (double) n * at_least;
	Interval calendar = {0};

	if (reach > 2.0 * END_OF_TIME)
		return DT_NOEND;
	if (reach < (double) EARLIEST_START)
		return DT_NOBEGIN;

	calendar.month = (int32) (n * step->month);
	calendar.day = (int32) (n * step->day);
	if (calendar.month != 0 || calendar.day != 0)
	{
		Datum moved =
			DirectFunctionCall2(timestamp_pl_interval, TimestampGetDatum(to_wall_clock(time, zone)),
								IntervalPGetDatum(&calendar));

		time = from_wall_clock(DatumGetTimestamp(moved), zone);
	}
	return time + n * step->time;
}

static TimestampTz
nth_snapshot(const Schedule *schedule, int64 n)
{
	TimestampTz time = add_steps(schedule->start, n, &schedule->every, schedule->zone);

	return time < END_OF_TIME ? time : DT_NOEND;
}

/* The number of the first snapshot at or after a time. */
static int64
snapshot_number(const Schedule *schedule, TimestampTz time)
{
	int64 low = 0;
	int64 high = 1;

	while (nth_snapshot(schedule, high) < time)
		high *= 2;
	while (low < high)
	{
		int64 middle = low + (high - low) / 2;

		if (nth_snapshot(schedule, middle) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void
check_positive_interval(const Interval *interval, const char *argument)
{
	if (interval->month < 0 || interval->day < 0 || interval->time < 0 ||
		(interval->month == 0 && interval->day == 0 && interval->time == 0))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("argument \"%s\" must be a positive interval", argument),
						errhint("None of its months, days and time may be negative.")));
}

Schedule
schedule_make(const Interval *every, NullableDatum start, const char *time_zone)
{
	Schedule schedule = {.every = *every, .zone = pg_tzset(time_zone)};

	check_positive_interval(every, "every");
	if (schedule.zone == NULL || !pg_tz_acceptable(schedule.zone))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("unknown time zone \"%s\"", time_zone),
						errhint("Use a name from pg_timezone_names.")));

	schedule.start = start.isnull ? from_wall_clock(GHOST_TIME, schedule.zone)
								  : DatumGetTimestampTz(start.value);
	if (schedule.start < EARLIEST_START || schedule.start >= END_OF_TIME)
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("argument \"start\" is out of range"),
						errhint("Give a time in the years 1 to 9999.")));
	return schedule;
}

TimestampTz
schedule_next(const Schedule *schedule, TimestampTz time)
{
	return nth_snapshot(schedule, snapshot_number(schedule, time));
}

static void
pg_attribute_noreturn() report_too_many(void)
{
	ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("there would be more than %d snapshots", MAX_SNAPSHOTS),
					errhint("Choose a longer interval, a later start or an earlier end.")));
}

void
times_append(Times *times, TimestampTz time)
{
	/* Where a zone skipped a whole day, two numbers give one time. */
	if (times->count > 0 && time <= times->at[times->count - 1])
		return;
	if (times->count == MAX_SNAPSHOTS)
		report_too_many();
	if (times->count == times->capacity)
	{
		times->capacity = Max(16, times->capacity * 2);
		times->at = times->at == NULL ? palloc(times->capacity * sizeof(TimestampTz))
									  : repalloc(times->at, times->capacity * sizeof(TimestampTz));
	}
	times->at[times->count++] = time;
}

int
times_before(const Times *times, TimestampTz time)
{
	int low = 0;
	int high = times->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (times->at[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
times_contain(const Times *times, TimestampTz time)
{
	int place = times_before(times, time);

	return place < times->count && times->at[place] == time;
}

/* The number of the first snapshot after a time. */
static int64
number_after(const Schedule *schedule, TimestampTz time)
{
	return snapshot_number(schedule, Min(time, END_OF_TIME) + 1);
}

Times
schedule_times(const Schedule *schedule, TimestampTz from, TimestampTz until)
{
	int64 end = number_after(schedule, until);
	Times times = {0};

	for (int64 n = snapshot_number(schedule, from); n < end; n++)
	{
		CHECK_FOR_INTERRUPTS();
		times_append(&times, nth_snapshot(schedule, n));
	}
	return times;
}

/* The first snapshot, from a time on, that is the first of one of the tier's intervals. */
static TimestampTz
next_of_tier(const Schedule *schedule, const ThinningTier *tier, TimestampTz from)
{
	Schedule coarse = {*tier->every, schedule->start, schedule->zone};
	int64 n = snapshot_number(schedule, from);

	if (n == 0 || from > END_OF_TIME)
		return nth_snapshot(schedule, n);
	return schedule_next(schedule, schedule_next(&coarse, nth_snapshot(schedule, n - 1) + 1));
}

Times
schedule_thinned_times(const Schedule *schedule, TimestampTz from, TimestampTz until,
					   const ThinningTier *tiers, int ntiers)
{
	int64 end = number_after(schedule, until);
	TimestampTz last = end > 0 ? nth_snapshot(schedule, end - 1) : DT_NOBEGIN;
	TimestampTz *next;
	Times times = {0};

	if (ntiers == 0 || last < from)
		return schedule_times(schedule, from, until);

	next = palloc(ntiers * sizeof(TimestampTz));
	for (int i = 0; i < ntiers; i++)
	{
		TimestampTz horizon =
			tiers[i].keep != NULL ? add_steps(last, -1, tiers[i].keep, schedule->zone) : DT_NOBEGIN;

		next[i] = next_of_tier(schedule, &tiers[i], Max(from, horizon));
	}
	for (;;)
	{
		TimestampTz least = last;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < ntiers; i++)
			least = Min(least, next[i]);
		times_append(&times, least);
		if (least == last)
			return times;
		for (int i = 0; i < ntiers; i++)
			if (next[i] == least)
				next[i] = next_of_tier(schedule, &tiers[i], least + 1);
	}
}
