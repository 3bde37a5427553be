/*
 * satellite.c
 *		The calls that create satellites and reference tables.
 */
#include "postgres.h"

#include "catalog/query.h"
#include "load/load.h"
#include "model/mapping.h"
#include "model/tables.h"

PG_FUNCTION_INFO_V1(dv_create_satellite);
PG_FUNCTION_INFO_V1(dv_create_effectivity_satellite);
PG_FUNCTION_INFO_V1(dv_create_tracking_satellite);
PG_FUNCTION_INFO_V1(dv_create_reference);

/* The given columns; else those of the only mapping; else those of the key's names. */
static List *
parent_columns(const Source *source, const Target *parent, const List *names)
{
	List *only = NIL;
	int count = 0;
	ListCell *cell;

	foreach(cell, source->mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (mapping->target->relation != parent->relation)
			continue;
		only = mapping->columns;
		count++;
	}
	return names == NIL && count == 1 ? only : mapping_columns(source, parent, names);
}

/* The arguments that the calls for satellites share: a parent, a source, and the mapping. */
static const Source *
choose_parent(Satellite *satellite, FunctionCallInfo fcinfo, int columns_arg)
{
	const Source *source = source_acquire(DatumGetObjectId(required_arg(fcinfo, 2, "source")));
	Target *parent = require_target(DatumGetObjectId(required_arg(fcinfo, 1, "parent")));

	satellite->parent =
		(Mapping){parent, parent_columns(source, parent, list_arg(fcinfo, columns_arg))};
	return source;
}

/* Adds a column to the payload, with the other generations of a retyped one. */
static void
add_payload(Satellite *satellite, const Source *source, int column)
{
	for (int i = oldest_column(source, column); i != NO_COLUMN; i = source->columns[i].successor)
		satellite->payload = list_append_unique_int(satellite->payload, i);
}

static void
choose_payload(Satellite *satellite, const Source *source, FunctionCallInfo fcinfo, int payload_arg)
{
	ListCell *cell;

	foreach(cell, list_arg(fcinfo, payload_arg))
		add_payload(satellite, source, require_data_column(source, lfirst(cell)));

	satellite->follows_source = PG_ARGISNULL(payload_arg);
	for (int i = 0; satellite->follows_source && i < source->ncolumns; i++)
	{
		int first = oldest_column(source, i);

		if (!list_member_int(satellite->parent.columns, first) &&
			first != source->record_source_column)
			satellite->payload = list_append_unique_int(satellite->payload, i);
	}
}

static void
create_relations(Satellite *satellite, const Source *source, NewName name)
{
	if (satellite->kind == SATELLITE_RECORD)
	{
		query_run(InvalidOid,
				  psprintf("CREATE VIEW %s AS %s", name_sql(name, ""),
						   record_tracking_query(source, &satellite->parent, false)),
				  NULL, 0);
		satellite->relation = relation_named(name, "");
		return;
	}

	satellite_complete(satellite, source);
	satellite->relation = table_create(name, "", satellite->layout);
	part_create(satellite->relation, "members", "_dv_rows", satellite->members_layout);
	if (satellite->immutable)
		satellite->changes =
			part_create(satellite->relation, "unapplied", "_dv_diff", satellite->layout);
	readers_define(&(HistoryTable){satellite->relation, satellite->layout, satellite->changes});
}

static Oid
create_satellite(Satellite *satellite, const Source *source, FunctionCallInfo fcinfo)
{
	const Target *parent = satellite->parent.target;
	NewName name = new_name(required_text_arg(fcinfo, 0, "name"),
							satellite->kind == SATELLITE_RECORD ? "" : LONGEST_SUFFIX);

	create_relations(satellite, source, name);
	if (parent != NULL)
		mapping_add(source, parent, satellite->parent.columns);
	catalog_write("INSERT INTO dv.catalog_satellite VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
				  arg_relation(satellite->relation),
				  arg_text(satellite_kind_names[satellite->kind]),
				  arg_relation(parent != NULL ? parent->relation : InvalidOid),
				  arg_relation(source->relation), arg_ints(satellite->parent.columns),
				  arg_ints(satellite->payload), arg_bool(satellite->follows_source),
				  arg_ints(satellite->driving_roles), arg_bool(satellite->immutable));

	source = source_changed(source->relation);
	if (satellite->kind != SATELLITE_RECORD)
		backfill(source, NIL, list_make1(source_satellite(source, satellite->relation)));
	return satellite->relation;
}

Datum
dv_create_satellite(PG_FUNCTION_ARGS)
{
	bool multi_active = DatumGetBool(required_arg(fcinfo, 5, "multi_active"));
	Satellite satellite = {.kind = multi_active ? SATELLITE_MULTI_ACTIVE : SATELLITE_STANDARD,
						   .immutable = DatumGetBool(required_arg(fcinfo, 6, "immutable"))};
	const Source *source = choose_parent(&satellite, fcinfo, 4);

	choose_payload(&satellite, source, fcinfo, 3);
	PG_RETURN_OID(create_satellite(&satellite, source, fcinfo));
}

Datum
dv_create_effectivity_satellite(PG_FUNCTION_ARGS)
{
	Satellite satellite = {.kind = SATELLITE_EFFECTIVITY};
	const Source *source = choose_parent(&satellite, fcinfo, 4);
	const Target *link = satellite.parent.target;
	ListCell *cell;

	if (link->hubs == NIL)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("%s is not a link", qualified_name(link->relation)),
			 errhint("For when a hub's keys came and went, call dv.create_tracking_satellite().")));
	foreach(cell, list_arg(fcinfo, 3))
	{
		int role = names_search(link->roles, lfirst(cell));

		if (role < 0)
			ereport(ERROR,
					(errcode(ERRCODE_UNDEFINED_OBJECT),
					 errmsg("link %s has no role \"%s\"", qualified_name(link->relation),
							(char *) lfirst(cell)),
					 errhint("A role is the name of one of its hubs' columns, without \"_hk\".")));
		satellite.driving_roles = list_append_unique_int(satellite.driving_roles, role);
	}
	PG_RETURN_OID(create_satellite(&satellite, source, fcinfo));
}

Datum
dv_create_tracking_satellite(PG_FUNCTION_ARGS)
{
	const char *kind = required_text_arg(fcinfo, 3, "kind");
	Satellite satellite = {.kind = name_index(satellite_kind_names, kind)};

	if (satellite.kind != SATELLITE_STATUS && satellite.kind != SATELLITE_RECORD)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("unknown kind of tracking satellite \"%s\"", kind),
						errhint("Use 'status' or 'record'.")));
	PG_RETURN_OID(create_satellite(&satellite, choose_parent(&satellite, fcinfo, 4), fcinfo));
}

Datum
dv_create_reference(PG_FUNCTION_ARGS)
{
	const Source *source = source_acquire(DatumGetObjectId(required_arg(fcinfo, 1, "source")));
	Satellite reference = {.kind = SATELLITE_REFERENCE};
	ListCell *cell;

	reference.parent.columns =
		PG_ARGISNULL(2) ? source->key : key_columns(source, list_arg(fcinfo, 2));
	foreach(cell, reference.parent.columns)
		add_payload(&reference, source, lfirst_int(cell));
	choose_payload(&reference, source, fcinfo, 3);
	PG_RETURN_OID(create_satellite(&reference, source, fcinfo));
}
