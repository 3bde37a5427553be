/*
 * model.c
 *		Reading the catalog.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/layouts.h"
#include "catalog/model.h"
#include "catalog/query.h"

const char *const delivery_names[] = {"snapshot", "incremental", "cdc", NULL};
const char *const satellite_kind_names[] = {"standard", "multi-active", "effectivity", "status",
											"record",	"reference",	NULL};

int
name_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i] != NULL; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return -1;
}

Oid
part_read(Oid owner, const char *role)
{
	List *rows = catalog_read("SELECT part FROM dv.catalog_part WHERE owner = $1 AND role = $2",
							  arg_relation(owner), arg_text(role));

	return rows == NIL ? InvalidOid : row_oid((QueryRow *) linitial(rows), 0);
}

int
target_count_parts(const Target *target)
{
	int nparts = list_length(target->keys);
	ListCell *cell;

	foreach(cell, target->hubs)
		nparts += ((Target *) lfirst(cell))->nparts;
	return nparts;
}

void
target_complete(Target *target)
{
	target->nparts = target_count_parts(target);
	target->layout = target_layout(target);
	target->desc = fields_tupdesc(target->layout->fields, target->layout->nfields);
}

Target *
target_read(Oid relation)
{
	List *rows =
		catalog_read("SELECT hash_column, keys, case_sensitive, hubs, roles, is_derived IS TRUE"
					 "  FROM dv.catalog_target WHERE target = $1",
					 arg_relation(relation));
	Target *target;
	QueryRow *row;
	ListCell *cell;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	target = palloc0(sizeof(Target));
	target->relation = relation;
	target->hash_column = row_text(row, 0);
	target->keys = row_list(row, 1);
	target->case_sensitive = row_bool(row, 2);
	foreach(cell, row_list(row, 3))
		target->hubs = lappend(target->hubs, target_read(lfirst_oid(cell)));
	target->roles = row_list(row, 4);
	target->is_derived = row_bool(row, 5);
	target_complete(target);
	return target;
}

static Oid
stored_type(const Source *source, const char *column)
{
	Oid type = get_atttype(source->relation, get_attnum(source->relation, column));

	if (!OidIsValid(type))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("table \"%s\" was altered outside datavault", get_rel_name(source->relation)),
			 errdetail("It needs a column \"%s\".", column), errhint("Reverse that change.")));
	return type;
}

static void
read_columns(Source *source)
{
	List *rows = catalog_read("SELECT ordinal, name, label, retired, successor, rule_type, format,"
							  "       decimal_mark, thousands_mark, time_zone, null_values,"
							  "       coalesce(rule_type, control_type)"
							  "  FROM dv.catalog_column WHERE source = $1 ORDER BY ordinal",
							  arg_relation(source->relation));
	ListCell *cell;

	source->ncolumns = row_ordinal((QueryRow *) llast(rows), 0) + 1;
	source->columns = palloc0((source->ncolumns + NUM_CONTROLS) * sizeof(SourceColumn));
	foreach(cell, rows)
	{
		QueryRow *row = lfirst(cell);
		int ordinal = row_ordinal(row, 0);
		SourceColumn *column =
			ordinal >= 0 ? &source->columns[ordinal] : source_control(source, -ordinal - 1);
		TypeForm form = {row_oid(row, 5),  row_text(row, 6), row_text(row, 7),
						 row_text(row, 8), row_text(row, 9), row_list(row, 10)};

		column->name = row_text(row, 1);
		column->label = row_text(row, 2);
		column->retired = row_bool(row, 3);
		column->successor = row_ordinal(row, 4);
		column->type = ordinal >= 0 ? stored_type(source, column->name) : row_oid(row, 11);

		/* The column may have been widened since its rule was declared. */
		if (OidIsValid(form.type))
		{
			form.type = column->type;
			column->rule = type_rule_create(&form);
		}
	}
}

static RowHasher *
columns_hasher(const Source *source, const List *ordinals)
{
	HashedColumn *hashed = palloc(list_length(ordinals) * sizeof(HashedColumn));
	const ListCell *cell;

	foreach(cell, ordinals)
	{
		const SourceColumn *column = &source->columns[lfirst_int(cell)];

		hashed[foreach_current_index(cell)] =
			(HashedColumn){column->label, column->type, lfirst_int(cell)};
	}
	return row_hasher_create(hashed, list_length(ordinals));
}

void
source_complete(Source *source)
{
	ListCell *cell;

	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
	{
		source->columns[i].predecessor = NO_COLUMN;
		source->column_names =
			lappend(source->column_names, unconstify(char *, source->columns[i].name));
	}
	for (int i = 0; i < source->ncolumns; i++)
	{
		SourceColumn *column = &source->columns[i];

		column->codec = key_codec_create(column->type);
		if (column->successor != NO_COLUMN)
			source->columns[column->successor].predecessor = i;
		source->data_columns = lappend_int(source->data_columns, i);
	}
	foreach(cell, source->key)
		for (int i = lfirst_int(cell); i != NO_COLUMN; i = source->columns[i].successor)
			source->columns[i].is_key = true;

	source->has_sequence = source_control(source, CONTROL_SEQUENCE)->name != NULL;
	source->hasher = columns_hasher(source, source->data_columns);
	source->layout = psa_layout(source);
	source->notes_layout = notes_layout(source);
	source->row_desc = payload_tupdesc(source->layout, BYTEAOID);
}

