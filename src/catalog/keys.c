/*
 * keys.c
 *		The keys of a source row: its own, and those of what it maps to.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "catalog/keys.h"
#include "store/position.h"

#define MAX_SHOWN_BYTES 200

/* A retyped column goes on in its successor, and a row has a value in at most one. */
static inline KeyPart
column_part(const Source *source, int ordinal, const Datum *values, const bool *nulls)
{
	for (; ordinal != NO_COLUMN; ordinal = source->columns[ordinal].successor)
		if (!nulls[ordinal])
			return key_part_exact(source->columns[ordinal].codec, values[ordinal]);
	return MISSING_KEY_PART;
}

void
exact_parts(const Source *source, const List *columns, const Datum *values, const bool *nulls,
			KeyPart *parts)
{
	for (int i = 0; i < list_length(columns); i++)
		parts[i] = column_part(source, list_nth_int(columns, i), values, nulls);
}

void
exact_key(const Source *source, const List *columns, const Datum *values, const bool *nulls,
		  pg_uuid_t *result)
{
	KeyPart parts[MAX_KEY_PARTS];

	exact_parts(source, columns, values, nulls, parts);
	key_hash(parts, list_length(columns), result);
}

/* Returns the first part after this hub's, or after this link's dependent keys. */
static KeyPart *
normalize_parts(const Target *target, KeyPart *parts)
{
	for (int i = 0; i < list_length(target->keys); i++, parts++)
	{
		if (parts->data != NULL)
			*parts = key_part_trim(*parts);
		if (parts->data != NULL && !target->case_sensitive)
			*parts = key_part_upper(*parts);
	}
	return parts;
}

void
mapping_parts(const Source *source, const Mapping *mapping, const Datum *values, const bool *nulls,
			  KeyPart *parts)
{
	ListCell *cell;

	exact_parts(source, mapping->columns, values, nulls, parts);
	foreach(cell, mapping->target->hubs)
		parts = normalize_parts(lfirst(cell), parts);
	normalize_parts(mapping->target, parts);
}

void
role_keys(const Target *link, const KeyPart *parts, pg_uuid_t *keys)
{
	ListCell *cell;

	foreach(cell, link->hubs)
	{
		const Target *hub = lfirst(cell);

		key_hash(parts, hub->nparts, keys++);
		parts += hub->nparts;
	}
}

bool
parts_equal(const KeyPart *a, const KeyPart *b, int nparts)
{
	for (int i = 0; i < nparts; i++)
	{
		if (a[i].data == NULL || b[i].data == NULL)
		{
			if (a[i].data != b[i].data)
				return false;
		}
		else if (a[i].len != b[i].len || memcmp(a[i].data, b[i].data, a[i].len) != 0)
			return false;
	}
	return true;
}

const text *
row_record_source(const Source *source, const Datum *values, const bool *nulls)
{
	KeyPart part = column_part(source, source->record_source_column, values, nulls);

	return part.data != NULL ? key_part_to_text(part) : source->record_source;
}

char *
shortened(const char *value)
{
	int length = (int) strlen(value);

	if (length <= MAX_SHOWN_BYTES)
		return pstrdup(value);
	return psprintf("%.*s...", pg_mbcliplen(value, length, MAX_SHOWN_BYTES), value);
}

char *
describe_key(const Source *source, const List *columns, const Datum *values, const bool *nulls)
{
	StringInfoData names;
	StringInfoData shown;
	const ListCell *cell;

	initStringInfo(&names);
	initStringInfo(&shown);
	foreach(cell, columns)
	{
		const char *separator = foreach_current_index(cell) > 0 ? ", " : "";
		KeyPart part = column_part(source, lfirst_int(cell), values, nulls);

		appendStringInfo(&names, "%s%s", separator,
						 source->columns[newest_column(source, lfirst_int(cell))].name);
		appendStringInfo(&shown, "%s%s", separator,
						 part.data != NULL ? shortened(text_to_cstring(key_part_to_text(part)))
										   : "null");
	}
	return psprintf("(%s)=(%s)", names.data, shown.data);
}

char *
describe_difference(const Source *source, const List *columns, const Datum *a_values,
					const bool *a_nulls, const Datum *b_values, const bool *b_nulls)
{
	StringInfoData names;
	const ListCell *cell;

	initStringInfo(&names);
	foreach(cell, columns)
	{
		int ordinal = lfirst_int(cell);
		KeyCodec *codec = source->columns[ordinal].codec;
		KeyPart a = a_nulls[ordinal] ? MISSING_KEY_PART : key_part_exact(codec, a_values[ordinal]);
		KeyPart b = b_nulls[ordinal] ? MISSING_KEY_PART : key_part_exact(codec, b_values[ordinal]);

		if (!parts_equal(&a, &b, 1))
			appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? ", " : "",
							 source->columns[ordinal].name);
	}
	return names.data;
}
