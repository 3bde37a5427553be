/*
 * event_form.c
 *		Checking that an event's value has just one reading in its column's type.
 *
 * Input functions read 01/02/2024, "today" and local times by the session's
 * settings, and jsonb_populate_record() drops the fields that it does not know.
 * Whether a well-formed value exists is left to them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "catalog/keys.h"
#include "stage/datetime_format.h"
#include "stage/event_form.h"

/* What surrounds the elements in the text of an array, range or multirange. */
#define PUNCTUATION "{}[](),\"\\"

char *
json_text(JsonbValue *value)
{
	Jsonb *document;

	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvNumeric)
		return DatumGetCString(
			DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
	document = JsonbValueToJsonb(value);
	return JsonbToCString(NULL, &document->root, (int) VARSIZE(document));
}

bool
is_datetime_type(Oid type)
{
	return type == DATEOID || type == TIMEOID || type == TIMETZOID || type == TIMESTAMPOID ||
		   type == TIMESTAMPTZOID || type == INTERVALOID;
}

/* The date or time type within a type; RECORDOID if it lies in a composite; else InvalidOid. */
static Oid
datetime_within(Oid type)
{
	TupleDesc desc;
	Oid element;

	check_stack_depth();
	if (is_datetime_type(type))
		return type;
	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return datetime_within(getBaseType(type));
		case TYPTYPE_RANGE:
			return datetime_within(get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return datetime_within(get_multirange_range(type));
		case TYPTYPE_COMPOSITE:
			desc = lookup_rowtype_tupdesc_copy(type, -1);
			for (int i = 0; i < desc->natts; i++)
				if (!TupleDescAttr(desc, i)->attisdropped &&
					OidIsValid(datetime_within(TupleDescAttr(desc, i)->atttypid)))
					return RECORDOID;
			return InvalidOid;
		default:
			element = get_element_type(type);
			return OidIsValid(element) ? datetime_within(element) : InvalidOid;
	}
}

static bool
is_word(TextCursor input, const char *word)
{
	return cursor_take_word(&input, word) && cursor_done(input);
}

/* IntervalStyle decides whether the minus of "-1 2:00" reaches the hours. */
static bool
interval_is_clear(TextCursor input)
{
	bool has_unsigned = false;

	cursor_take_char(&input, '@');
	input = cursor_trimmed(input);
	if (!cursor_take_char(&input, '-'))
		return true;
	for (input = cursor_trimmed(input); !cursor_done(input); input.at++)
	{
		if (*input.at == '+' || (*input.at == '-' && is_blank(input.at[-1])))
			return true;
		has_unsigned |= is_digit(*input.at) && is_blank(input.at[-1]);
	}
	return !has_unsigned;
}

static bool
timetz_is_clear(TextCursor input)
{
	TextCursor zone = input;
	DatetimeFields fields;

	while (!cursor_done(zone) && strchr("+-Zz", *zone.at) == NULL)
		zone.at++;
	input.end = zone.at;
	return datetime_iso_split(TIMEOID, cursor_trimmed(input), &fields) &&
		   datetime_take_offset(&zone, &fields.offset) && cursor_done(zone);
}

/* ISO 8601, and what to_jsonb() adds to it: the infinities, BC and longer years. */
static bool
datetime_is_clear(TextCursor input, Oid type, bool *needs_utc)
{
	DatetimeFields fields = {0};
	TextCursor rest = input;
	TextCursor year = cursor_take_digits(&rest);

	if (type == INTERVALOID)
		return interval_is_clear(input);

	/* The server does not read a comma as a decimal mark. */
	if (memchr(input.at, ',', cursor_length(input)) != NULL)
		return false;
	if (type == TIMETZOID)
		return timetz_is_clear(input);
	if (type == TIMEOID)
		return datetime_iso_split(type, input, &fields);

	if (is_word(input, "infinity") || is_word(input, "-infinity"))
		return true;
	if (cursor_length(year) > 4)
		input.at = year.end - 4;
	if (cursor_length(input) > 3 && is_word(cursor_over(input.end - 3, 3), " BC"))
		input.end -= 3;
	if (type == TIMESTAMPTZOID && datetime_iso_split(DATEOID, input, &fields))
	{
		*needs_utc = true;
		return true;
	}
	return datetime_iso_split(type, input, &fields) &&
		   (type != TIMESTAMPTZOID || fields.has_offset);
}

static bool
elements_are_clear(const char *literal, Oid type, bool *needs_utc)
{
	while (*literal != '\0')
	{
		size_t length = strcspn(literal, PUNCTUATION);
		TextCursor element = cursor_trimmed(cursor_over(literal, length));

		if (!cursor_done(element) && !is_word(element, "NULL") && !is_word(element, "empty") &&
			!datetime_is_clear(element, type, needs_utc))
			return false;
		literal += Max(length, 1);
	}
	return true;
}

static const char *
text_fault(JsonbValue *value, Oid type, bool *needs_utc)
{
	Oid datetime = datetime_within(type);
	char *text;

	if (!OidIsValid(datetime))
		return NULL;
	if (datetime == RECORDOID)
		return ", with each composite as a JSON object";

	text = json_text(value);
	if (datetime == getBaseType(type)
			? datetime_is_clear(cursor_trimmed(cursor_over(text, strlen(text))), datetime,
								needs_utc)
			: elements_are_clear(text, datetime, needs_utc))
		return NULL;
	return datetime == TIMESTAMPTZOID || datetime == TIMETZOID ? " in ISO 8601 with an offset"
															   : " in ISO 8601";
}

static bool
is_json_array(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
}

static const char *
array_fault(JsonbContainer *array, Oid type, bool *needs_utc)
{
	JsonbIterator *iterator = JsonbIteratorInit(array);
	Oid element_type = get_element_type(type);
	const char *fault = NULL;
	JsonbValue element;

	JsonbIteratorNext(&iterator, &element, true);
	while (fault == NULL && JsonbIteratorNext(&iterator, &element, true) == WJB_ELEM)
		fault =
			event_form_fault(&element, is_json_array(&element) ? type : element_type, needs_utc);
	return fault;
}

static const char *
object_fault(JsonbContainer *object, Oid type, bool *needs_utc)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	TupleDesc desc = lookup_rowtype_tupdesc_copy(type, -1);
	const char *fault = NULL;
	JsonbValue value;

	JsonbIteratorNext(&iterator, &value, true);
	while (fault == NULL && JsonbIteratorNext(&iterator, &value, true) == WJB_KEY)
	{
		char *name = json_text(&value);
		int attribute = SPI_fnumber(desc, name);

		if (attribute <= 0)
			return psprintf(", which has no place for field \"%s\"", shortened(name));
		JsonbIteratorNext(&iterator, &value, true);
		fault = event_form_fault(&value, TupleDescAttr(desc, attribute - 1)->atttypid, needs_utc);
	}
	return fault;
}

const char *
event_form_fault(JsonbValue *value, Oid type, bool *needs_utc)
{
	check_stack_depth();
	if (value->type == jbvNull)
		return NULL;
	if (value->type == jbvBinary)
	{
		type = getBaseType(type);
		if (is_json_array(value) && type_is_array(type))
			return array_fault(value->val.binary.data, type, needs_utc);
		if (!is_json_array(value) && type_is_rowtype(type))
			return object_fault(value->val.binary.data, type, needs_utc);
	}
	return text_fault(value, type, needs_utc);
}
