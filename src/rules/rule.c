/*
 * rule.c
 *		dv.create_rule(), and what keeps the raw and the business vault apart.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "catalog/rights.h"
#include "flow/trace.h"
#include "model/source.h"
#include "rules/rule.h"

PG_FUNCTION_INFO_V1(dv_create_rule);

enum
{
	ARG_NAME,
	ARG_FUNCTION,
	ARG_KEY,
	ARG_INPUTS,
	ARG_EVERY,
	ARG_START,
	ARG_TIME_ZONE
};

static void
refuse_cycle(Oid rule, Oid table)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_RECURSION),
					errmsg("rule %s cannot both feed %s and depend on it", qualified_name(rule),
						   qualified_name(table)),
					errhint("Have it feed a table of its own.")));
}

void
rule_register(Oid rule, const List *inputs)
{
	const ListCell *cell;

	if (inputs == NIL)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a rule needs inputs"),
			 errhint("List the tables whose _as_of functions its function calls in \"inputs\".")));
	foreach(cell, inputs)
	{
		require_select(lfirst_oid(cell));
		require_traced(lfirst_oid(cell));
		if (list_member_oid(derived_upstream(lfirst_oid(cell)), rule))
			refuse_cycle(rule, lfirst_oid(cell));
	}
	derived_register(rule, RULE_KIND, inputs);
}

void
rule_check_mapping(const Source *source, const Target *target)
{
	bool is_derived;

	catalog_write("UPDATE dv.catalog_target SET is_derived = $2"
				  " WHERE target = $1 AND is_derived IS NULL",
				  arg_relation(target->relation), arg_bool(source->is_rule));
	is_derived = target_read(target->relation)->is_derived;

	if (is_derived && !source->is_rule)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("source %s cannot feed %s, which is derived",
						qualified_name(source->relation), qualified_name(target->relation)),
				 errdetail("A hub or link is fed either by rules or by raw sources."),
				 errhint("To have it raw, create it again and map a raw source to it first.")));
	if (is_derived && list_member_oid(derived_upstream(source->relation), target->relation))
		refuse_cycle(source->relation, target->relation);
}

static NewName
function_name(Oid function)
{
	Oid *types;
	int count;
	NewName name;

	(void) get_func_signature(function, &types, &count);
	if (count != 1 || types[0] != TIMESTAMPTZOID || get_func_prokind(function) != PROKIND_FUNCTION)
		ereport(ERROR, (errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
						errmsg("%s cannot be the function of a rule", format_procedure(function)),
						errhint("Use a function that takes one timestamptz.")));
	if (isAnyTempNamespace(get_func_namespace(function)))
		ereport(ERROR, (errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
						errmsg("the function of a rule cannot be temporary"),
						errhint("Create it in a schema that lasts.")));
	name.schema = get_namespace_name(get_func_namespace(function));
	name.name = get_func_name(function);
	return name;
}

static List *
lasting_search_path(void)
{
	List *schemas = NIL;
	ListCell *cell;

	foreach(cell, fetch_search_path(false))
	{
		char *name = get_namespace_name(lfirst_oid(cell));

		if (name != NULL && !isAnyTempNamespace(lfirst_oid(cell)))
			schemas = lappend(schemas, name);
	}
	return schemas;
}

static void
check_schedule(FunctionCallInfo fcinfo, const char *time_zone)
{
	if (PG_ARGISNULL(ARG_EVERY) && !PG_ARGISNULL(ARG_START))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a rule without an interval cannot have a start"),
						errhint("Give \"every\" too, or neither.")));

	/* The time zone is checked either way. */
	(void) schedule_make(PG_ARGISNULL(ARG_EVERY) ? &(Interval){.day = 1}
												 : PG_GETARG_INTERVAL_P(ARG_EVERY),
						 fcinfo->args[ARG_START], time_zone);
}

Datum
dv_create_rule(PG_FUNCTION_ARGS)
{
	NewName name = new_name(required_text_arg(fcinfo, ARG_NAME, "name"), LONGEST_SUFFIX);
	Oid function = DatumGetObjectId(required_arg(fcinfo, ARG_FUNCTION, "function"));
	const char *time_zone = required_text_arg(fcinfo, ARG_TIME_ZONE, "time_zone");
	Oid rule;

	require_writable_transaction();
	if (get_func_name(function) == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("function with OID %u does not exist", function)));
	(void) rule_function(function_name(function));
	check_schedule(fcinfo, time_zone);

	rule = source_create_for_rule(name, function_name(function), rule_function_columns(function),
								  list_arg(fcinfo, ARG_KEY));
	rule_register(rule, list_concat(list_arg(fcinfo, ARG_INPUTS), rule_function_inputs(function)));
	catalog_write("INSERT INTO dv.catalog_rule VALUES ($1, $2, $3, $4, NULL, $5)",
				  arg_relation(rule),
				  (QueryArg){INTERVALOID, PG_GETARG_DATUM(ARG_EVERY), PG_ARGISNULL(ARG_EVERY)},
				  (QueryArg){TIMESTAMPTZOID, PG_GETARG_DATUM(ARG_START), PG_ARGISNULL(ARG_START)},
				  arg_text(time_zone), arg_texts(lasting_search_path()));
	rule_refresh(rule, (NullableDatum){.isnull = true});
	PG_RETURN_OID(rule);
}
