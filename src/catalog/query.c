/*
 * query.c
 *		Running SQL, whatever the caller's search_path.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "executor/spi.h"
#include "executor/tstoreReceiver.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"

QueryArg
arg_text(const char *value)
{
	return (QueryArg){TEXTOID, value != NULL ? CStringGetTextDatum(value) : 0, value == NULL};
}

static QueryArg
arg_array(const List *list, Oid type)
{
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);
	const ListCell *cell;

	foreach(cell, list)
		accumArrayResult(array,
						 type == TEXTOID   ? CStringGetTextDatum(lfirst(cell))
						 : type == INT4OID ? Int32GetDatum(lfirst_int(cell))
										   : ObjectIdGetDatum(lfirst_oid(cell)),
						 false, type, CurrentMemoryContext);
	return (QueryArg){get_array_type(type), makeArrayResult(array, CurrentMemoryContext), false};
}

QueryArg
arg_texts(const List *values)
{
	return arg_array(values, TEXTOID);
}

QueryArg
arg_ints(const List *values)
{
	return arg_array(values, INT4OID);
}

QueryArg
arg_relations(const List *values)
{
	return arg_array(values, REGCLASSOID);
}

List *
array_to_list(Datum value)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *list = NIL;
	Datum element;
	bool isnull;

	while (array_iterate(iterator, &element, &isnull))
	{
		if (isnull)
			ereport(
				ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a list must not contain NULL"),
				 errhint(
					 "In an array literal, write a name that is spelled NULL in double quotes.")));
		if (ARR_ELEMTYPE(array) == TEXTOID)
			list = lappend(list, TextDatumGetCString(element));
		else if (ARR_ELEMTYPE(array) == INT4OID)
			list = lappend_int(list, DatumGetInt32(element));
		else
			list = lappend_oid(list, DatumGetObjectId(element));
	}
	array_free_iterator(iterator);
	return list;
}

char *
row_text(const QueryRow *row, int column)
{
	return row->nulls[column] ? NULL : TextDatumGetCString(row->values[column]);
}

List *
row_list(const QueryRow *row, int column)
{
	return row->nulls[column] ? NIL : array_to_list(row->values[column]);
}

static List *
copy_rows(const SPITupleTable *table)
{
	List *rows = NIL;

	for (uint64 i = 0; table != NULL && i < table->numvals; i++)
	{
		QueryRow *row = palloc(sizeof(QueryRow));

		row->values = palloc(table->tupdesc->natts * sizeof(Datum));
		row->nulls = palloc(table->tupdesc->natts * sizeof(bool));
		heap_deform_tuple(heap_copytuple(table->vals[i]), table->tupdesc, row->values, row->nulls);
		rows = lappend(rows, row);
	}
	return rows;
}

ParamListInfo
query_params(const QueryArg *args, int nargs)
{
	ParamListInfo params = makeParamList(nargs);

	for (int i = 0; i < nargs; i++)
		params->params[i] =
			(ParamExternData){args[i].value, args[i].isnull, PARAM_FLAG_CONST, args[i].type};
	return params;
}

static int
execute_at(Snapshot snapshot, const char *sql, const QueryArg *args, int nargs)
{
	Oid *types = palloc(nargs * sizeof(Oid));
	Datum *values = palloc(nargs * sizeof(Datum));
	char *nulls = palloc(nargs);

	for (int i = 0; i < nargs; i++)
	{
		types[i] = args[i].type;
		values[i] = args[i].value;
		nulls[i] = args[i].isnull ? 'n' : ' ';
	}
	return SPI_execute_snapshot(SPI_prepare_cursor(sql, nargs, types, CURSOR_OPT_PARALLEL_OK),
								values, nulls, snapshot, InvalidSnapshot, IsInParallelMode(), true,
								0);
}

/* With a receiver, the statement only reads, under the active snapshot. */
static List *
run_statement(Snapshot snapshot, DestReceiver *receiver, Oid role, const char *sql,
			  const QueryArg *args, int nargs)
{
	MemoryContext caller = CurrentMemoryContext;
	SPIExecuteOptions options = {.read_only = IsInParallelMode() || receiver != NULL,
								 .dest = receiver};
	Caller user = role_enter(role);
	List *rows;
	int status;

	override_setting("search_path", "pg_catalog, pg_temp");

	SPI_connect();
	options.params = query_params(args, nargs);
	status = snapshot != InvalidSnapshot ? execute_at(snapshot, sql, args, nargs)
										 : SPI_execute_extended(sql, &options);
	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(status));
	MemoryContextSwitchTo(caller);
	rows = copy_rows(SPI_tuptable);
	SPI_finish();

	role_leave(user);
	return rows;
}

