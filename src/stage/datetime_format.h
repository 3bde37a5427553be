/*
 * datetime_format.h
 *		Splitting the text of a date or time into its fields, by ISO 8601 or a declared format.
 */
#ifndef DV_DATETIME_FORMAT_H
#define DV_DATETIME_FORMAT_H

#include "stage/text_cursor.h"

/* As written: a day of 31 or an hour of 99 is not yet refused. */
typedef struct DatetimeFields
{
	int year;
	int month;
	int day;
	int hour;
	int minute;
	int second;
	TextCursor fraction; /* its digits */
	bool has_offset;
	int offset; /* seconds east of UTC */
} DatetimeFields;

typedef struct DatetimeFormat DatetimeFormat;

/* Raises an error unless the format settles a value of the type. */
extern DatetimeFormat *datetime_format_compile(const char *format, Oid type);
extern bool datetime_format_has_offset(const DatetimeFormat *format);

/* These set the fields that the text has, and return false unless all of it fits. */
extern bool datetime_format_split(const DatetimeFormat *format, TextCursor input,
								  DatetimeFields *fields);
extern bool datetime_iso_split(Oid type, TextCursor input, DatetimeFields *fields);

/* Takes Z, +01, +0100, +01:00 or +01:00:00. */
extern bool datetime_take_offset(TextCursor *input, int *offset);

#endif
