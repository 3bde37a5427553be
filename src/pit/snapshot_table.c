/*
 * snapshot_table.c
 *		The definition of a PIT table or bridge: making it, reading it, and dv.thin_snapshots().
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/array.h"

#include "catalog/layouts.h"
#include "catalog/rights.h"
#include "flow/derived.h"
#include "model/tables.h"
#include "pit/snapshot_table.h"
#include "store/timeline.h"

PG_FUNCTION_INFO_V1(dv_thin_snapshots);

static const Field snapshot_field = {"dv_snapshot_ts", TIMESTAMPTZOID, true};

Target *
lock_target(Oid relation)
{
	LockRelationOid(relation, AccessShareLock);
	require_select(relation);
	return target_read(relation);
}

Input *
target_input(const Target *target)
{
	Input *input = palloc0(sizeof(Input));

	input->relation = target->relation;
	input->layout = layout_create(TL_PAYLOAD);
	input->layout->fields[TL_KEY] = target->layout->fields[TARGET_HASH];
	input->layout->fields[TL_LOAD_TS] = target->layout->fields[TARGET_LOAD_TS];
	layout_set_key(input->layout, list_make1_int(TL_KEY));
	return input;
}

Input *
satellite_input(Oid relation, Target **parent, SatelliteKind *kind)
{
	List *rows = catalog_read("SELECT parent, kind, EXISTS (SELECT FROM pg_attribute"
							  "        WHERE attrelid = satellite AND attname = 'dv_load_seq')"
							  "  FROM dv.catalog_satellite"
							  " WHERE satellite = $1 AND kind NOT IN ('record', 'reference')",
							  arg_relation(relation));
	Satellite satellite = {0};
	Source source = {0};
	Input *input;

	if (rows == NIL)
		return NULL;
	*parent = target_read(row_oid((QueryRow *) linitial(rows), 0));
	*kind = name_index(satellite_kind_names, row_text(linitial(rows), 1));

	/* Its source may be gone.  With no driving roles, the lookup is by primary key. */
	satellite.kind = *kind;
	satellite.parent.target = *parent;
	source.has_sequence = row_bool((QueryRow *) linitial(rows), 2);
	input = palloc0(sizeof(Input));
	input->relation = relation;
	input->layout = satellite_layout(&satellite, &source);
	return input;
}

Layout *
snapshot_list_layout(void)
{
	Layout *layout = layout_create(1);

	layout->fields[0] = snapshot_field;
	layout_set_key(layout, list_make1_int(0));
	return layout;
}

static Field
stem_field(const SnapshotTable *table, int stem, const char *suffix, Oid type)
{
	check_name_length(list_nth(table->stems, stem), suffix);
	return (Field){psprintf("%s%s", (char *) list_nth(table->stems, stem), suffix), type, true};
}

/*
 * The snapshot leads the primary key.  So a new snapshot only extends the
 * index, where it would otherwise rewrite a page for every key.
 */
static Layout *
table_layout(const SnapshotTable *table)
{
	Layout *layout = layout_create(pointer_field_of(table, table->npointers));
	List *key = list_make2_int(ROW_SNAPSHOT, ROW_FIRST_KEY);
	ListCell *cell;

	layout->fields[ROW_SNAPSHOT] = snapshot_field;
	for (int i = 0; i < table->nkeys; i++)
		layout->fields[key_field_of(i)] = stem_field(table, i, "_hk", UUIDOID);
	for (int i = 0; i < table->npointers; i++)
	{
		const Input *satellite = list_nth(table->satellites, i);
		Field *fields = layout->fields + pointer_field_of(table, i);

		fields[POINTER_KEY] = stem_field(table, table->nkeys + i, "_hk", UUIDOID);
		fields[POINTER_LOAD_TS] = stem_field(table, table->nkeys + i, "_load_ts", TIMESTAMPTZOID);
		if (satellite->layout->fields[TL_LOAD_SEQ].name != NULL)
			fields[POINTER_LOAD_SEQ] = stem_field(table, table->nkeys + i, "_load_seq", INT8OID);
	}

	/* A link's key determines those of its roles. */
	foreach(cell, table->steps)
		key = lappend_int(key, key_field_of(((Step *) lfirst(cell))->key));
	layout_set_key(layout, key);
	return layout;
}

