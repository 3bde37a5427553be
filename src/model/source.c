/*
 * source.c
 *		dv.create_source() and dv.alter_source().
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "flow/trace.h"
#include "model/columns.h"
#include "model/source.h"
#include "model/tables.h"
#include "stage/stage.h"

PG_FUNCTION_INFO_V1(dv_create_source);
PG_FUNCTION_INFO_V1(dv_alter_source);

enum
{
	ARG_NAME,
	ARG_STAGING,
	ARG_KEY,
	ARG_DELIVERY,
	ARG_CONTROLS, /* one for each Control */
	ARG_ON_ERROR = ARG_CONTROLS + NUM_CONTROLS,
	ARG_RECORD_SOURCE,
	ARG_EXCLUDE,
	ARG_SCOPE,
	ARG_RECORD_SOURCE_COLUMN,
	ARG_UNCHANGED_MARKER
};

/* A staging relation's columns while they are given their parts. */
typedef struct Draft
{
	NewName staging;
	List *columns;
	List *names;
	Bitmapset *not_data;
	Source source;
} Draft;

static void
pg_attribute_noreturn() refuse_options(const char *message, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg_internal("%s", message),
					errhint("%s", hint)));
}

static const char *
checked_on_error(const char *on_error)
{
	if (on_error != NULL && strcmp(on_error, "fail") != 0 && strcmp(on_error, "quarantine") != 0)
		refuse_options(psprintf("unknown on_error \"%s\"", on_error),
					   "Use 'fail' or 'quarantine'.");
	return on_error;
}

static DeliveryKind
choose_delivery(FunctionCallInfo fcinfo)
{
	const char *given = text_arg(fcinfo, ARG_DELIVERY);
	bool has_operation = !PG_ARGISNULL(ARG_CONTROLS + CONTROL_OPERATION);
	int delivery = given != NULL   ? name_index(delivery_names, given)
				   : has_operation ? DELIVERY_CDC
								   : DELIVERY_SNAPSHOT;

	if (delivery < 0)
		refuse_options(psprintf("unknown delivery \"%s\"", given),
					   "Use 'snapshot', 'incremental' or 'cdc'.");
	if (given == NULL && !has_operation && !PG_ARGISNULL(ARG_CONTROLS + CONTROL_LOAD_TS))
		refuse_options(
			"delivery must be given with a load_ts_column",
			"Use 'incremental' if it says when each row changed, or 'snapshot' if each of its values is a whole extract.");
	if (has_operation != (delivery == DELIVERY_CDC))
		refuse_options("delivery 'cdc' and an operation_column go together",
					   "Give both, or neither.");

	if (delivery == DELIVERY_SNAPSHOT && !PG_ARGISNULL(ARG_CONTROLS + CONTROL_SEQUENCE))
		refuse_options("a snapshot source cannot have a sequence_column",
					   "Use delivery => 'incremental' or 'cdc'.");
	if (delivery == DELIVERY_SNAPSHOT && !PG_ARGISNULL(ARG_UNCHANGED_MARKER))
		refuse_options("a snapshot source cannot have an unchanged_marker",
					   "Use delivery => 'incremental' or 'cdc'.");
	if (delivery != DELIVERY_SNAPSHOT && list_arg(fcinfo, ARG_SCOPE) != NIL)
		refuse_options("only a snapshot source can have a scope",
					   "Leave it out: in other deliveries, a missing key means nothing.");
	return delivery;
}

/* The place of a column in the staging relation, which must have no other part yet. */
static int
find_unused(const Draft *draft, const char *name)
{
	int place = names_search(draft->names, name);

	if (place < 0)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("%s %s has no column \"%s\"",
							   draft->source.is_rule ? "function" : "staging relation",
							   name_sql(draft->staging, ""), name),
						errhint("Give its exact name, without quotes.")));
	if (bms_is_member(place, draft->not_data))
		refuse_options(
			psprintf("column \"%s\" is given two parts", name),
			"A load time, sequence, operation or excluded column is not data. Repeat it under another name in a staging view.");
	return place;
}

