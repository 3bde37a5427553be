/*
 * layouts.c
 *		The columns and keys of each kind of generated table.
 *
 * Users have these on disk, so a change here needs a migration.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/layouts.h"
#include "store/timeline.h"

static const Field key_field = {"dv_key", UUIDOID, true};
static const Field scope_field = {"dv_scope", UUIDOID, true};
static const Field load_ts_field = {"dv_load_ts", TIMESTAMPTZOID, true};
static const Field load_seq_field = {"dv_load_seq", INT8OID, true};
static const Field record_source_field = {"dv_record_source", TEXTOID, true};
static const Field load_id_field = {"dv_load_id", INT8OID, true};
static const Field unchanged_field = {"dv_unchanged", BYTEAOID, false};

bool
is_generated_column(const char *name)
{
	static const char *const names[] = {"dv_key",
										"dv_scope",
										"dv_load_ts",
										"dv_load_seq",
										"dv_record_source",
										"dv_load_id",
										"dv_unchanged",
										"dv_deleted",
										"dv_hashdiff",
										"dv_driving_key",
										"dv_operation",
										"dv_valid_from",
										"dv_valid_to",
										"dv_is_current",
										"dv_is_original",
										"dv_snapshot_ts",
										NULL};

	return name_index(names, name) >= 0;
}

static void
set_role_fields(Field *fields, const Target *link, bool not_null)
{
	ListCell *cell;

	foreach(cell, link->roles)
		fields[foreach_current_index(cell)] =
			(Field){psprintf("%s_hk", (char *) lfirst(cell)), UUIDOID, not_null};
}

Layout *
target_layout(const Target *target)
{
	int first_text = TARGET_KEYS + list_length(target->roles);
	Layout *layout = layout_create(first_text + list_length(target->keys));
	ListCell *cell;

	layout->fields[TARGET_HASH] = (Field){target->hash_column, UUIDOID, true};
	layout->fields[TARGET_LOAD_TS] = load_ts_field;
	layout->fields[TARGET_RECORD_SOURCE] = record_source_field;
	layout->fields[TARGET_LOAD_ID] = load_id_field;
	set_role_fields(layout->fields + TARGET_KEYS, target, true);
	foreach(cell, target->keys)
		layout->fields[first_text + foreach_current_index(cell)] =
			(Field){lfirst(cell), TEXTOID, false};
	layout_set_key(layout, list_make1_int(TARGET_HASH));
	layout->has_ghost = true;
	return layout;
}

static Layout *
timeline_layout(const Source *source, int npayload)
{
	Layout *layout = layout_create(TL_PAYLOAD + npayload);

	layout->fields[TL_KEY] = key_field;
	layout->fields[TL_LOAD_TS] = load_ts_field;
	if (source->has_sequence)
		layout->fields[TL_LOAD_SEQ] = load_seq_field;
	layout->fields[TL_RECORD_SOURCE] = record_source_field;
	layout->fields[TL_LOAD_ID] = load_id_field;
	layout->fields[TL_DELETED] = (Field){"dv_deleted", BOOLOID, true};
	layout->fields[TL_HASHDIFF] = (Field){"dv_hashdiff", UUIDOID, true};
	layout_set_key(layout, list_make3_int(TL_KEY, TL_LOAD_TS, TL_LOAD_SEQ));
	return layout;
}

static Field
data_field(const Source *source, int ordinal)
{
	return (Field){source->columns[ordinal].name, source->columns[ordinal].type, false};
}

Layout *
psa_layout(const Source *source)
{
	Layout *layout = timeline_layout(source, source->ncolumns);

	if (source->scope != NIL)
		layout->fields[TL_GROUP] = scope_field;
	if (source->unchanged_marker != NULL)
		layout->fields[TL_TAG] = unchanged_field;
	for (int i = 0; i < source->ncolumns; i++)
		layout->fields[TL_PAYLOAD + i] = data_field(source, i);
	return layout;
}

Layout *
satellite_layout(const Satellite *satellite, const Source *source)
{
	const Target *parent = satellite->parent.target;
	bool shows_roles = satellite->kind == SATELLITE_EFFECTIVITY;
	Layout *layout =
		timeline_layout(source, list_length(shows_roles ? parent->roles : satellite->payload));
	ListCell *cell;

	if (parent != NULL)
	{
		layout->fields[TL_KEY].name = parent->hash_column;
		layout->has_ghost = true;
		if (shows_roles)
			set_role_fields(layout->fields + TL_PAYLOAD, parent, false);
	}
	foreach(cell, satellite->payload)
		layout->fields[TL_PAYLOAD + foreach_current_index(cell)] =
			data_field(source, lfirst_int(cell));

	if (satellite->kind == SATELLITE_STATUS)
		layout->fields[TL_TAG] = (Field){"dv_operation", TEXTOID, false};
	if (satellite->kind == SATELLITE_MULTI_ACTIVE)
		layout_set_key(layout, list_make4_int(TL_KEY, TL_LOAD_TS, TL_LOAD_SEQ, TL_HASHDIFF));

	/* Readers go by relationship, but the timeline is the driving key's. */
	if (satellite->driving_roles != NIL)
	{
		layout->fields[TL_GROUP] = (Field){"dv_driving_key", UUIDOID, true};
		layout->lookup = lappend_int(list_copy(layout->primary_key), TL_HASHDIFF);
		linitial_int(layout->lookup) = TL_GROUP;
	}
	return layout;
}