static List *
interval_list(NullableDatum array)
{
	List *intervals = NIL;
	Datum *elements;
	bool *nulls;
	int count = 0;

	if (!array.isnull)
		deconstruct_array(DatumGetArrayTypeP(array.value), INTERVALOID, sizeof(Interval), false,
						  TYPALIGN_DOUBLE, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
		intervals = lappend(intervals, nulls[i] ? NULL : DatumGetIntervalP(elements[i]));
	return intervals;
}

static void
set_tiers(SnapshotTable *table, NullableDatum every_array, NullableDatum keep_array)
{
	List *every = interval_list(every_array);
	List *keep = interval_list(keep_array);

	table->ntiers = list_length(every);
	if (list_length(keep) > table->ntiers || list_length(keep) < table->ntiers - 1 ||
		list_member_ptr(every, NULL))
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("arguments \"every\" and \"keep\" do not pair up"),
			 errhint(
				 "Say how long to keep each interval; without that, the last is kept for ever.")));

	table->tiers = palloc(table->ntiers * sizeof(ThinningTier));
	for (int i = 0; i < table->ntiers; i++)
	{
		ThinningTier *tier = &table->tiers[i];

		*tier =
			(ThinningTier){list_nth(every, i), i < list_length(keep) ? list_nth(keep, i) : NULL};
		check_positive_interval(tier->every, "every");
		if (tier->keep != NULL)
			check_positive_interval(tier->keep, "keep");
	}
}

SnapshotTable *
snapshot_table_read(Oid relation)
{
	List *rows = catalog_read("SELECT parent, members, from_roles, to_roles, stems, every, start,"
							  "       time_zone, thin_every, thin_keep, earliest, latest"
							  "  FROM dv.catalog_snapshot WHERE object = $1",
							  arg_relation(relation));
	SnapshotTable *table = palloc0(sizeof(SnapshotTable));
	QueryRow *row;

	if (rows == NIL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("%s is not a PIT table or bridge", qualified_name(relation)),
						errhint("Name a table that dv.create_pit() or dv.create_bridge() made.")));
	row = linitial(rows);
	table->relation = relation;
	table->parent = target_read(row_oid(row, 0));
	table->over = row_list(row, 1);
	if (row_list(row, 2) == NIL)
		pit_describe(table);
	else
		bridge_describe(table, row_list(row, 2), row_list(row, 3));

	/* The columns keep their names when an input is renamed. */
	table->stems = row_list(row, 4);
	table->layout = table_layout(table);
	table->schedule = schedule_make(DatumGetIntervalP(row->values[5]),
									(NullableDatum){row->values[6]}, row_text(row, 7));
	set_tiers(table, (NullableDatum){row->values[8]}, (NullableDatum){row->values[9]});
	table->earliest = DatumGetTimestampTz(row->values[10]);
	table->latest = DatumGetTimestampTz(row->values[11]);
	return table;
}

static void
record_table(const SnapshotTable *table)
{
	List *from_roles = NIL;
	List *to_roles = NIL;
	ListCell *cell;

	foreach(cell, table->steps)
	{
		const Step *step = lfirst(cell);

		from_roles = lappend(from_roles, list_nth(step->link->roles, step->from_role));
		if (step->to_role >= 0)
			to_roles = lappend(to_roles, list_nth(step->link->roles, step->to_role));
	}
	derived_register(table->relation, table->steps != NIL ? "bridge" : "pit", table->inputs);
	catalog_write(
		"INSERT INTO dv.catalog_snapshot VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		arg_relation(table->relation), arg_relation(table->parent->relation),
		arg_relations(table->over), arg_texts(from_roles), arg_texts(to_roles),
		arg_texts(table->stems), (QueryArg){INTERVALOID, PointerGetDatum(&table->schedule.every)},
		arg_time(table->schedule.start), arg_text(pg_get_timezone_name(table->schedule.zone)));
}

Oid
snapshot_table_create(SnapshotTable *table, FunctionCallInfo fcinfo)
{
	NewName name = new_name(required_text_arg(fcinfo, 0, "name"), SNAPSHOT_LIST_SUFFIX);

	require_writable_transaction();
	table->schedule = schedule_make(DatumGetIntervalP(required_arg(fcinfo, 3, "every")),
									fcinfo->args[4], required_text_arg(fcinfo, 5, "time_zone"));
	table->relation = table_create(name, "", table_layout(table));
	part_record(table->relation, SNAPSHOT_LIST_ROLE,
				table_create(name, SNAPSHOT_LIST_SUFFIX, snapshot_list_layout()));
	record_table(table);
	snapshot_table_refresh(table->relation, (NullableDatum){.isnull = true});
	return table->relation;
}

Datum
dv_thin_snapshots(PG_FUNCTION_ARGS)
{
	Oid relation = DatumGetObjectId(required_arg(fcinfo, 0, "target"));

	derived_acquire(relation);
	set_tiers(snapshot_table_read(relation), fcinfo->args[1], fcinfo->args[2]);
	catalog_write(
		"UPDATE dv.catalog_snapshot"
		"   SET thin_every = ARRAY(SELECT unnest($2)), thin_keep = ARRAY(SELECT unnest($3))"
		" WHERE object = $1",
		arg_relation(relation), (QueryArg){INTERVALARRAYOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)},
		(QueryArg){INTERVALARRAYOID, PG_GETARG_DATUM(2), PG_ARGISNULL(2)});
	PG_RETURN_VOID();
}
