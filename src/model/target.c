/*
 * target.c
 *		dv.create_hub() and dv.create_link().
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "model/columns.h"
#include "model/mapping.h"
#include "model/tables.h"

PG_FUNCTION_INFO_V1(dv_create_hub);
PG_FUNCTION_INFO_V1(dv_create_link);

Target *
require_target(Oid relation)
{
	Target *target;

	require_owner(relation);
	LockRelationOid(relation, AccessShareLock);
	if ((target = target_read(relation)) == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a hub or link", qualified_name(relation)),
						errhint("Name a table that dv.create_hub() or dv.create_link() made.")));
	return target;
}

static Oid
create_target(const char *given_name, Target *target)
{
	NewName name = new_name(given_name, "");
	List *hubs = NIL;
	ListCell *cell;

	require_writable_transaction();
	check_name_length(name_stem(name.name), "_hk");
	target->hash_column = psprintf("%s_hk", name_stem(name.name));
	foreach(cell, target->keys)
	{
		check_name_length(lfirst(cell), "");
		check_data_column_name(lfirst(cell));
	}
	foreach(cell, target->hubs)
		hubs = lappend_oid(hubs, ((Target *) lfirst(cell))->relation);
	check_key_length(target_count_parts(target));
	target_complete(target);

	target->relation = table_create(name, "", target->layout);
	catalog_write("INSERT INTO dv.catalog_target VALUES ($1, $2, $3, $4, $5, $6)",
				  arg_relation(target->relation), arg_text(target->hash_column),
				  arg_texts(target->keys), arg_bool(target->case_sensitive), arg_relations(hubs),
				  arg_texts(target->roles));
	return target->relation;
}

Datum
dv_create_hub(PG_FUNCTION_ARGS)
{
	Target hub = {.keys = list_arg(fcinfo, 1),
				  .case_sensitive = DatumGetBool(required_arg(fcinfo, 2, "case_sensitive"))};

	PG_RETURN_OID(create_target(required_text_arg(fcinfo, 0, "name"), &hub));
}

Datum
dv_create_link(PG_FUNCTION_ARGS)
{
	List *hubs = list_arg(fcinfo, 1);
	List *roles = list_arg(fcinfo, 2);
	Target link = {.keys = list_arg(fcinfo, 3), .case_sensitive = true};
	ListCell *cell;

	if (hubs == NIL || list_length(hubs) + list_length(link.keys) < 2)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a link needs two hubs, or a hub and a dependent key"),
						errhint("For a hierarchy, name one hub twice and give it two roles.")));
	if (roles != NIL && list_length(roles) != list_length(hubs))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the numbers of hubs and roles differ"),
						errhint("Give one role for each hub.")));

	foreach(cell, hubs)
	{
		Target *hub = require_target(lfirst_oid(cell));
		char *role = roles != NIL ? list_nth(roles, foreach_current_index(cell))
								  : pstrdup(name_stem(get_rel_name(hub->relation)));

		if (hub->hubs != NIL)
			ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
							errmsg("%s is not a hub", qualified_name(hub->relation)),
							errhint("Name that link's hubs instead.")));
		check_name_length(role, "_hk");
		link.hubs = lappend(link.hubs, hub);
		link.roles = lappend(link.roles, role);
	}
	PG_RETURN_OID(create_target(required_text_arg(fcinfo, 0, "name"), &link));
}
