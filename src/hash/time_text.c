/*
 * time_text.c
 *		The canonical text of dates, timestamps and intervals.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "hash/codec.h"

static inline char *
put_two_digits(char *out, uint32 number)
{
	out[0] = (char) ('0' + number / 10);
	out[1] = (char) ('0' + number % 10);
	return out + 2;
}

static inline char *
put_field(char *out, char separator, uint32 number)
{
	*out++ = separator;
	return put_two_digits(out, number);
}

static char *
put_fraction(char *out, uint32 microseconds)
{
	if (microseconds == 0)
		return out;

	out = put_field(out, '.', microseconds / 10000);
	out = put_two_digits(out, microseconds / 100 % 100);
	out = put_two_digits(out, microseconds % 100);
	while (out[-1] == '0')
		out--;
	return out;
}

static char *
put_date(char *out, int32 days, bool *before_christ)
{
	int year;
	int month;
	int day;

	j2date(days + POSTGRES_EPOCH_JDATE, &year, &month, &day);
	*before_christ = year <= 0;
	if (*before_christ)
		year = 1 - year;

	if (year > 9999)
		out += pg_ultoa_n(year / 10000, out);
	out = put_two_digits(out, year / 100 % 100);
	out = put_two_digits(out, year % 100);
	out = put_field(out, '-', month);
	return put_field(out, '-', day);
}

static char *
put_era(char *out, bool before_christ)
{
	if (before_christ)
	{
		*out++ = ' ';
		*out++ = 'B';
		*out++ = 'C';
	}
	return out;
}

static KeyPart
infinity_part(bool negative)
{
	return part_of_string(negative ? "-infinity" : "infinity");
}

KeyPart
write_date(KeyCodec *codec, Datum value, char *buffer)
{
	DateADT date = DatumGetDateADT(value);
	bool before_christ;
	char *out;

	if (DATE_NOT_FINITE(date))
		return infinity_part(DATE_IS_NOBEGIN(date));

	out = put_date(buffer, date, &before_christ);
	return part_between(buffer, put_era(out, before_christ));
}

static KeyPart
write_instant(Timestamp instant, bool with_zone, char *buffer)
{
	int32 days = (int32) (instant / USECS_PER_DAY);
	int64 time = instant % USECS_PER_DAY;
	uint32 seconds;
	bool before_christ;
	char *out;

	if (TIMESTAMP_NOT_FINITE(instant))
		return infinity_part(TIMESTAMP_IS_NOBEGIN(instant));

	if (time < 0)
	{
		time += USECS_PER_DAY;
		days--;
	}
	seconds = (uint32) (time / USECS_PER_SEC);

	out = put_date(buffer, days, &before_christ);
	out = put_field(out, 'T', seconds / SECS_PER_HOUR);
	out = put_field(out, ':', seconds / SECS_PER_MINUTE % MINS_PER_HOUR);
	out = put_field(out, ':', seconds % SECS_PER_MINUTE);
	out = put_fraction(out, (uint32) (time % USECS_PER_SEC));
	if (with_zone)
		*out++ = 'Z';
	return part_between(buffer, put_era(out, before_christ));
}

KeyPart
write_timestamp(KeyCodec *codec, Datum value, char *buffer)
{
	return write_instant(DatumGetTimestamp(value), false, buffer);
}

KeyPart
write_timestamptz(KeyCodec *codec, Datum value, char *buffer)
{
	return write_instant(DatumGetTimestampTz(value), true, buffer);
}

/* The three stored fields stay apart: a day is not always 24 hours, though "=" says so. */
KeyPart
write_interval(KeyCodec *codec, Datum value, char *buffer)
{
	const Interval *interval = DatumGetIntervalP(value);
	bool negative = interval->time < 0;
	uint64 time = negative ? -(uint64) interval->time : (uint64) interval->time;
	char *out = buffer;

	out += snprintf(buffer, KEY_PART_BUFFER_SIZE, "P%dM%dDT%s" UINT64_FORMAT, interval->month,
					interval->day, negative ? "-" : "", time / USECS_PER_SEC);
	out = put_fraction(out, (uint32) (time % USECS_PER_SEC));
	*out++ = 'S';
	return part_between(buffer, out);
}
