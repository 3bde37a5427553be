/*
 * function.c
 *		What a rule needs to know of its function.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rules/rule.h"
#include "stage/stage.h"

Oid
rule_function(NewName name)
{
	Oid argument = TIMESTAMPTZOID;
	Oid function =
		LookupFuncName(list_make2(makeString(pstrdup(name.schema)), makeString(pstrdup(name.name))),
					   1, &argument, true);

	if (!OidIsValid(function) || get_func_prokind(function) != PROKIND_FUNCTION)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("function %s(timestamptz) does not exist", name_sql(name, "")),
						errhint("A rule finds its function by name. Create it under that name.")));

	/* A volatile function would see the loads that commit while it runs. */
	if (func_volatile(function) == PROVOLATILE_VOLATILE)
		ereport(ERROR, (errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
						errmsg("function %s of a rule must not be volatile", name_sql(name, "")),
						errhint("Declare it STABLE.")));
	return function;
}

static List *
add_column(List *columns, const char *name, Oid type)
{
	StageColumn *column = palloc(sizeof(StageColumn));

	*column = (StageColumn){pstrdup(name), getBaseType(type)};
	return lappend(columns, column);
}

List *
rule_function_columns(Oid function)
{
	List *columns = NIL;
	Oid type;
	TupleDesc desc;

	if (get_func_result_type(function, &type, &desc) == TYPEFUNC_SCALAR &&
		get_func_result_name(function) != NULL)
		return add_column(NIL, get_func_result_name(function), type);
	if (desc == NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
						errmsg("function \"%s\" of a rule must return named columns",
							   get_func_name(function)),
						errhint("Declare it with RETURNS TABLE.")));

	for (int i = 0; i < desc->natts; i++)
		if (!TupleDescAttr(desc, i)->attisdropped)
			columns = add_column(columns, NameStr(TupleDescAttr(desc, i)->attname),
								 TupleDescAttr(desc, i)->atttypid);
	return columns;
}

/* Function $1 and all that it is known to call; of an _as_of function, the table that it reads. */
#define WITH_CALLED \
	"WITH RECURSIVE reached (function) AS (" \
	"    SELECT $1 UNION" \
	"    SELECT d.refobjid FROM reached JOIN pg_depend d ON d.objid = reached.function" \
	"     WHERE d.classid = 'pg_proc'::regclass AND d.refclassid = 'pg_proc'::regclass" \
	"), called AS (" \
	"    SELECT function, prokind, part.owner AS input" \
	"      FROM reached JOIN pg_proc p ON p.oid = function" \
	"      LEFT JOIN pg_class c ON c.reltype = p.prorettype AND p.proname LIKE '%\\_as\\_of'" \
	"      LEFT JOIN dv.catalog_part part ON part.part = c.oid AND part.role = 'current') "

List *
rule_function_inputs(Oid function)
{
	List *found = catalog_read(WITH_CALLED "SELECT array_agg(DISTINCT input) FROM called"
										   " WHERE input IN (SELECT relation FROM dv.catalog_feed)",
							   arg_oid(OIDOID, function));

	return row_list(linitial(found), 0);
}

/* An _as_of function is left out: it is replaced whenever its table gains a column. */
QueryArg
rule_function_digest(Oid function)
{
	QueryRow *row = linitial(catalog_read(
		WITH_CALLED "SELECT sha256(string_agg(definition, '' ORDER BY definition))"
					"  FROM (SELECT convert_to(pg_get_functiondef(function), getdatabaseencoding())"
					"          FROM called WHERE prokind = 'f' AND (input IS NULL OR function = $1)"
					"       ) AS d (definition)",
		arg_oid(OIDOID, function)));

	return (QueryArg){BYTEAOID, row->values[0], row->nulls[0]};
}
