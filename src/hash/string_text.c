/*
 * string_text.c
 *		The canonical text of character and byte strings.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "hash/codec.h"

/* SQL_ASCII does not say what its bytes mean, so they are taken as they are. */
static inline bool
server_needs_conversion(void)
{
	static int encoding = -1;

	/* Asked once, as this runs for every string and a process has one database. */
	if (unlikely(encoding < 0))
		encoding = GetDatabaseEncoding();
	return encoding != PG_UTF8 && encoding != PG_SQL_ASCII;
}

static bool
is_ascii(KeyPart part)
{
	for (int i = 0; i < part.len; i++)
	{
		if (IS_HIGHBIT_SET(part.data[i]))
			return false;
	}
	return true;
}

static pg_noinline KeyPart
convert(KeyPart part, char *(*conversion)(const char *, int, int) )
{
	const char *converted;

	if (is_ascii(part))
		return part;
	converted = conversion(part.data, part.len, PG_UTF8);
	return converted == part.data ? part : part_of_string(converted);
}

static inline KeyPart
to_utf8(KeyPart part)
{
	return unlikely(server_needs_conversion()) ? convert(part, pg_server_to_any) : part;
}

KeyPart
part_from_server(const char *data, int len)
{
	return to_utf8((KeyPart){data, len});
}

text *
key_part_to_text(KeyPart part)
{
	Assert(part.data != NULL);

	if (server_needs_conversion())
		part = convert(part, pg_any_to_server);
	return cstring_to_text_with_len(part.data, part.len);
}

KeyPart
write_text(KeyCodec *codec, Datum value, char *buffer)
{
	return to_utf8(varlena_bytes(value));
}

/* The padding is no part of the value: a cast to text drops it too. */
KeyPart
write_bpchar(KeyCodec *codec, Datum value, char *buffer)
{
	KeyPart part = varlena_bytes(value);

	while (part.len > 0 && part.data[part.len - 1] == ' ')
		part.len--;
	return to_utf8(part);
}

KeyPart
write_name(KeyCodec *codec, Datum value, char *buffer)
{
	return to_utf8(part_of_string(NameStr(*DatumGetName(value))));
}

KeyPart
write_cstring(KeyCodec *codec, Datum value, char *buffer)
{
	return to_utf8(part_of_string(DatumGetCString(value)));
}

static inline char *
put_hex(char *out, const void *data, int len)
{
	static const char digits[] = "0123456789abcdef";
	const uint8 *bytes = data;

	for (int i = 0; i < len; i++)
	{
		*out++ = digits[bytes[i] >> 4];
		*out++ = digits[bytes[i] & 0x0F];
	}
	return out;
}

KeyPart
write_bytea(KeyCodec *codec, Datum value, char *buffer)
{
	KeyPart bytes = varlena_bytes(value);
	Size size = 2 * (Size) bytes.len;

	if (size > KEY_PART_BUFFER_SIZE)
		buffer = palloc_extended(size, MCXT_ALLOC_HUGE);
	return part_between(buffer, put_hex(buffer, bytes.data, bytes.len));
}

KeyPart
write_uuid(KeyCodec *codec, Datum value, char *buffer)
{
	static const int group_sizes[] = {4, 2, 2, 2, 6};
	const uint8 *bytes = DatumGetUUIDP(value)->data;
	char *out = buffer;

	for (size_t i = 0; i < lengthof(group_sizes); i++)
	{
		if (i > 0)
			*out++ = '-';
		out = put_hex(out, bytes, group_sizes[i]);
		bytes += group_sizes[i];
	}
	return part_between(buffer, out);
}
