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

List *
rule_function_inputs(Oid function)
{
	List *found = catalog_read(
		"WITH RECURSIVE called (function) AS ("
		"    SELECT $1 UNION"
		"    SELECT d.refobjid FROM called JOIN pg_depend d ON d.objid = called.function"
		"     WHERE d.classid = 'pg_proc'::regclass AND d.refclassid = 'pg_proc'::regclass)"
		"SELECT array_agg(DISTINCT part.owner)"
		"  FROM called"
		"  JOIN pg_proc p ON p.oid = called.function AND p.proname LIKE '%\\_as\\_of'"
		"  JOIN pg_class c ON c.reltype = p.prorettype"
		"  JOIN dv.catalog_part part ON part.part = c.oid AND part.role = 'current'"
		" WHERE part.owner IN (SELECT relation FROM dv.catalog_feed)",
		arg_oid(OIDOID, function));

	return row_list(linitial(found), 0);
}

QueryArg
rule_function_digest(Oid function)
{
	QueryRow *row = linitial(catalog_read("SELECT sha256(convert_to(pg_get_functiondef($1),"
										  "                         getdatabaseencoding()))",
										  arg_oid(OIDOID, function)));

	return (QueryArg){BYTEAOID, row->values[0], row->nulls[0]};
}
