/*
 * value_functions.c
 *		The scalar functions that the queries of marts call.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "catalog/attempt.h"
#include "catalog/query.h"
#include "hash/key_hash.h"

PG_FUNCTION_INFO_V1(dv_reference_key);
PG_FUNCTION_INFO_V1(dv_convert_or_null);

static Oid
argument_type(FunctionCallInfo fcinfo, int index)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, index);

	if (!OidIsValid(type))
		ereport(ERROR, (errcode(ERRCODE_INDETERMINATE_DATATYPE),
						errmsg("could not determine the type of argument %d", index + 1)));
	return type;
}

/* The dv_key of a reference table: like dv.hash_key(), but nothing is trimmed. */
Datum
dv_reference_key(PG_FUNCTION_ARGS)
{
	KeyCodec **codecs = fcinfo->flinfo->fn_extra;
	pg_uuid_t *result = palloc(sizeof(pg_uuid_t));
	KeyPart parts[FUNC_MAX_ARGS];

	if (codecs == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		codecs = palloc(PG_NARGS() * sizeof(KeyCodec *));
		for (int i = 0; i < PG_NARGS(); i++)
			codecs[i] = key_codec_create(argument_type(fcinfo, i));
		fcinfo->flinfo->fn_extra = codecs;
		MemoryContextSwitchTo(caller);
	}
	for (int i = 0; i < PG_NARGS(); i++)
		parts[i] =
			PG_ARGISNULL(i) ? MISSING_KEY_PART : key_part_exact(codecs[i], PG_GETARG_DATUM(i));
	key_hash(parts, PG_NARGS(), result);
	PG_RETURN_UUID_P(result);
}

typedef struct Conversion
{
	Datum value;
	Oid from;
	Oid to;
} Conversion;

/* Through its text, under fixed settings so that every reader gets the same. */
static void
convert(void *argument)
{
	Conversion *conversion = argument;
	int settings = NewGUCNestLevel();
	Oid output;
	Oid input;
	Oid parameter;
	bool is_varlena;

	override_text_forms("UTC");
	getTypeOutputInfo(conversion->from, &output, &is_varlena);
	getTypeInputInfo(conversion->to, &input, &parameter);
	conversion->value = OidInputFunctionCall(
		input, OidOutputFunctionCall(output, conversion->value), parameter, -1);
	AtEOXact_GUC(false, settings);
}

static bool
is_misfit(int sqlstate)
{
	return ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_DATA_EXCEPTION ||
		   sqlstate == ERRCODE_CHECK_VIOLATION;
}

/* A value of a retyped column in the type that a mart keeps, or NULL if it has none. */
Datum
dv_convert_or_null(PG_FUNCTION_ARGS)
{
	Conversion conversion;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	conversion =
		(Conversion){PG_GETARG_DATUM(0), argument_type(fcinfo, 0), argument_type(fcinfo, 1)};
	if (!attempt(convert, &conversion, is_misfit))
		PG_RETURN_NULL();
	return conversion.value;
}
