/*
 * grants.c
 *		Self-service: dv.grant_mart(), dv.grant_vault() and dv.mark_sensitive().
 *
 * These run ordinary GRANT and REVOKE statements with the caller's own rights,
 * so they can give nothing that the caller could not give by hand.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "model/names.h"

PG_FUNCTION_INFO_V1(dv_grant_mart);
PG_FUNCTION_INFO_V1(dv_grant_vault);
PG_FUNCTION_INFO_V1(dv_mark_sensitive);

/* The parts of a table that are meant for users. */
#define READER_ROLES "('current', 'history', 'changes', 'snapshot times')"

/*
 * A mart, its owner's summaries of it, and the dimensions that those refer to.
 * A summary reads as its owner, so it would get around any row security in the star.
 */
static const char star_query[] =
	"WITH star (mart) AS ("
	"    SELECT $1"
	"    UNION"
	"    SELECT m.mart FROM dv.marts m"
	"      JOIN pg_class summary ON summary.oid = m.mart JOIN pg_class fact ON fact.oid = m.built_on"
	"     WHERE m.built_on = $1 AND summary.relowner = fact.relowner AND NOT fact.relrowsecurity"
	"       AND NOT EXISTS (SELECT FROM dv.bus_matrix b JOIN pg_class d ON d.oid = b.dimension"
	"                        WHERE b.fact = $1 AND d.relrowsecurity)"
	") "
	"SELECT mart FROM star UNION SELECT dimension FROM dv.bus_matrix WHERE fact IN (TABLE star)"
	" ORDER BY 1";

static const char vault_query[] =
	"WITH tables (relation) AS ("
	"    SELECT relation"
	"      FROM (SELECT target FROM dv.catalog_target UNION ALL"
	"            SELECT satellite FROM dv.catalog_satellite UNION ALL"
	"            SELECT object FROM dv.catalog_snapshot) AS t (relation)"
	"      JOIN pg_class c ON c.oid = relation"
	"     WHERE pg_has_role(relowner, 'USAGE') AND ($1 IS NULL OR relnamespace = ANY ($1))"
	"       AND relation NOT IN (SELECT satellite FROM dv.catalog_sensitive)"
	") "
	"TABLE tables UNION ALL "
	"SELECT part FROM dv.catalog_part WHERE owner IN (TABLE tables) AND role IN " READER_ROLES
	" ORDER BY 1";

/* Each grant on a satellite or its views, or on their columns, but the owner's own. */
static const char readers_query[] =
	"SELECT DISTINCT c.oid, grantee"
	"  FROM pg_class c,"
	"       LATERAL (SELECT relacl UNION ALL"
	"                SELECT attacl FROM pg_attribute WHERE attrelid = c.oid) AS a (acl), aclexplode(acl)"
	" WHERE c.oid IN (SELECT $1 UNION ALL"
	"                 SELECT part FROM dv.catalog_part WHERE owner = $1)"
	"   AND privilege_type = 'SELECT' AND grantee <> relowner"
	" ORDER BY 2, 1";

static const char *
role_sql(Oid role)
{
	return role == ACL_ID_PUBLIC ? "PUBLIC" : quote_identifier(GetUserNameFromId(role, false));
}

static Oid
role_arg(FunctionCallInfo fcinfo)
{
	Oid role = DatumGetObjectId(required_arg(fcinfo, 0, "role"));

	/* '-' is a valid regrole, and would stand for everyone. */
	(void) GetUserNameFromId(role, false);
	return role;
}

/* GRANT only warns of what it may not give.  That will do only if the role has it already. */
static void
grant(Oid role, const char *privilege, const char *object, AclResult may_grant, AclResult has_it)
{
	if (may_grant == ACLCHECK_OK)
		query_run(InvalidOid, psprintf("GRANT %s ON %s TO %s", privilege, object, role_sql(role)),
				  NULL, 0);
	else if (has_it != ACLCHECK_OK)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied to grant %s on %s", privilege, object),
						errhint("Ask its owner to grant that to role %s first.", role_sql(role))));
}

static void
grant_as_of_functions(Oid role, const List *relations)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT p.oid, format('function %s', p.oid::regprocedure)"
							   "  FROM pg_class c JOIN pg_proc p ON prorettype = reltype"
							   " WHERE c.oid = ANY ($1) AND proname LIKE '%\\_as\\_of'"
							   "   AND proowner = relowner AND NOT prosecdef ORDER BY 1",
							   arg_relations(relations)))
	{
		QueryRow *row = lfirst(cell);

		grant(role, "EXECUTE", row_text(row, 1),
			  pg_proc_aclcheck(row_oid(row, 0), GetUserId(), ACL_GRANT_OPTION_FOR(ACL_EXECUTE)),
			  pg_proc_aclcheck(row_oid(row, 0), role, ACL_EXECUTE));
	}
}

