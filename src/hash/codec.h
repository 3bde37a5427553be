/*
 * codec.h
 *		The canonical text of a value, on which hash keys and hash diffs both rest.
 *
 * It is UTF-8 and depends on the value alone.  Hashes are stored, so what a
 * writer returns for a value must never change; docs/hashing.md lists it.
 */
#ifndef DV_CODEC_H
#define DV_CODEC_H

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/typcache.h"

#include "hash/key_hash.h"

#define KEY_PART_BUFFER_SIZE 64

/*
 * The result points into the value, at the start of the buffer, which has
 * KEY_PART_BUFFER_SIZE bytes, or into the current memory context.
 */
typedef KeyPart TextWriter(KeyCodec *codec, Datum value, char *buffer);

struct KeyCodec
{
	TextWriter *write;
	TypeCacheEntry *type; /* never a domain */
	KeyCodec *container; /* the codec of the array, range or record around this one */
	bool has_floats; /* an anonymous record's show only once a value is written */

	KeyCodec *element; /* of an array, range or multirange */
	struct RecordReader *record; /* of a record */
	FmgrInfo output; /* of a type that has no writer of its own */
};

extern KeyCodec *codec_create(Oid type, KeyCodec *container);

/* string_text.c */
extern TextWriter write_text, write_bpchar, write_name, write_cstring, write_bytea, write_uuid;
extern KeyPart part_from_server(const char *data, int len);

/* number_text.c */
extern TextWriter write_bool, write_int2, write_int4, write_int8, write_lsn, write_numeric;
extern TextWriter write_float4, write_float8;

/* time_text.c */
extern TextWriter write_date, write_timestamp, write_timestamptz, write_interval;

/* container_text.c */
extern TextWriter write_array, write_range, write_multirange, write_record;
extern void append_quoted(StringInfo out, KeyPart part);

/* geometry_text.c */
extern TextWriter write_fixed_shape, write_path, write_polygon;

/* jsonb_text.c */
extern TextWriter write_jsonb;

/* output_text.c */
extern TextWriter write_output, write_pinned_output, write_xml;

static inline KeyPart
part_between(const char *start, const char *end)
{
	return (KeyPart){start, (int) (end - start)};
}

static inline KeyPart
part_of_string(const char *string)
{
	return (KeyPart){string, (int) strlen(string)};
}

/* Bytewise, a prefix first. */
static inline int
part_compare(KeyPart a, KeyPart b)
{
	int order = memcmp(a.data, b.data, Min(a.len, b.len));

	return order != 0 ? order : a.len - b.len;
}

/* The bytes of a varlena, copied only if it is compressed or stored out of line. */
static inline KeyPart
varlena_bytes(Datum value)
{
	struct varlena *bytes = (struct varlena *) DatumGetPointer(value);

	if (unlikely(VARATT_IS_EXTERNAL(bytes) || VARATT_IS_COMPRESSED(bytes)))
		bytes = pg_detoast_datum_packed(bytes);
	return (KeyPart){VARDATA_ANY(bytes), (int) VARSIZE_ANY_EXHDR(bytes)};
}

#endif
