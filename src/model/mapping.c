/*
 * mapping.c
 *		dv.map() and dv.unmap().
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "load/load.h"
#include "model/mapping.h"
#include "model/names.h"
#include "rules/rule.h"

PG_FUNCTION_INFO_V1(dv_map);
PG_FUNCTION_INFO_V1(dv_unmap);

void
check_business_key_type(const Source *source, const char *column, Oid type)
{
	if (!type_can_be_business_key(type))
		ereport(ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("column \"%s\" of source %s cannot be a business key, being of type %s",
						column, qualified_name(source->relation), format_type_be(type)),
				 errhint("Cast it to numeric or text in a staging view.")));
}

static List *
key_names(const Target *target)
{
	List *names = NIL;
	List *hubs = NIL;
	ListCell *cell;

	foreach(cell, target->hubs)
	{
		const Target *hub = lfirst(cell);

		if (list_member_oid(hubs, hub->relation))
			ereport(ERROR, (errcode(ERRCODE_AMBIGUOUS_COLUMN),
							errmsg("link %s has hub %s in two roles",
								   qualified_name(target->relation), qualified_name(hub->relation)),
							errhint("Give the source's columns for each role in \"columns\".")));
		hubs = lappend_oid(hubs, hub->relation);
		names = list_concat(names, hub->keys);
	}
	return list_concat(names, target->keys);
}

/* Without columns given, the source must have those of the key's names. */
static List *
default_names(const Source *source, const Target *target)
{
	List *names = key_names(target);
	ListCell *cell;

	foreach(cell, names)
		if (find_column(source, lfirst(cell)) == NO_COLUMN)
			ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
							errmsg("source %s has no column \"%s\"",
								   qualified_name(source->relation), (char *) lfirst(cell)),
							errhint("Give the source's columns for the key of %s in \"columns\".",
									qualified_name(target->relation))));
	return names;
}

List *
mapping_columns(const Source *source, const Target *target, const List *names)
{
	List *columns = key_columns(source, names != NIL ? names : default_names(source, target));
	ListCell *cell;

	if (list_length(columns) != target->nparts)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg_plural("the key of %s has %d part, not %d",
						   "the key of %s has %d parts, not %d", target->nparts,
						   qualified_name(target->relation), target->nparts, list_length(columns)),
			 errhint(
				 "Give the source's columns in key order: for a link, each hub's keys, then its dependent keys.")));
	foreach(cell, columns)
		for (int i = lfirst_int(cell); i != NO_COLUMN; i = source->columns[i].successor)
			check_business_key_type(source, source->columns[i].name, source->columns[i].type);
	return columns;
}

static void
record_mapping(const Source *source, const Target *target, const List *columns)
{
	require_owner(target->relation);
	rule_check_mapping(source, target);
	catalog_write("INSERT INTO dv.catalog_mapping VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
				  arg_relation(source->relation), arg_relation(target->relation),
				  arg_ints(columns));
}

static bool
has_mapping(const Source *source, const Target *target, const List *columns)
{
	ListCell *cell;

	foreach(cell, source->mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (mapping->target->relation == target->relation && equal(mapping->columns, columns))
			return true;
	}
	return false;
}

const Source *
mapping_add(const Source *before, const Target *target, List *columns)
{
	const Source *source;
	List *added = NIL;
	int part = 0;
	ListCell *cell;

	if (has_mapping(before, target, columns))
		return before;

	record_mapping(before, target, columns);
	foreach(cell, target->hubs)
	{
		const Target *hub = lfirst(cell);

		record_mapping(before, hub, list_truncate(list_copy_tail(columns, part), hub->nparts));
		part += hub->nparts;
	}

	source = source_changed(before->relation);
	foreach(cell, source->mappings)
	{
		Mapping *mapping = lfirst(cell);

		if (!has_mapping(before, mapping->target, mapping->columns))
			added = lappend(added, mapping);
	}
	backfill(source, added, NIL);
	return source;
}

static void
set_mapped(const Satellite *satellite, bool mapped)
{
	require_owner(satellite->relation);
	catalog_write("UPDATE dv.catalog_satellite SET mapped = $2 WHERE satellite = $1",
				  arg_relation(satellite->relation), arg_bool(mapped));
}

