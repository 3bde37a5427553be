/*
 * datetime_format.c
 *		Splitting the text of a date or time into its fields, by ISO 8601 or a declared format.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "utils/builtins.h"

#include "stage/datetime_format.h"

#define MAX_FRACTION_DIGITS 9
#define CLOCK_HOURS 12

typedef enum Field
{
	FIELD_LITERAL = 0,
	FIELD_YEAR = 1 << 0,
	FIELD_MONTH = 1 << 1,
	FIELD_DAY = 1 << 2,
	FIELD_HOUR = 1 << 3,
	FIELD_MINUTE = 1 << 4,
	FIELD_SECOND = 1 << 5,
	FIELD_FRACTION = 1 << 6,
	FIELD_MERIDIEM = 1 << 7,
	FIELD_OFFSET = 1 << 8
} Field;

#define DATE_FIELDS (FIELD_YEAR | FIELD_MONTH | FIELD_DAY)

typedef struct Token
{
	const char *name;
	Field field;
	int least; /* digits; 0 if the token is not a number */
	int most; /* digits, or letters of a month's name */
	bool twelve_hours;
} Token;

/* Where one name starts another, the longer comes first. */
static const Token tokens[] = {
	{"YYYY", FIELD_YEAR, 4, 4},
	{"MONTH", FIELD_MONTH, 0, 9},
	{"MON", FIELD_MONTH, 0, 3},
	{"MM", FIELD_MONTH, 1, 2},
	{"DD", FIELD_DAY, 1, 2},
	{"HH24", FIELD_HOUR, 1, 2},
	{"HH12", FIELD_HOUR, 1, 2, true},
	{"MI", FIELD_MINUTE, 2, 2},
	{"SS", FIELD_SECOND, 2, 2},
	{"MS", FIELD_FRACTION, 3, 3},
	{"US", FIELD_FRACTION, 6, 6},
	{"FF", FIELD_FRACTION, 1, MAX_FRACTION_DIGITS},
	{"AM", FIELD_MERIDIEM},
	{"PM", FIELD_MERIDIEM},
	{"OF", FIELD_OFFSET},
	{"TZH:TZM", FIELD_OFFSET},
};

typedef struct Step
{
	Token token;
	char literal; /* one byte of a FIELD_LITERAL */
} Step;

struct DatetimeFormat
{
	int fields;
	bool twelve_hours;
	int step_count;
	Step steps[FLEXIBLE_ARRAY_MEMBER];
};

static void refuse_format(const char *format, Oid type, const char *detail) pg_attribute_noreturn();

static void
refuse_format(const char *format, Oid type, const char *detail)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid format \"%s\" for type %s", format, format_type_be(type)),
					errdetail_internal("%s", detail),
					errhint("A format has YYYY, MM, Mon, Month, DD, HH24, HH12, AM, MI, SS, MS, "
							"US, FF, OF, punctuation, and other text in double quotes.")));
}

static const Token *
take_token(TextCursor *format)
{
	for (size_t i = 0; i < lengthof(tokens); i++)
		if (cursor_take_word(format, tokens[i].name))
			return &tokens[i];
	return NULL;
}

/* An unknown token must not pass for text; the T of ISO 8601 needs no quotes. */
static bool
needs_quotes(char c)
{
	unsigned char lower = pg_ascii_tolower(c);

	return is_digit(c) || (lower >= 'a' && lower <= 'z' && c != 'T');
}

/* Returns what keeps the fields from settling a value of the type, or NULL. */
static const char *
fault_in_fields(const DatetimeFormat *format, Oid type)
{
	static const Field ever_finer[] = {FIELD_HOUR, FIELD_MINUTE, FIELD_SECOND, FIELD_FRACTION};
	int fields = format->fields;

	if (type == TIMEOID && ((fields & DATE_FIELDS) != 0 || (fields & FIELD_HOUR) == 0))
		return "A time has an hour, and no year, month or day.";
	if (type != TIMEOID && (fields & DATE_FIELDS) != DATE_FIELDS)
		return "It needs a year, a month and a day.";
	if (type == DATEOID && fields != DATE_FIELDS)
		return "A date has only a year, a month and a day.";
	if (type != TIMESTAMPTZOID && (fields & FIELD_OFFSET) != 0)
		return "Only timestamptz can keep what an offset says.";
	if (format->twelve_hours != ((fields & FIELD_MERIDIEM) != 0))
		return "HH12 and AM go together.";
	for (size_t i = 1; i < lengthof(ever_finer); i++)
		if ((fields & ever_finer[i]) != 0 && (fields & ever_finer[i - 1]) == 0)
			return "Hour, minute, second and fraction each need the one before.";
	return NULL;
}