static StageColumn *
set_aside(Draft *draft, const char *name)
{
	int place = find_unused(draft, name);

	draft->not_data = bms_add_member(draft->not_data, place);
	return list_nth(draft->columns, place);
}

static List *
data_columns(const Draft *draft, const List *names)
{
	List *ordinals = NIL;
	const ListCell *cell;

	foreach(cell, names)
	{
		int place = find_unused(draft, lfirst(cell));
		int ordinal = 0;

		for (int i = 0; i < place; i++)
			ordinal += !bms_is_member(i, draft->not_data);
		ordinals = list_append_unique_int(ordinals, ordinal);
	}
	return ordinals;
}

static SourceColumn
control_column(Control control, const StageColumn *found)
{
	SourceColumn column = {found->name, found->name, found->type};

	if (control == CONTROL_OPERATION)
		column.type = TEXTOID;
	else if (!control_takes_type(control, found->type) && !is_string_type(found->type))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("column \"%s\" cannot be of type %s", found->name,
							   format_type_be(found->type)),
						control == CONTROL_LOAD_TS
							? errhint("A load time is a timestamptz, timestamp or date.")
							: errhint("A sequence is an integer or pg_lsn.")));
	return column;
}

static void
draft_columns(Draft *draft, char *const *control_names, List *exclude, const List *key)
{
	Source *source = &draft->source;
	SourceColumn controls[NUM_CONTROLS] = {{NULL}};
	ListCell *cell;

	foreach(cell, draft->columns)
		draft->names =
			lappend(draft->names, unconstify(char *, ((StageColumn *) lfirst(cell))->name));

	for (int i = 0; i < NUM_CONTROLS; i++)
		if (control_names[i] != NULL)
			controls[i] = control_column(i, set_aside(draft, control_names[i]));
	foreach(cell, exclude)
		source->exclude =
			lappend(source->exclude, unconstify(char *, set_aside(draft, lfirst(cell))->name));

	source->columns = palloc0((list_length(draft->columns) + NUM_CONTROLS) * sizeof(SourceColumn));
	foreach(cell, draft->columns)
	{
		const StageColumn *found = lfirst(cell);

		if (bms_is_member(foreach_current_index(cell), draft->not_data))
			continue;
		check_data_column_name(found->name);
		source->columns[source->ncolumns++] = (SourceColumn){found->name, found->name, found->type};
	}
	memcpy(source_control(source, 0), controls, sizeof(controls));
	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
		source->columns[i].successor = NO_COLUMN;

	source->key = data_columns(draft, key);
	check_key_length(list_length(source->key));
}

static void
draft_source(Draft *draft, FunctionCallInfo fcinfo)
{
	Source *source = &draft->source;
	char *record_source_column = text_arg(fcinfo, ARG_RECORD_SOURCE_COLUMN);
	char *controls[NUM_CONTROLS];

	source->delivery = choose_delivery(fcinfo);
	for (int i = 0; i < NUM_CONTROLS; i++)
		controls[i] = text_arg(fcinfo, ARG_CONTROLS + i);
	draft_columns(draft, controls, list_arg(fcinfo, ARG_EXCLUDE), list_arg(fcinfo, ARG_KEY));

	source->scope = data_columns(draft, list_arg(fcinfo, ARG_SCOPE));
	if (list_difference_int(source->scope, source->key) != NIL)
		refuse_options("scope must consist of key columns", "Add its columns to the key.");

	source->record_source_column =
		record_source_column != NULL
			? linitial_int(data_columns(draft, list_make1(record_source_column)))
			: NO_COLUMN;
	source->unchanged_marker =
		PG_ARGISNULL(ARG_UNCHANGED_MARKER) ? NULL : PG_GETARG_TEXT_PP(ARG_UNCHANGED_MARKER);
	source_complete(source);
	check_column_count(source, source->ncolumns);
}

