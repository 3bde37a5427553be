/*
 * diff_functions.c
 *		The SQL function dv.hash_diff().
 *
 * Forming a ROW() only to take it apart again costs as much as hashing it.  So
 * the planner is told to turn hash_diff(ROW(a, b)) into
 * hash_diff_fields('{f1,f2}', a, b).
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "hash/fields.h"

PG_FUNCTION_INFO_V1(dv_hash_diff);
PG_FUNCTION_INFO_V1(dv_hash_diff_fields);
PG_FUNCTION_INFO_V1(dv_hash_diff_support);

Datum
dv_hash_diff(PG_FUNCTION_ARGS)
{
	RecordReader *reader = fcinfo->flinfo->fn_extra;
	pg_uuid_t *result = palloc(sizeof(pg_uuid_t));

	if (unlikely(reader == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = reader = record_reader_create(RECORDOID, NULL);
		MemoryContextSwitchTo(caller);
	}

	record_read(reader, PG_GETARG_DATUM(0));
	row_hash(reader->hasher, reader->values, reader->nulls, result);
	PG_RETURN_UUID_P(result);
}

/* The labels are read once, so they must be a constant. */
static RowHasher *
create_argument_hasher(FmgrInfo *flinfo, int nfields)
{
	const FuncExpr *call = (const FuncExpr *) flinfo->fn_expr;
	HashedColumn *columns = palloc(nfields * sizeof(HashedColumn));
	const Const *array = call != NULL && IsA(call, FuncExpr) ? linitial(call->args) : NULL;
	Datum *labels = NULL;
	int nlabels = -1;
	MemoryContext caller;
	RowHasher *hasher;

	if (array != NULL && IsA(array, Const) && !array->constisnull && !call->funcvariadic)
		deconstruct_array(DatumGetArrayTypeP(array->constvalue), TEXTOID, -1, false, TYPALIGN_INT,
						  &labels, NULL, &nlabels);
	if (nlabels != nfields)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("labels must be a constant array with one label for each further argument"),
				errhint("Call dv.hash_diff() instead."));

	for (int i = 0; i < nfields; i++)
	{
		columns[i].label = TextDatumGetCString(labels[i]);
		columns[i].type = get_fn_expr_argtype(flinfo, i + 1);
		columns[i].index = i;
	}

	caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
	hasher = row_hasher_create(columns, nfields);
	MemoryContextSwitchTo(caller);
	return hasher;
}

Datum
dv_hash_diff_fields(PG_FUNCTION_ARGS)
{
	int nfields = PG_NARGS() - 1;
	pg_uuid_t *result = palloc(sizeof(pg_uuid_t));
	Datum values[FUNC_MAX_ARGS];
	bool nulls[FUNC_MAX_ARGS];

	if (unlikely(fcinfo->flinfo->fn_extra == NULL))
		fcinfo->flinfo->fn_extra = create_argument_hasher(fcinfo->flinfo, nfields);

	for (int i = 0; i < nfields; i++)
	{
		values[i] = PG_GETARG_DATUM(i + 1);
		nulls[i] = PG_ARGISNULL(i + 1);
	}
	row_hash(fcinfo->flinfo->fn_extra, values, nulls, result);
	PG_RETURN_UUID_P(result);
}

static bool
can_pass_fields(const PlannerInfo *root, const RowExpr *row)
{
	/* A grouping set may turn the row as a whole into NULL. */
	if (root != NULL && root->parse != NULL && root->parse->groupingSets != NIL)
		return false;

	return row->row_typeid == RECORDOID && row->args != NIL &&
		   list_length(row->args) < FUNC_MAX_ARGS &&
		   list_length(row->colnames) == list_length(row->args);
}

static Const *
make_labels(List *names)
{
	ArrayBuildState *labels = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, names)
		accumArrayResult(labels, CStringGetTextDatum(strVal(lfirst(cell))), false, TEXTOID,
						 CurrentMemoryContext);
	return makeConst(TEXTARRAYOID, -1, get_typcollation(TEXTARRAYOID), -1,
					 makeArrayResult(labels, CurrentMemoryContext), false, false);
}

static Oid
find_hash_diff_fields(Oid schema)
{
	const Oid types[] = {TEXTARRAYOID, ANYOID};

	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("hash_diff_fields"),
						   PointerGetDatum(buildoidvector(types, lengthof(types))),
						   ObjectIdGetDatum(schema));
}

static FuncExpr *
pass_fields(const SupportRequestSimplify *request)
{
	const FuncExpr *call = request->fcall;
	const RowExpr *row = linitial(call->args);
	Oid function;

	if (!IsA(row, RowExpr) || !can_pass_fields(request->root, row))
		return NULL;

	function = find_hash_diff_fields(get_func_namespace(call->funcid));
	if (!OidIsValid(function))
		return NULL;
	return makeFuncExpr(function, UUIDOID, lcons(make_labels(row->colnames), list_copy(row->args)),
						InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

Datum
dv_hash_diff_support(PG_FUNCTION_ARGS)
{
	const Node *request = (const Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(pass_fields((const SupportRequestSimplify *) request));
}