List *
query_run(Oid role, const char *sql, const QueryArg *args, int nargs)
{
	return run_statement(InvalidSnapshot, NULL, role, sql, args, nargs);
}

List *
query_run_at(Snapshot snapshot, Oid role, const char *sql, const QueryArg *args, int nargs)
{
	return run_statement(snapshot, NULL, role, sql, args, nargs);
}

void
query_store(Tuplestorestate *rows, Oid role, const char *sql, const QueryArg *args, int nargs)
{
	DestReceiver *receiver = CreateTuplestoreDestReceiver();

	SetTuplestoreDestReceiverParams(receiver, rows, CurrentMemoryContext, false, NULL, NULL);
	run_statement(InvalidSnapshot, receiver, role, sql, args, nargs);
	receiver->rDestroy(receiver);
}

void
override_setting(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
							 false);
}

void
override_text_forms(const char *time_zone)
{
	override_setting("datestyle", "ISO, YMD");
	override_setting("intervalstyle", "postgres");
	override_setting("timezone", time_zone);
	override_setting("extra_float_digits", "1");
	override_setting("bytea_output", "hex");
}

Caller
role_enter(Oid role)
{
	Caller caller = {.settings = NewGUCNestLevel()};

	GetUserIdAndSecContext(&caller.user, &caller.security);
	if (OidIsValid(role) && role != caller.user)
		SetUserIdAndSecContext(role, caller.security | SECURITY_LOCAL_USERID_CHANGE |
										 SECURITY_RESTRICTED_OPERATION);
	return caller;
}

void
role_leave(Caller caller)
{
	AtEOXact_GUC(false, caller.settings);
	SetUserIdAndSecContext(caller.user, caller.security);
}

Oid
catalog_relation(const char *name)
{
	Oid relation = get_relname_relid(name, get_namespace_oid("dv", false));

	if (!OidIsValid(relation))
		elog(ERROR, "relation \"dv.%s\" is missing", name);
	return relation;
}

Oid
catalog_owner(void)
{
	return relation_owner(catalog_relation("catalog_source"));
}

char *
sql_fill(const char *template, ...)
{
	StringInfoData sql;
	const char *open;

	initStringInfo(&sql);
	while ((open = strchr(template, '{')) != NULL)
	{
		size_t length = strcspn(open + 1, "}");
		const char *name;
		const char *value = NULL;
		va_list parts;

		va_start(parts, template);
		while (value == NULL && (name = va_arg(parts, const char *)) != NULL)
		{
			value = va_arg(parts, const char *);
			if (strncmp(name, open + 1, length) != 0 || name[length] != '\0')
				value = NULL;
		}
		va_end(parts);
		if (value == NULL)
			elog(ERROR, "template part \"%.*s\" was not given", (int) length, open + 1);

		appendBinaryStringInfo(&sql, template, (int) (open - template));
		appendStringInfoString(&sql, value);
		template = open + length + 2;
	}
	appendStringInfoString(&sql, template);
	return sql.data;
}

char *
sql_join(const char *list, const char *separator, const char *item)
{
	return list[0] == '\0' ? pstrdup(item) : psprintf("%s%s%s", list, separator, item);
}

char *
qualified_name(Oid relation)
{
	char *name = get_rel_name(relation);

	if (name == NULL)
		elog(ERROR, "cache lookup failed for relation %u", relation);
	return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)),
									  name);
}

char *
type_sql(Oid type)
{
	return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}
