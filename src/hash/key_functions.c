/*
 * key_functions.c
 *		The SQL functions dv.hash_key() and dv.key_text().
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "hash/codec.h"

PG_FUNCTION_INFO_V1(dv_hash_key);
PG_FUNCTION_INFO_V1(dv_key_text);

typedef struct KeyArgument
{
	KeyCodec *codec;
	char buffer[KEY_PART_BUFFER_SIZE];
} KeyArgument;

/* What is looked up once for each place where a function is called. */
typedef struct KeyCallSite
{
	bool variadic; /* the only argument is an array of the parts */
	KeyArgument arguments[FLEXIBLE_ARRAY_MEMBER];
} KeyCallSite;

static KeyCallSite *
create_call_site(FmgrInfo *flinfo, int nargs)
{
	MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
	KeyCallSite *site = palloc(offsetof(KeyCallSite, arguments) + nargs * sizeof(KeyArgument));

	site->variadic = get_fn_expr_variadic(flinfo);
	for (int i = 0; i < nargs; i++)
	{
		Oid type = get_fn_expr_argtype(flinfo, i);

		if (site->variadic)
			type = get_base_element_type(type);
		if (!OidIsValid(type))
			ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
					errmsg("could not determine the type of key part %d", i + 1));
		site->arguments[i].codec = key_codec_create(type);
	}
	MemoryContextSwitchTo(caller);
	return site;
}

static inline KeyCallSite *
call_site(FmgrInfo *flinfo, int nargs)
{
	if (unlikely(flinfo->fn_extra == NULL))
		flinfo->fn_extra = create_call_site(flinfo, nargs);
	return flinfo->fn_extra;
}

static inline KeyPart
business_key_part(KeyCodec *codec, Datum value, bool isnull, char *buffer)
{
	KeyPart part = isnull ? MISSING_KEY_PART : codec->write(codec, value, buffer);

	/* Checked last, as only its value shows the fields of an anonymous record. */
	if (unlikely(codec->has_floats))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a business key cannot be of type %s", format_type_be(codec->type->type_id)),
				errdetail("Floating-point numbers have no text that all systems agree on."),
				errhint("Cast the number to numeric, bigint or text."));
	return key_part_trim(part);
}

static void
hash_key_array(KeyCodec *codec, ArrayType *array, pg_uuid_t *result)
{
	const TypeCacheEntry *type = codec->type;
	Datum *values;
	bool *nulls;
	int count;
	KeyPart *parts;

	deconstruct_array(array, ARR_ELEMTYPE(array), type->typlen, type->typbyval, type->typalign,
					  &values, &nulls, &count);

	parts = palloc(count * sizeof(KeyPart));
	for (int i = 0; i < count; i++)
		parts[i] = business_key_part(codec, values[i], nulls[i], palloc(KEY_PART_BUFFER_SIZE));
	key_hash(parts, count, result);
}

Datum
dv_hash_key(PG_FUNCTION_ARGS)
{
	KeyCallSite *site = call_site(fcinfo->flinfo, PG_NARGS());
	pg_uuid_t *result = palloc(sizeof(pg_uuid_t));
	KeyPart parts[FUNC_MAX_ARGS];

	/* A NULL array comes out below as one missing part. */
	if (site->variadic && !PG_ARGISNULL(0))
	{
		hash_key_array(site->arguments[0].codec, PG_GETARG_ARRAYTYPE_P(0), result);
		PG_RETURN_UUID_P(result);
	}

	for (int i = 0; i < PG_NARGS(); i++)
	{
		KeyArgument *arg = &site->arguments[i];

		parts[i] = business_key_part(arg->codec, PG_GETARG_DATUM(i), PG_ARGISNULL(i), arg->buffer);
	}
	key_hash(parts, PG_NARGS(), result);
	PG_RETURN_UUID_P(result);
}

Datum
dv_key_text(PG_FUNCTION_ARGS)
{
	KeyArgument *arg = &call_site(fcinfo->flinfo, 1)->arguments[0];
	KeyPart part = business_key_part(arg->codec, PG_GETARG_DATUM(0), false, arg->buffer);
	bool case_sensitive = PG_GETARG_BOOL(1);

	if (part.data == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(key_part_to_text(case_sensitive ? part : key_part_upper(part)));
}