static bool
is_numeric_step(const Step *step)
{
	return step->token.least > 0 || is_digit(step->literal);
}

/* 5.3.2022 is clear, but 2022111 is not: numbers that touch must have all their digits. */
static void
fix_touching_widths(DatetimeFormat *format)
{
	for (int i = 1; i < format->step_count; i++)
	{
		if (!is_numeric_step(&format->steps[i - 1]) || !is_numeric_step(&format->steps[i]))
			continue;
		for (int j = i - 1; j <= i; j++)
			if (format->steps[j].token.field != FIELD_FRACTION)
				format->steps[j].token.least = format->steps[j].token.most;
	}
}

DatetimeFormat *
datetime_format_compile(const char *format, Oid type)
{
	TextCursor rest = cursor_trimmed(cursor_over(format, strlen(format)));
	DatetimeFormat *compiled =
		palloc0(offsetof(DatetimeFormat, steps) + sizeof(Step) * cursor_length(rest));
	bool quoted = false;
	const char *fault;

	while (!cursor_done(rest))
	{
		const Token *token = quoted ? NULL : take_token(&rest);

		if (token != NULL)
		{
			if ((compiled->fields & token->field) != 0)
				refuse_format(format, type,
							  psprintf("%s gives a field a second time.", token->name));
			compiled->fields |= (int) token->field;
			compiled->twelve_hours |= token->twelve_hours;
			compiled->steps[compiled->step_count++].token = *token;
		}
		else if (cursor_take_char(&rest, '"'))
			quoted = !quoted;
		else if (quoted || !needs_quotes(*rest.at))
			compiled->steps[compiled->step_count++].literal = *rest.at++;
		else if (cursor_take_word(&rest, "YY"))
			refuse_format(format, type, "A two-digit year does not tell its century.");
		else
			refuse_format(format, type, psprintf("No token starts at \"%s\".", rest.at));
	}

	fault = quoted ? "A double quote is not closed." : fault_in_fields(compiled, type);
	if (fault != NULL)
		refuse_format(format, type, fault);
	fix_touching_widths(compiled);
	return compiled;
}

bool
datetime_format_has_offset(const DatetimeFormat *format)
{
	return (format->fields & FIELD_OFFSET) != 0;
}

bool
datetime_take_offset(TextCursor *input, int *offset)
{
	bool west;
	int hours;
	int minutes = 0;
	int seconds = 0;

	*offset = 0;
	if (cursor_take_word(input, "Z"))
		return true;
	west = cursor_take_char(input, '-');
	if ((!west && !cursor_take_char(input, '+')) || !cursor_take_number(input, 2, 2, &hours))
		return false;
	if (!cursor_take_char(input, ':'))
		cursor_take_number(input, 2, 2, &minutes);
	else if (!cursor_take_number(input, 2, 2, &minutes) ||
			 (cursor_take_char(input, ':') && !cursor_take_number(input, 2, 2, &seconds)))
		return false;

	*offset = (hours * SECS_PER_HOUR + minutes * SECS_PER_MINUTE + seconds) * (west ? -1 : 1);
	return hours <= MAX_TZDISP_HOUR && minutes < MINS_PER_HOUR && seconds < SECS_PER_MINUTE;
}

static bool
take_fraction(TextCursor *input, int least, int most, TextCursor *fraction)
{
	int ignored;

	fraction->at = input->at;
	if (!cursor_take_number(input, least, most, &ignored))
		return false;
	fraction->end = input->at;
	return true;
}