static void
grant_relations(Oid role, const List *rows)
{
	List *relations = NIL;
	List *schemas = NIL;
	const ListCell *cell;

	foreach(cell, rows)
	{
		Oid relation = row_oid((QueryRow *) lfirst(cell), 0);

		LockRelationOid(relation, AccessShareLock);
		if (get_rel_name(relation) == NULL)
			continue;
		relations = lappend_oid(relations, relation);
		schemas = list_append_unique_oid(schemas, get_rel_namespace(relation));
		grant(role, "SELECT", psprintf("table %s", qualified_name(relation)),
			  pg_class_aclcheck(relation, GetUserId(), ACL_GRANT_OPTION_FOR(ACL_SELECT)),
			  pg_class_aclcheck(relation, role, ACL_SELECT));
	}
	foreach(cell, schemas)
	{
		Oid schema = lfirst_oid(cell);

		grant(role, "USAGE", psprintf("schema %s", quote_identifier(get_namespace_name(schema))),
			  pg_namespace_aclcheck(schema, GetUserId(), ACL_GRANT_OPTION_FOR(ACL_USAGE)),
			  pg_namespace_aclcheck(schema, role, ACL_USAGE));
	}
	grant_as_of_functions(role, relations);
}

Datum
dv_grant_mart(PG_FUNCTION_ARGS)
{
	Oid role = role_arg(fcinfo);
	Oid mart = DatumGetObjectId(required_arg(fcinfo, 1, "mart"));

	require_writable_transaction();
	require_owner(mart);
	if (catalog_read("SELECT FROM dv.marts WHERE mart = $1", arg_relation(mart)) == NIL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a mart", qualified_name(mart)),
						errhint("The view dv.marts lists them.")));
	grant_relations(role, catalog_read(star_query, arg_relation(mart)));
	PG_RETURN_VOID();
}

Datum
dv_grant_vault(PG_FUNCTION_ARGS)
{
	Oid role = role_arg(fcinfo);
	List *relations;

	require_writable_transaction();

	/* A mark that is being set must either be seen here, or see these grants. */
	wait_for_turn(catalog_relation("catalog_sensitive"));
	relations = catalog_read(vault_query,
							 (QueryArg){REGNAMESPACEARRAYOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)});
	if (relations == NIL)
		ereport(
			ERROR,
			(errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("there is no vault to grant"),
			 errhint(
				 "Call this as the owner of the hubs, links and satellites, and name their schemas or none.")));
	grant_relations(role, relations);
	PG_RETURN_VOID();
}

static void
revoke_readers(Oid satellite)
{
	List *told = NIL;
	ListCell *cell;

	foreach(cell, catalog_read(readers_query, arg_relation(satellite)))
	{
		Oid relation = row_oid((QueryRow *) lfirst(cell), 0);
		Oid role = row_oid((QueryRow *) lfirst(cell), 1);

		require_owner(relation);
		query_run(relation_owner(relation),
				  psprintf("REVOKE SELECT ON %s FROM %s CASCADE", qualified_name(relation),
						   role_sql(role)),
				  NULL, 0);
		if (!list_member_oid(told, role))
			ereport(NOTICE, (errmsg("revoked SELECT on %s and its readers from %s",
									qualified_name(satellite), role_sql(role))));
		told = lappend_oid(told, role);
	}
}

Datum
dv_mark_sensitive(PG_FUNCTION_ARGS)
{
	Oid satellite = DatumGetObjectId(required_arg(fcinfo, 0, "satellite"));
	bool sensitive = DatumGetBool(required_arg(fcinfo, 1, "sensitive"));

	require_writable_transaction();
	require_owner(satellite);
	wait_for_turn(catalog_relation("catalog_sensitive"));
	LockRelationOid(satellite, AccessShareLock);
	if (catalog_read("SELECT FROM dv.catalog_satellite WHERE satellite = $1",
					 arg_relation(satellite)) == NIL)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("%s is not a satellite or reference table", qualified_name(satellite)),
				 errhint("Name the table itself, not one of its views.")));

	/* Marking it again leaves alone what was since granted on purpose. */
	if (!sensitive)
		catalog_write("DELETE FROM dv.catalog_sensitive WHERE satellite = $1",
					  arg_relation(satellite));
	else if (catalog_write("INSERT INTO dv.catalog_sensitive VALUES ($1)"
						   " ON CONFLICT DO NOTHING RETURNING satellite",
						   arg_relation(satellite)) != NIL)
		revoke_readers(satellite);
	PG_RETURN_VOID();
}