Layout *
notes_layout(const Source *source)
{
	Layout *layout = layout_create(NOTE_FIELDS);

	layout->fields[NOTE_KEY] = key_field;
	layout->fields[NOTE_LOAD_TS] = load_ts_field;
	if (source->has_sequence)
		layout->fields[NOTE_LOAD_SEQ] = load_seq_field;
	layout->fields[NOTE_LOAD_ID] = load_id_field;
	layout->fields[NOTE_IS_HOLD] = (Field){"dv_is_hold", BOOLOID, true};
	if (source->unchanged_marker != NULL)
		layout->fields[NOTE_UNCHANGED] = unchanged_field;
	layout_set_key(layout, list_make3_int(NOTE_KEY, NOTE_LOAD_TS, NOTE_LOAD_SEQ));
	return layout;
}

Layout *
snapshots_layout(void)
{
	Layout *layout = layout_create(SNAPSHOT_FIELDS);

	layout->fields[SNAPSHOT_SCOPE] = scope_field;
	layout->fields[SNAPSHOT_LOAD_TS] = load_ts_field;
	layout->fields[SNAPSHOT_LOAD_ID] = load_id_field;
	layout->fields[SNAPSHOT_HOLDS] = (Field){"dv_holds", INT8OID, true};
	layout->fields[SNAPSHOT_KEYS_KNOWN] = (Field){"dv_keys_known", INT8OID, true};
	layout_set_key(layout, list_make2_int(SNAPSHOT_SCOPE, SNAPSHOT_LOAD_TS));
	return layout;
}

Layout *
journal_layout(void)
{
	Layout *layout = layout_create(JOURNAL_FIELDS);

	layout->fields[JOURNAL_LOAD_ID] = load_id_field;
	layout->fields[JOURNAL_ENTRY] = (Field){"dv_entry", INT8OID, true};
	layout->fields[JOURNAL_MESSAGE] = (Field){"dv_message", TEXTOID, true};
	layout->fields[JOURNAL_ROW_DATA] = (Field){"dv_row_data", JSONBOID, false};
	layout_set_key(layout, list_make2_int(JOURNAL_LOAD_ID, JOURNAL_ENTRY));
	return layout;
}

Layout *
trace_layout(void)
{
	Layout *layout = layout_create(TRACE_FIELDS);

	layout->fields[TRACE_CHANGE_ID] = (Field){"dv_change_id", INT8OID, true};
	layout->fields[TRACE_ENTRY] = (Field){"dv_entry", INT8OID, true};
	layout->fields[TRACE_MARK_TS] = (Field){"dv_mark_ts", TIMESTAMPTZOID, true};
	layout->fields[TRACE_MARK_SEQ] = (Field){"dv_mark_seq", INT8OID, true};
	layout->fields[TRACE_TABLES] = (Field){"dv_tables", REGCLASSARRAYOID, true};
	layout->fields[TRACE_COUNTS] = (Field){"dv_counts", INT4ARRAYOID, true};
	layout->fields[TRACE_KEYS] = (Field){"dv_keys", UUIDARRAYOID, true};
	layout->fields[TRACE_TIMES] = (Field){"dv_times", TIMESTAMPTZARRAYOID, true};
	layout_set_key(layout, list_make2_int(TRACE_CHANGE_ID, TRACE_ENTRY));
	return layout;
}

Layout *
members_layout(void)
{
	Layout *layout = layout_create(MEMBER_FIELDS);

	layout->fields[MEMBER_PARENT] = (Field){"dv_parent", UUIDOID, true};
	layout->fields[MEMBER_KEY] = key_field;
	layout_set_key(layout, list_make2_int(MEMBER_PARENT, MEMBER_KEY));
	return layout;
}

TupleDesc
payload_tupdesc(const Layout *layout, Oid last_type)
{
	int npayload = layout->nfields - TL_PAYLOAD;
	Field *fields = palloc((npayload + 1) * sizeof(Field));

	memcpy(fields, layout->fields + TL_PAYLOAD, npayload * sizeof(Field));
	fields[npayload] = (Field){"", last_type, false};
	return fields_tupdesc(fields, npayload + 1);
}