static bool
take_month_name(TextCursor *input, bool abbreviated, int *month)
{
	static const char *const names[MONTHS_PER_YEAR][2] = {
		{"January", "Jan"},	  {"February", "Feb"}, {"March", "Mar"},	{"April", "Apr"},
		{"May", "May"},		  {"June", "Jun"},	   {"July", "Jul"},		{"August", "Aug"},
		{"September", "Sep"}, {"October", "Oct"},  {"November", "Nov"}, {"December", "Dec"},
	};

	for (*month = 1; *month <= MONTHS_PER_YEAR; (*month)++)
		if (cursor_take_word(input, names[*month - 1][abbreviated]))
			return true;
	return false;
}

static bool
take_step(const Step *step, TextCursor *input, DatetimeFields *fields, bool *afternoon)
{
	int least = step->token.least;
	int most = step->token.most;

	switch (step->token.field)
	{
		case FIELD_LITERAL:
			return cursor_take_char(input, step->literal);
		case FIELD_YEAR:
			return cursor_take_number(input, least, most, &fields->year);
		case FIELD_MONTH:
			return least == 0 ? take_month_name(input, most == 3, &fields->month)
							  : cursor_take_number(input, least, most, &fields->month);
		case FIELD_DAY:
			return cursor_take_number(input, least, most, &fields->day);
		case FIELD_HOUR:
			return cursor_take_number(input, least, most, &fields->hour);
		case FIELD_MINUTE:
			return cursor_take_number(input, least, most, &fields->minute);
		case FIELD_SECOND:
			return cursor_take_number(input, least, most, &fields->second);
		case FIELD_FRACTION:
			return take_fraction(input, least, most, &fields->fraction);
		case FIELD_MERIDIEM:
			*afternoon = cursor_take_word(input, "PM");
			return *afternoon || cursor_take_word(input, "AM");
		case FIELD_OFFSET:
			fields->has_offset = true;
			return datetime_take_offset(input, &fields->offset);
	}
	return false;
}

bool
datetime_format_split(const DatetimeFormat *format, TextCursor input, DatetimeFields *fields)
{
	bool afternoon = false;

	for (int i = 0; i < format->step_count; i++)
		if (!take_step(&format->steps[i], &input, fields, &afternoon))
			return false;
	if (format->twelve_hours)
	{
		if (fields->hour < 1 || fields->hour > CLOCK_HOURS)
			return false;
		fields->hour = fields->hour % CLOCK_HOURS + (afternoon ? CLOCK_HOURS : 0);
	}
	return cursor_done(input);
}

static bool
take_iso_date(TextCursor *input, DatetimeFields *fields)
{
	return cursor_take_number(input, 4, 4, &fields->year) && cursor_take_char(input, '-') &&
		   cursor_take_number(input, 2, 2, &fields->month) && cursor_take_char(input, '-') &&
		   cursor_take_number(input, 2, 2, &fields->day);
}

static bool
take_iso_time(TextCursor *input, DatetimeFields *fields)
{
	if (!cursor_take_number(input, 2, 2, &fields->hour) || !cursor_take_char(input, ':') ||
		!cursor_take_number(input, 2, 2, &fields->minute))
		return false;
	if (!cursor_take_char(input, ':'))
		return true;
	if (!cursor_take_number(input, 2, 2, &fields->second))
		return false;
	if (!cursor_take_char(input, '.') && !cursor_take_char(input, ','))
		return true;
	return take_fraction(input, 1, MAX_FRACTION_DIGITS, &fields->fraction);
}

bool
datetime_iso_split(Oid type, TextCursor input, DatetimeFields *fields)
{
	if (type != TIMEOID)
	{
		if (!take_iso_date(&input, fields))
			return false;
		if (type == DATEOID || !(cursor_take_word(&input, "T") || cursor_take_char(&input, ' ')))
			return cursor_done(input);
	}
	if (!take_iso_time(&input, fields))
		return false;
	if (type == TIMESTAMPTZOID && !cursor_done(input))
	{
		cursor_take_char(&input, ' ');
		fields->has_offset = true;
		if (!datetime_take_offset(&input, &fields->offset))
			return false;
	}
	return cursor_done(input);
}