static void
resume_satellite(const Source *source, const Satellite *satellite)
{
	if (satellite->parent.target != NULL)
		mapping_add(source, satellite->parent.target, satellite->parent.columns);
	set_mapped(satellite, true);
	source = source_changed(source->relation);
	backfill(source, NIL, list_make1(source_satellite(source, satellite->relation)));
}

Datum
dv_map(PG_FUNCTION_ARGS)
{
	const Source *source = source_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "source")));
	Oid relation = DatumGetObjectId(required_arg(fcinfo, 1, "target"));
	const Satellite *satellite = source_satellite(source, relation);
	const Target *target;

	if (satellite != NULL)
	{
		if (!PG_ARGISNULL(2))
			ereport(ERROR,
					(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					 errmsg("cannot change the columns that feed %s", qualified_name(relation)),
					 errhint("Leave out \"columns\", or create another satellite.")));
		if (!satellite->mapped)
			resume_satellite(source, satellite);
		PG_RETURN_VOID();
	}
	target = require_target(relation);
	if (source->is_rule &&
		catalog_read("SELECT FROM dv.catalog_target WHERE target = $1 AND NOT is_derived",
					 arg_relation(relation)) != NIL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("rule %s cannot feed %s, which is raw",
							   qualified_name(source->relation), qualified_name(relation)),
						errhint("Give the rule a satellite on it, or a link of its own.")));
	mapping_add(source, target, mapping_columns(source, target, list_arg(fcinfo, 2)));
	PG_RETURN_VOID();
}

static void
stop_satellite(const Satellite *satellite)
{
	if (satellite->kind == SATELLITE_RECORD)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("cannot unmap record-tracking satellite %s",
						qualified_name(satellite->relation)),
				 errdetail("It is a view of the staging history, and has no rows of its own."),
				 errhint("Drop the view.")));
	set_mapped(satellite, false);
}

/* Is this target, or a link's hub, that relation? */
static bool
stands_on(const Target *target, Oid relation)
{
	ListCell *cell;

	foreach(cell, target->hubs)
		if (((Target *) lfirst(cell))->relation == relation)
			return true;
	return target->relation == relation;
}

static void
report_also_unmapped(const Source *source, Oid relation)
{
	ereport(NOTICE, (errmsg("source %s no longer feeds %s either", qualified_name(source->relation),
							qualified_name(relation))));
}

/* Its links and satellites go with a hub, or they would get rows that it lacks. */
static bool
stop_target(const Source *source, Oid relation)
{
	List *stopped = NIL;
	ListCell *cell;

	foreach(cell, source->mappings)
	{
		const Target *target = ((Mapping *) lfirst(cell))->target;

		if (!stands_on(target, relation) || list_member_oid(stopped, target->relation))
			continue;
		stopped = lappend_oid(stopped, target->relation);
		if (target->relation != relation)
			report_also_unmapped(source, target->relation);
	}
	catalog_write("DELETE FROM dv.catalog_mapping WHERE source = $1 AND target = ANY ($2)",
				  arg_relation(source->relation), arg_relations(stopped));

	foreach(cell, source->satellites)
	{
		const Satellite *satellite = lfirst(cell);

		if (!satellite->mapped || satellite->parent.target == NULL ||
			!list_member_oid(stopped, satellite->parent.target->relation))
			continue;
		stop_satellite(satellite);
		report_also_unmapped(source, satellite->relation);
	}
	return stopped != NIL;
}

Datum
dv_unmap(PG_FUNCTION_ARGS)
{
	const Source *source = source_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "source")));
	Oid relation = DatumGetObjectId(required_arg(fcinfo, 1, "target"));
	const Satellite *satellite = source_satellite(source, relation);

	if (satellite != NULL && satellite->mapped)
		stop_satellite(satellite);
	else if (!stop_target(source, relation))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("source %s does not feed %s", qualified_name(source->relation),
							   qualified_name(relation)),
						errhint("Name a hub, link or satellite that it is mapped to.")));
	source_changed(source->relation);
	PG_RETURN_VOID();
}
