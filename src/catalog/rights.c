/*
 * rights.c
 *		Who may change an object, and whose turn it is.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/syscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"

Oid
relation_owner(Oid relation)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relation)));
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	return owner;
}

void
require_owner(Oid relation)
{
	Oid owner = relation_owner(relation);

	if (!has_privs_of_role(GetUserId(), owner))
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("must be owner of %s", qualified_name(relation)),
						errhint("Only members of role \"%s\" may change or load it.",
								GetUserNameFromId(owner, false))));
}

void
require_select(Oid relation)
{
	if (pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied for %s", qualified_name(relation)),
						errhint("Ask its owner for SELECT on it.")));
}

void
require_writable_transaction(void)
{
	if (XactReadOnly)
		ereport(ERROR, (errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
						errmsg("a vault cannot be loaded or changed in a read-only transaction"),
						errhint("Use a READ WRITE transaction, on the primary server.")));
	PreventCommandIfParallelMode("a change to a vault");
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
						errmsg("a vault can only be loaded or changed under READ COMMITTED"),
						errdetail("A load must see what the load before it has committed."),
						errhint("Begin the transaction with ISOLATION LEVEL READ COMMITTED.")));
}

void
wait_for_turn(Oid source)
{
	/* An object lock, since every relation lock that excludes itself stops vacuum too. */
	LockDatabaseObject(RelationRelationId, source, 0, ExclusiveLock);
}
