/*
 * jsonb_text.c
 *		The canonical text of jsonb.
 *
 * The server's own text keeps the trailing zeros of numbers, and orders an
 * object's keys by their length in the database's encoding.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/jsonb.h"

#include "hash/codec.h"

typedef struct Member
{
	KeyPart key;
	JsonbValue value;
} Member;

static void append_value(StringInfo out, const JsonbValue *value);

static KeyPart
string_part(const JsonbValue *string)
{
	return part_from_server(string->val.string.val, string->val.string.len);
}

static int
compare_members(const void *a, const void *b)
{
	return part_compare(((const Member *) a)->key, ((const Member *) b)->key);
}

static void
append_object(StringInfo out, JsonbContainer *object)
{
	Member *members = palloc_extended(JsonContainerSize(object) * sizeof(Member), MCXT_ALLOC_HUGE);
	JsonbIterator *iterator = JsonbIteratorInit(object);
	JsonbIteratorToken token;
	JsonbValue item;
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			members[count].key = string_part(&item);
		else if (token == WJB_VALUE)
			members[count++].value = item;
	}
	qsort(members, count, sizeof(Member), compare_members);

	appendStringInfoChar(out, '{');
	for (int i = 0; i < count; i++)
	{
		if (i > 0)
			appendStringInfoChar(out, ',');
		append_quoted(out, members[i].key);
		appendStringInfoChar(out, ':');
		append_value(out, &members[i].value);
	}
	appendStringInfoChar(out, '}');
	pfree(members);
}

static void
append_elements(StringInfo out, JsonbContainer *array)
{
	JsonbIterator *iterator = JsonbIteratorInit(array);
	JsonbIteratorToken token;
	JsonbValue item;
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token != WJB_ELEM)
			continue;
		if (count++ > 0)
			appendStringInfoChar(out, ',');
		append_value(out, &item);
	}
}

static void
append_container(StringInfo out, JsonbContainer *container)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (JsonContainerIsObject(container))
		append_object(out, container);
	else if (JsonContainerIsScalar(container))
		append_elements(out, container); /* a lone scalar is stored as an array of one */
	else
	{
		appendStringInfoChar(out, '[');
		append_elements(out, container);
		appendStringInfoChar(out, ']');
	}
}

static void
append_value(StringInfo out, const JsonbValue *value)
{
	char buffer[KEY_PART_BUFFER_SIZE];
	KeyPart number;

	switch (value->type)
	{
		case jbvNull:
			appendStringInfoString(out, "null");
			break;
		case jbvBool:
			appendStringInfoString(out, value->val.boolean ? "true" : "false");
			break;
		case jbvNumeric:
			number = write_numeric(NULL, NumericGetDatum(value->val.numeric), buffer);
			appendBinaryStringInfo(out, number.data, number.len);
			break;
		case jbvString:
			append_quoted(out, string_part(value));
			break;
		case jbvBinary:
			append_container(out, value->val.binary.data);
			break;
		default:
			elog(ERROR, "unexpected jsonb value type: %d", (int) value->type);
	}
}

KeyPart
write_jsonb(KeyCodec *codec, Datum value, char *buffer)
{
	StringInfoData out;

	initStringInfo(&out);
	append_container(&out, &DatumGetJsonbP(value)->root);
	return (KeyPart){out.data, out.len};
}
