/*
 * codec.c
 *		Chooses the writer of a type's canonical text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "hash/codec.h"
#include "hash/fields.h"

static TextWriter *
builtin_writer(Oid type)
{
	switch (type)
	{
		case TEXTOID:
		case VARCHAROID:
		case JSONOID:
			return write_text;
		case BPCHAROID:
			return write_bpchar;
		case NAMEOID:
			return write_name;
		case UNKNOWNOID:
		case CSTRINGOID:
			return write_cstring;
		case BYTEAOID:
			return write_bytea;
		case UUIDOID:
			return write_uuid;
		case BOOLOID:
			return write_bool;
		case INT2OID:
			return write_int2;
		case INT4OID:
			return write_int4;
		case INT8OID:
		case MONEYOID:
			return write_int8;
		case PG_LSNOID:
			return write_lsn;
		case NUMERICOID:
			return write_numeric;
		case FLOAT4OID:
			return write_float4;
		case FLOAT8OID:
			return write_float8;
		case DATEOID:
			return write_date;
		case TIMESTAMPOID:
			return write_timestamp;
		case TIMESTAMPTZOID:
			return write_timestamptz;
		case INTERVALOID:
			return write_interval;
		case POINTOID:
		case LSEGOID:
		case BOXOID:
		case LINEOID:
		case CIRCLEOID:
			return write_fixed_shape;
		case PATHOID:
			return write_path;
		case POLYGONOID:
			return write_polygon;
		case JSONBOID:
			return write_jsonb;
		case XMLOID:
			return write_xml;
		default:
			return NULL;
	}
}

/* Pinning the settings is slow, so spare the common types that are known to read none. */
static bool
output_ignores_settings(const TypeCacheEntry *type)
{
	switch (type->type_id)
	{
		case TIMEOID:
		case TIMETZOID:
		case CHAROID:
		case OIDOID:
		case BITOID:
		case VARBITOID:
		case INETOID:
		case CIDROID:
		case MACADDROID:
		case MACADDR8OID:
		case TSVECTOROID:
			return true;
		default:
			return type->typtype == TYPTYPE_ENUM;
	}
}

static TextWriter *
prepare_output(KeyCodec *codec)
{
	Oid function;
	bool is_varlena;

	getTypeOutputInfo(codec->type->type_id, &function, &is_varlena);
	fmgr_info(function, &codec->output);

	/* citext and its like are text under another name. */
	if (codec->output.fn_addr == textout)
		return write_text;
	return output_ignores_settings(codec->type) ? write_output : write_pinned_output;
}

static TextWriter *
prepare_writer(KeyCodec *codec)
{
	Oid type = codec->type->type_id;
	TextWriter *builtin = builtin_writer(type);

	if (builtin != NULL)
		return builtin;
	if (type_is_array(type))
	{
		codec->element = codec_create(get_element_type(type), codec);
		return write_array;
	}
	if (type_is_range(type))
	{
		codec->element = codec_create(get_range_subtype(type), codec);
		return write_range;
	}
	if (type_is_multirange(type))
	{
		codec->element = codec_create(get_multirange_range(type), codec);
		return write_multirange;
	}
	if (type_is_rowtype(type))
	{
		codec->record = record_reader_create(type, codec);
		return write_record;
	}
	return prepare_output(codec);
}

KeyCodec *
codec_create(Oid type, KeyCodec *container)
{
	KeyCodec *codec = palloc0(sizeof(KeyCodec));

	check_stack_depth();

	type = getBaseType(type);
	codec->type = lookup_type_cache(type, 0);
	codec->container = container;
	codec->write = prepare_writer(codec);

	if (type == FLOAT4OID || type == FLOAT8OID)
	{
		for (KeyCodec *outer = codec; outer != NULL; outer = outer->container)
			outer->has_floats = true;
	}
	return codec;
}

KeyCodec *
key_codec_create(Oid type)
{
	return codec_create(type, NULL);
}

bool
type_can_be_business_key(Oid type)
{
	return !key_codec_create(type)->has_floats;
}

KeyPart
key_part_exact(KeyCodec *codec, Datum value)
{
	char buffer[KEY_PART_BUFFER_SIZE];
	KeyPart part = codec->write(codec, value, buffer);

	if (part.data == buffer)
		part.data = memcpy(palloc(sizeof(buffer)), buffer, sizeof(buffer));
	return part;
}
