/*
 * refresh.c
 *		dv.refresh(), which passes each kind of derived object to its own function.
 */
#include "postgres.h"

#include "fmgr.h"

#include "catalog/rights.h"
#include "flow/derived.h"
#include "mart/mart.h"
#include "model/names.h"
#include "pit/snapshot_table.h"
#include "rules/rule.h"

PG_FUNCTION_INFO_V1(dv_refresh);

/* A kind that is not listed is a view, and always up to date. */
static const struct
{
	const char *kind;
	RefreshFunction refresh;
} refreshers[] = {
	{"pit", snapshot_table_refresh},
	{"bridge", snapshot_table_refresh},
	{RULE_KIND, rule_refresh},
	{MART_KIND, mart_refresh},
	{NULL, NULL},
};

void
derived_refresh(Oid object, NullableDatum until)
{
	const char *kind;
	Caller caller;

	require_owner(object);
	if ((kind = derived_kind(object)) == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s cannot be refreshed", qualified_name(object)),
						errhint("Name a PIT table, a bridge, a rule or a mart.")));

	/* A rule's function and the tables' triggers are the owner's code. */
	caller = role_enter(relation_owner(object));
	for (int i = 0; refreshers[i].kind != NULL; i++)
		if (strcmp(refreshers[i].kind, kind) == 0)
			refreshers[i].refresh(object, until);
	role_leave(caller);
}

Datum
dv_refresh(PG_FUNCTION_ARGS)
{
	Oid target = DatumGetObjectId(required_arg(fcinfo, 0, "target"));

	require_owner(target);
	derived_refresh(mart_to_refresh(target), fcinfo->args[1]);
	PG_RETURN_VOID();
}
