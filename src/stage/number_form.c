/*
 * number_form.c
 *		The written form of numbers: sign, grouped digits, fraction and exponent.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"

#include "stage/value_form.h"

/* The documented limits of numeric, which no float needs to pass either. */
#define MAX_WHOLE_DIGITS 131072
#define MAX_FRACTION_DIGITS 16383
#define MAX_EXPONENT_DIGITS 6

#define GROUP_DIGITS 3

typedef struct NumberForm
{
	ValueForm base;
	Oid type;
	int64 integer_max; /* 0 if the type has fractions */
	const char *decimal_mark; /* NULL if no fraction may be written */
	const char *thousands_mark; /* NULL if digits are not grouped */
	bool marks_unknown; /* then 1.234 has two readings */
} NumberForm;

static void
append_digits(StringInfo canonical, TextCursor digits)
{
	appendBinaryStringInfo(canonical, digits.at, cursor_length(digits));
}

/* Could a thousands mark follow these digits? */
static bool
is_leading_group(TextCursor digits)
{
	return !cursor_done(digits) && cursor_length(digits) <= GROUP_DIGITS && *digits.at != '0';
}

/* Takes the groups after the leading one, and adds their digits to the count. */
static bool
take_groups(const NumberForm *form, TextCursor *input, StringInfo canonical, int *digit_count)
{
	while (cursor_take_string(input, form->thousands_mark))
	{
		TextCursor group = cursor_take_digits(input);

		if (cursor_length(group) != GROUP_DIGITS)
			return false;
		append_digits(canonical, group);
		*digit_count += GROUP_DIGITS;
	}
	return true;
}

/* Takes an optional sign, and tells whether it was a minus. */
static bool
take_minus(TextCursor *input)
{
	return !cursor_take_char(input, '+') && cursor_take_char(input, '-');
}

static bool
take_exponent(TextCursor *input, int *exponent)
{
	bool negative = take_minus(input);

	if (!cursor_take_number(input, 1, MAX_EXPONENT_DIGITS, exponent))
		return false;
	if (negative)
		*exponent = -*exponent;
	return true;
}

static bool
all_zeros(TextCursor digits)
{
	while (cursor_take_char(&digits, '0'))
		;
	return cursor_done(digits);
}

static bool
integer_in_range(const char *canonical, int64 max)
{
	long long value;

	errno = 0;
	value = strtoll(canonical, NULL, 10);
	return errno == 0 && value <= max && value >= -max - 1;
}

/* A denormal is in range, although the C library reports it. */
static bool
float_in_range(const char *canonical, Oid type)
{
	double value;

	errno = 0;
	value = type == FLOAT4OID ? strtof(canonical, NULL) : strtod(canonical, NULL);
	return errno == 0 || (value != 0 && !isinf(value));
}

static bool
canonicalize_number(const ValueForm *base, TextCursor input, StringInfo canonical)
{
	const NumberForm *form = (const NumberForm *) base;
	TextCursor leading;
	TextCursor fraction = cursor_over(input.at, 0);
	int whole_digits;
	int exponent = 0;

	if (take_minus(&input))
		appendStringInfoChar(canonical, '-');
	leading = cursor_take_digits(&input);
	whole_digits = cursor_length(leading);
	append_digits(canonical, leading);
	if (form->thousands_mark != NULL && is_leading_group(leading) &&
		!take_groups(form, &input, canonical, &whole_digits))
		return false;

	if (form->decimal_mark != NULL && cursor_take_string(&input, form->decimal_mark))
	{
		fraction = cursor_take_digits(&input);
		if (cursor_done(fraction))
			return false;
	}
	if (form->marks_unknown && is_leading_group(leading) &&
		cursor_length(fraction) == GROUP_DIGITS && cursor_done(input))
		return false;
	if (form->integer_max != 0)
		return whole_digits > 0 && cursor_done(input) && all_zeros(fraction) &&
			   integer_in_range(canonical->data, form->integer_max);

	if (whole_digits == 0 && cursor_done(fraction))
		return false;
	if (cursor_take_word(&input, "e") && !take_exponent(&input, &exponent))
		return false;
	if (!cursor_done(input) || whole_digits + exponent > MAX_WHOLE_DIGITS ||
		cursor_length(fraction) - exponent > MAX_FRACTION_DIGITS)
		return false;

	if (!cursor_done(fraction))
	{
		appendStringInfoChar(canonical, '.');
		append_digits(canonical, fraction);
	}
	if (exponent != 0)
		appendStringInfo(canonical, "e%d", exponent);
	return form->type == NUMERICOID || float_in_range(canonical->data, form->type);
}

static const char *
checked_mark(const char *name, const char *mark)
{
	if (mark == NULL)
		return NULL;
	if (pg_mbstrlen(mark) != 1 || strchr("0123456789+-eE", mark[0]) != NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("\"%s\" cannot be a %s", mark, name),
						errhint("A mark is one character, and no digit, sign or E.")));
	return pstrdup(mark);
}

static int64
integer_max(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return PG_INT16_MAX;
		case INT4OID:
			return PG_INT32_MAX;
		case INT8OID:
			return PG_INT64_MAX;
		default:
			return 0;
	}
}

static const char *
describe_number(const NumberForm *form, const char *noun)
{
	StringInfoData description;

	initStringInfo(&description);
	appendStringInfo(&description, "%s written like 1%s234", noun,
					 form->thousands_mark != NULL ? form->thousands_mark : "");
	if (form->integer_max == 0)
		appendStringInfo(&description, "%s5", form->decimal_mark);
	else
		appendStringInfo(&description, ", from %lld to %lld", (long long) (-form->integer_max - 1),
						 (long long) form->integer_max);
	if (form->marks_unknown)
		appendStringInfo(&description, " (declare %s_mark to read 1.234 or 1,234)",
						 form->integer_max == 0 ? "decimal" : "thousands");
	return description.data;
}

ValueForm *
number_form_create(const TypeForm *declared, const char *noun)
{
	NumberForm *form = palloc0(sizeof(NumberForm));

	form->type = declared->type;
	form->integer_max = integer_max(declared->type);
	form->decimal_mark = checked_mark("decimal mark", declared->decimal_mark);
	form->thousands_mark = checked_mark("thousands mark", declared->thousands_mark);

	/* Where points group an integer's digits, it can do without a decimal mark. */
	if (form->decimal_mark == NULL &&
		(form->integer_max == 0 || form->thousands_mark == NULL || form->thousands_mark[0] != '.'))
	{
		form->decimal_mark = ".";
		form->marks_unknown = form->thousands_mark == NULL;
	}
	if (form->decimal_mark != NULL && form->thousands_mark != NULL &&
		strcmp(form->decimal_mark, form->thousands_mark) == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("\"%s\" cannot be both the decimal mark and the thousands mark",
							   form->decimal_mark),
						errhint("Declare a decimal_mark that differs from the thousands_mark.")));

	form->base.canonicalize = canonicalize_number;
	form->base.description = describe_number(form, noun);
	return &form->base;
}
