/*
 * as_of.c
 *		What stands behind each fact's _as_of function.
 *
 * An SQL function would read the vault with its caller's rights.  This one
 * asks for SELECT on the fact, and reads with the owner's, as the view does.
 */
#include "postgres.h"

#include "access/table.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "mart/inputs.h"

PG_FUNCTION_INFO_V1(dv_fact_as_of);
PG_FUNCTION_INFO_V1(dv_refuse_stale);

static void
refuse_row_security(const Mart *fact, Oid table, Oid role)
{
	if (check_enable_rls(table, role, true) == RLS_ENABLED)
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("cannot read earlier states of %s under the row security of %s",
						name_sql(fact->name, ""), qualified_name(table)),
				 errhint("Its owner can store the state that you need in a table with policies.")));
}

static Oid
reading_role(const Mart *fact)
{
	Relation relation = table_open(fact->relation, AccessShareLock);
	bool as_caller = !fact->materialized && RelationHasSecurityInvoker(relation);
	ListCell *cell;

	table_close(relation, NoLock);
	require_readable(fact->relation, GetUserId());
	refuse_row_security(fact, fact->relation, InvalidOid);
	if (as_caller || fact->owner == GetUserId())
		return GetUserId();

	/* A policy that asks for current_user would get the owner. */
	foreach(cell, mart_inputs(fact))
		refuse_row_security(fact, lfirst_oid(cell), fact->owner);
	return fact->owner;
}

static void
check_row_type(const Mart *fact, TupleDesc desc)
{
	bool fits = desc->natts == list_length(fact->columns);

	for (int i = 0; fits && i < desc->natts; i++)
		fits = TupleDescAttr(desc, i)->atttypid == column_type(fact, mart_column(fact, i));
	if (!fits)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("the columns of %s differ from its definition", name_sql(fact->name, "")),
			 errhint(
				 "If it gained columns during this transaction, begin a new one. Otherwise drop it, and create it again.")));
}

Datum
dv_fact_as_of(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *call = (ReturnSetInfo *) fcinfo->resultinfo;
	Oid relation = get_typ_typrelid(get_fn_expr_argtype(fcinfo->flinfo, 0));
	const Mart *fact;

	if (!OidIsValid(relation))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("the first argument must be of a fact's row type"),
						errhint("Call the fact's own _as_of function.")));
	fact = require_mart(relation, MART_FACT);

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	check_row_type(fact, call->setDesc);
	query_store(call->setResult, reading_role(fact), fact_query(fact, FACT_AS_OF),
				QUERY_ARGS((QueryArg){TIMESTAMPTZOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)}));
	return (Datum) 0;
}

Datum
dv_refuse_stale(PG_FUNCTION_ARGS)
{
	const char *fact = qualified_name(PG_GETARG_OID(0));

	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the dimensions of %s do not yet have all keys of that time", fact),
					errhint("Ask for an earlier time, or wait for dv.refresh('%s').", fact)));
}
