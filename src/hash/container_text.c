/*
 * container_text.c
 *		The canonical text of arrays, ranges, multiranges and records.
 *
 * Every member is quoted, so no member's text can pass for punctuation or NULL.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/multirangetypes.h"
#include "utils/rangetypes.h"

#include "hash/codec.h"
#include "hash/fields.h"

void
append_quoted(StringInfo out, KeyPart part)
{
	int start = 0;

	appendStringInfoCharMacro(out, '"');
	for (int i = 0; i < part.len; i++)
	{
		if (part.data[i] == '"' || part.data[i] == '\\')
		{
			appendBinaryStringInfo(out, part.data + start, i - start);
			appendStringInfoChar(out, '\\');
			start = i;
		}
	}
	appendBinaryStringInfo(out, part.data + start, part.len - start);
	appendStringInfoCharMacro(out, '"');
}

static void
append_member(StringInfo out, KeyCodec *codec, Datum value)
{
	char buffer[KEY_PART_BUFFER_SIZE];

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	append_quoted(out, codec->write(codec, value, buffer));
}

static void
append_array_bounds(StringInfo out, ArrayType *array)
{
	const int *lower = ARR_LBOUND(array);

	if (ARR_NDIM(array) == 1 && lower[0] == 1)
		return;

	for (int i = 0; i < ARR_NDIM(array); i++)
		appendStringInfo(out, "[%d:%d]", lower[i], lower[i] + (ARR_DIMS(array)[i] - 1));
	appendStringInfoChar(out, '=');
}

KeyPart
write_array(KeyCodec *codec, Datum value, char *buffer)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	const TypeCacheEntry *type = codec->element->type;
	Datum *elements;
	bool *nulls;
	int count;
	StringInfoData out;

	deconstruct_array(array, ARR_ELEMTYPE(array), type->typlen, type->typbyval, type->typalign,
					  &elements, &nulls, &count);

	initStringInfo(&out);
	if (count > 0)
		append_array_bounds(&out, array);
	appendStringInfoChar(&out, '{');
	for (int i = 0; i < count; i++)
	{
		if (i > 0)
			appendStringInfoChar(&out, ',');
		if (nulls[i])
			appendStringInfoString(&out, "NULL");
		else
			append_member(&out, codec->element, elements[i]);
	}
	appendStringInfoChar(&out, '}');
	return (KeyPart){out.data, out.len};
}

static TypeCacheEntry *
range_type(const KeyCodec *codec)
{
	return lookup_type_cache(codec->type->type_id, TYPECACHE_RANGE_INFO);
}

KeyPart
write_range(KeyCodec *codec, Datum value, char *buffer)
{
	RangeBound lower;
	RangeBound upper;
	bool empty;
	StringInfoData out;

	range_deserialize(range_type(codec), DatumGetRangeTypeP(value), &lower, &upper, &empty);
	if (empty)
		return part_of_string("empty");

	initStringInfo(&out);
	appendStringInfoChar(&out, lower.inclusive ? '[' : '(');
	if (!lower.infinite)
		append_member(&out, codec->element, lower.val);
	appendStringInfoChar(&out, ',');
	if (!upper.infinite)
		append_member(&out, codec->element, upper.val);
	appendStringInfoChar(&out, upper.inclusive ? ']' : ')');
	return (KeyPart){out.data, out.len};
}

KeyPart
write_multirange(KeyCodec *codec, Datum value, char *buffer)
{
	RangeType **ranges;
	int32 count;
	StringInfoData out;

	multirange_deserialize(range_type(codec->element), DatumGetMultirangeTypeP(value), &count,
						   &ranges);

	initStringInfo(&out);
	appendStringInfoChar(&out, '{');
	for (int i = 0; i < count; i++)
	{
		KeyPart range = write_range(codec->element, RangeTypePGetDatum(ranges[i]), buffer);

		if (i > 0)
			appendStringInfoChar(&out, ',');
		appendBinaryStringInfo(&out, range.data, range.len);
	}
	appendStringInfoChar(&out, '}');
	return (KeyPart){out.data, out.len};
}

/* Like a hash diff, this depends on neither the order of the fields nor the NULL ones. */
KeyPart
write_record(KeyCodec *codec, Datum value, char *buffer)
{
	RecordReader *reader = codec->record;
	StringInfoData out;

	record_read(reader, value);

	initStringInfo(&out);
	appendStringInfoChar(&out, '(');
	for (int i = 0; i < reader->hasher->nfields; i++)
	{
		const Field *field = &reader->hasher->fields[i];

		if (reader->nulls[field->index])
			continue;
		if (out.len > 1)
			appendStringInfoChar(&out, ',');
		append_quoted(&out, field->label);
		for (int n = 0; n < field->namesakes; n++)
			appendStringInfoChar(&out, '+');
		appendStringInfoChar(&out, ':');
		append_member(&out, field->codec, reader->values[field->index]);
	}
	appendStringInfoChar(&out, ')');
	return (KeyPart){out.data, out.len};
}