void
satellite_complete(Satellite *satellite, const Source *source)
{
	satellite->hasher = columns_hasher(source, satellite->payload);
	satellite->layout = satellite_layout(satellite, source);
	satellite->members_layout = members_layout();
	satellite->event_desc = payload_tupdesc(satellite->layout, TEXTOID);
}

/* Reads each hub or link once, however often the source feeds it. */
static Target *
mapped_target(const Source *source, Oid relation)
{
	ListCell *cell;

	foreach(cell, source->mappings)
		if (((Mapping *) lfirst(cell))->target->relation == relation)
			return ((Mapping *) lfirst(cell))->target;
	return OidIsValid(relation) ? target_read(relation) : NULL;
}

static void
read_mappings(Source *source)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT target, m.columns"
							   "  FROM dv.catalog_mapping m JOIN dv.catalog_target t USING (target)"
							   " WHERE m.source = $1"
							   " ORDER BY cardinality(t.hubs) > 0, target::oid, m.columns",
							   arg_relation(source->relation)))
	{
		QueryRow *row = lfirst(cell);
		Mapping *mapping = palloc(sizeof(Mapping));

		mapping->target = mapped_target(source, row_oid(row, 0));
		mapping->columns = row_list(row, 1);
		source->mappings = lappend(source->mappings, mapping);
	}
}

static void
read_satellites(Source *source)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT satellite, kind, parent, columns, payload, follows_source,"
							   "       driving_roles, immutable, mapped"
							   "  FROM dv.catalog_satellite WHERE source = $1"
							   " ORDER BY satellite::oid",
							   arg_relation(source->relation)))
	{
		QueryRow *row = lfirst(cell);
		Satellite *satellite = palloc0(sizeof(Satellite));

		satellite->relation = row_oid(row, 0);
		satellite->kind = name_index(satellite_kind_names, row_text(row, 1));
		satellite->parent.target = mapped_target(source, row_oid(row, 2));
		satellite->parent.columns = row_list(row, 3);
		satellite->payload = row_list(row, 4);
		satellite->follows_source = row_bool(row, 5);
		satellite->driving_roles = row_list(row, 6);
		satellite->immutable = row_bool(row, 7);
		satellite->mapped = row_bool(row, 8);
		satellite->members = part_read(satellite->relation, "members");
		if (satellite->immutable)
			satellite->changes = part_read(satellite->relation, "unapplied");
		satellite_complete(satellite, source);
		source->satellites = lappend(source->satellites, satellite);
	}
}

Source *
source_read_alone(Oid relation)
{
	List *rows = catalog_read("SELECT staging_schema, staging_name, delivery, on_error,"
							  "       record_source, key, scope, record_source_column,"
							  "       unchanged_marker, exclude, exclude_retired, is_rule"
							  "  FROM dv.catalog_source WHERE source = $1",
							  arg_relation(relation));
	Source *source;
	QueryRow *row;

	if (rows == NIL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a source", qualified_name(relation)),
						errhint("Name the table that dv.create_source() made.")));
	row = linitial(rows);
	source = palloc0(sizeof(Source));
	source->relation = relation;
	source->staging_schema = row_text(row, 0);
	source->staging_name = row_text(row, 1);
	source->delivery = name_index(delivery_names, row_text(row, 2));
	source->quarantines = strcmp(row_text(row, 3), "quarantine") == 0;
	source->record_source = cstring_to_text(row_text(row, 4));
	source->key = row_list(row, 5);
	source->scope = row_list(row, 6);
	source->record_source_column = row_ordinal(row, 7);
	source->unchanged_marker = row->nulls[8] ? NULL : cstring_to_text(row_text(row, 8));
	source->exclude = row_list(row, 9);
	source->exclude_retired = row_list(row, 10);
	source->is_rule = row_bool(row, 11);
	read_columns(source);
	source_complete(source);
	return source;
}

Source *
source_read(Oid relation)
{
	Source *source = source_read_alone(relation);

	source->notes = part_read(relation, "notes");
	source->snapshots = part_read(relation, "snapshots");
	source->journal = part_read(relation, "journal");
	source->trace = part_read(relation, "trace");
	read_mappings(source);
	read_satellites(source);
	return source;
}

Satellite *
source_satellite(const Source *source, Oid relation)
{
	ListCell *cell;

	foreach(cell, source->satellites)
		if (((Satellite *) lfirst(cell))->relation == relation)
			return lfirst(cell);
	return NULL;
}
