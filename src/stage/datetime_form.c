/*
 * datetime_form.c
 *		The written form of dates and times: fields that name one real day or instant.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "stage/datetime_format.h"
#include "stage/value_form.h"

typedef struct DatetimeForm
{
	ValueForm base;
	Oid type;
	const DatetimeFormat *format; /* NULL for ISO 8601 */
	bool has_zone;
	const pg_tz *zone; /* NULL if the zone is a fixed offset */
	int fixed_offset;
} DatetimeForm;

static bool
date_exists(const DatetimeFields *fields)
{
	return fields->year >= 1 && fields->month >= 1 && fields->month <= MONTHS_PER_YEAR &&
		   fields->day >= 1 && fields->day <= day_tab[isleap(fields->year)][fields->month - 1];
}

static bool
time_exists(const DatetimeFields *fields)
{
	return fields->hour < HOURS_PER_DAY && fields->minute < MINS_PER_HOUR &&
		   fields->second < SECS_PER_MINUTE;
}

/*
 * Finds the offset of a local time, unless a change of the clocks skipped or repeated it.  No
 * offset reaches a day, so the change that matters is the first since a day before.
 */
static bool
find_zone_offset(const pg_tz *zone, DatetimeFields *fields)
{
	pg_time_t days = date2j(fields->year, fields->month, fields->day) - UNIX_EPOCH_JDATE;
	int seconds = fields->hour * SECS_PER_HOUR + fields->minute * SECS_PER_MINUTE + fields->second;
	pg_time_t local = days * SECS_PER_DAY + seconds;
	pg_time_t day_before = local - SECS_PER_DAY;
	pg_time_t change;
	long before;
	long after;
	int is_dst;
	int found = pg_next_dst_boundary(&day_before, &before, &is_dst, &change, &after, &is_dst, zone);
	bool fits_before;
	bool fits_after;

	if (found < 0)
		return false;
	fits_before = found == 0 || local - before < change;
	fits_after = found > 0 && local - after >= change;
	fields->offset = (int) (fits_after ? after : before);
	return fits_before != fits_after && abs(fields->offset) < TZDISP_LIMIT;
}

static bool
settle_offset(const DatetimeForm *form, DatetimeFields *fields)
{
	if (fields->has_offset)
		return true;
	if (form->zone != NULL)
		return find_zone_offset(form->zone, fields);
	fields->offset = form->fixed_offset;
	return form->has_zone;
}

/* Appends 2024-01-31 or 10:00:00; printf would double the cost of a value. */
static void
append_triple(StringInfo canonical, int first_width, char separator, int first, int second,
			  int third)
{
	char buffer[sizeof("YYYY-MM-DD")];
	char *end = pg_ultostr_zeropad(buffer, first, first_width);

	*end++ = separator;
	end = pg_ultostr_zeropad(end, second, 2);
	*end++ = separator;
	end = pg_ultostr_zeropad(end, third, 2);
	appendBinaryStringInfo(canonical, buffer, (int) (end - buffer));
}

static bool
canonicalize_datetime(const ValueForm *base, TextCursor input, StringInfo canonical)
{
	const DatetimeForm *form = (const DatetimeForm *) base;
	DatetimeFields fields = {0};

	if (form->format != NULL ? !datetime_format_split(form->format, input, &fields)
							 : !datetime_iso_split(form->type, input, &fields))
		return false;

	if (form->type != TIMEOID)
	{
		if (!date_exists(&fields))
			return false;
		append_triple(canonical, 4, '-', fields.year, fields.month, fields.day);
	}
	if (form->type != DATEOID)
	{
		if (!time_exists(&fields))
			return false;
		appendStringInfoChar(canonical, ' ');
		append_triple(canonical, 2, ':', fields.hour, fields.minute, fields.second);
	}
	if (!cursor_done(fields.fraction))
	{
		appendStringInfoChar(canonical, '.');
		appendBinaryStringInfo(canonical, fields.fraction.at, cursor_length(fields.fraction));
	}
	if (form->type == TIMESTAMPTZOID)
	{
		int seconds;

		if (!settle_offset(form, &fields))
			return false;
		seconds = abs(fields.offset);
		appendStringInfoChar(canonical, fields.offset < 0 ? '-' : '+');
		append_triple(canonical, 2, ':', seconds / SECS_PER_HOUR,
					  seconds / SECS_PER_MINUTE % MINS_PER_HOUR, seconds % SECS_PER_MINUTE);
	}
	return true;
}

/*
 * The server takes more names, but they mislead: UTC+3 lies west of Greenwich, and CET is a
 * fixed offset as an abbreviation but has summer time as a zone.
 */
static void
set_zone(DatetimeForm *form, const char *name)
{
	TextCursor offset = cursor_over(name, strlen(name));

	form->has_zone = true;
	if (pg_strcasecmp(name, "UTC") == 0 ||
		(datetime_take_offset(&offset, &form->fixed_offset) && cursor_done(offset)))
		return;
	if (strchr(name, '/') != NULL && strpbrk(name, "0123456789") == NULL)
		form->zone = pg_tzset(name);
	if (form->zone == NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("time zone \"%s\" is unknown or ambiguous", name),
						errhint("Give UTC, a place such as Europe/Berlin, or an offset east of "
								"UTC such as +01:00.")));
}

static const char *
iso_pattern(Oid type)
{
	if (type == DATEOID)
		return "YYYY-MM-DD";
	return type == TIMEOID ? "HH24:MI:SS" : "YYYY-MM-DD HH24:MI:SS";
}

static const char *
describe_zone(const DatetimeForm *form, const char *name)
{
	if (form->zone != NULL)
		return psprintf(" that occurs exactly once in %s", name);
	if (form->type == TIMESTAMPTZOID && form->format == NULL && !form->has_zone)
		return " with Z or an offset (declare time_zone to read local times)";
	return form->type == TIMESTAMPOID && form->format == NULL ? " with no offset" : "";
}

ValueForm *
datetime_form_create(const TypeForm *declared, const char *noun)
{
	DatetimeForm *form = palloc0(sizeof(DatetimeForm));

	form->type = declared->type;
	if (declared->time_zone != NULL)
		set_zone(form, declared->time_zone);
	if (declared->format != NULL)
		form->format = datetime_format_compile(declared->format, declared->type);
	if (form->type == TIMESTAMPTZOID && form->format != NULL && !form->has_zone &&
		!datetime_format_has_offset(form->format))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("format \"%s\" does not tell the time zone", declared->format),
						errhint("Declare a time_zone, or add OF to the format.")));

	form->base.canonicalize = canonicalize_datetime;
	form->base.description =
		psprintf("%s written %s%s", noun,
				 declared->format != NULL ? declared->format : iso_pattern(form->type),
				 describe_zone(form, declared->time_zone));
	return &form->base;
}