static void
record_columns(const Source *source)
{
	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
	{
		const SourceColumn *column = &source->columns[i];
		Control control = i - source->ncolumns;

		if (column->name == NULL)
			continue;
		column_record(source->relation, catalog_ordinal(source, i), column->name, column->label,
					  i >= source->ncolumns ? column->type : InvalidOid);

		/* Until dv.type_column() says otherwise, text is ISO 8601 or plain digits. */
		if (i >= source->ncolumns && !control_takes_type(control, column->type))
			column_record_rule(source, i,
							   control == CONTROL_LOAD_TS
								   ? &(TypeForm){TIMESTAMPTZOID, .time_zone = "UTC"}
								   : &(TypeForm){INT8OID});
	}
}

static Oid
create_source(NewName name, Source *source, NewName staging, const char *on_error,
			  const char *record_source)
{
	source->relation = table_create(name, "", source->layout);
	catalog_write(
		"INSERT INTO dv.catalog_source VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11,"
		"                                       DEFAULT, DEFAULT, $12)",
		arg_relation(source->relation), arg_text(staging.schema), arg_text(staging.name),
		arg_text(delivery_names[source->delivery]), arg_text(on_error), arg_text(record_source),
		arg_ints(source->key), arg_ints(source->scope), arg_ordinal(source->record_source_column),
		(QueryArg){TEXTOID, PointerGetDatum(source->unchanged_marker),
				   source->unchanged_marker == NULL},
		arg_texts(source->exclude), arg_bool(source->is_rule));
	record_columns(source);

	part_create(source->relation, "notes", "_dv_seen", source->notes_layout);
	part_create(source->relation, "journal", "_dv_log", journal_layout());
	part_create(source->relation, "trace", "_dv_news", trace_layout());
	trace_enlist(source->relation, source->relation);
	if (source->delivery == DELIVERY_SNAPSHOT)
		part_create(source->relation, "snapshots", "_dv_snap", snapshots_layout());
	readers_define(&(HistoryTable){source->relation, source->layout});
	return source->relation;
}

Datum
dv_create_source(PG_FUNCTION_ARGS)
{
	NewName name = new_name(required_text_arg(fcinfo, ARG_NAME, "name"), LONGEST_SUFFIX);
	Oid staging = DatumGetObjectId(required_arg(fcinfo, ARG_STAGING, "staging"));
	const char *on_error = checked_on_error(required_text_arg(fcinfo, ARG_ON_ERROR, "on_error"));
	const char *record_source = text_arg(fcinfo, ARG_RECORD_SOURCE);
	Draft draft = {.columns = stage_columns(staging)};

	require_writable_transaction();
	draft.staging = name_of(staging);
	draft_source(&draft, fcinfo);
	PG_RETURN_OID(create_source(name, &draft.source, draft.staging, on_error,
								record_source != NULL ? record_source : name_sql(name, "")));
}

Oid
source_create_for_rule(NewName name, NewName function, List *columns, const List *key)
{
	Draft draft = {function, columns,
				   .source = {.is_rule = true,
							  .delivery = DELIVERY_SNAPSHOT,
							  .record_source_column = NO_COLUMN}};
	char *no_controls[NUM_CONTROLS] = {NULL};

	draft_columns(&draft, no_controls, NIL, key);
	source_complete(&draft.source);
	return create_source(name, &draft.source, function, "fail", name_sql(function, ""));
}

Datum
dv_alter_source(PG_FUNCTION_ARGS)
{
	const Source *source = source_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "source")));
	NewName staging = {source->staging_schema, source->staging_name};

	refuse_rule(source);
	if (!PG_ARGISNULL(2))
	{
		(void) stage_columns(PG_GETARG_OID(2));
		staging = name_of(PG_GETARG_OID(2));
	}
	catalog_write("UPDATE dv.catalog_source"
				  "   SET on_error = coalesce($2, on_error), staging_schema = $3, staging_name = $4"
				  " WHERE source = $1",
				  arg_relation(source->relation), arg_text(checked_on_error(text_arg(fcinfo, 1))),
				  arg_text(staging.schema), arg_text(staging.name));
	source_changed(source->relation);
	PG_RETURN_VOID();
}
