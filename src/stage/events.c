/*
 * events.c
 *		Reading the JSON events of dv.ingest().
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "catalog/attempt.h"
#include "catalog/keys.h"
#include "catalog/query.h"
#include "model/names.h"
#include "stage/event_form.h"
#include "stage/stage.h"

/* A field whose value an input function has yet to read. */
typedef struct Pending
{
	int column;
	Oid type;
	JsonbValue value;
	Datum result;
	bool needs_utc;
	bool is_tried;
	bool fits;
} Pending;

/* Arrays and composites are read as jsonb_populate_record() reads them. */
static Datum
populate_value(JsonbValue *value, Oid type)
{
	Field field = {"value", type};
	TupleDesc desc = BlessTupleDesc(fields_tupdesc(&field, 1));
	JsonbValue name = {.type = jbvString, .val.string = {5, "value"}};
	JsonbParseState *state = NULL;
	Datum result = (Datum) 0;
	bool isnull = true;
	FmgrInfo function;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	pushJsonbValue(&state, WJB_KEY, &name);
	pushJsonbValue(&state, WJB_VALUE, value);

	fmgr_info(F_JSONB_POPULATE_RECORD, &function);
	function.fn_expr = (Node *) makeFuncExpr(F_JSONB_POPULATE_RECORD, RECORDOID,
											 list_make1(makeNullConst(RECORDOID, -1, InvalidOid)),
											 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	result = FunctionCall2(
		&function, HeapTupleGetDatum(heap_form_tuple(desc, &result, &isnull)),
		JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL))));
	return GetAttributeByNum(DatumGetHeapTupleHeader(result), 1, &isnull);
}

static Datum
convert_value(JsonbValue *value, Oid type)
{
	Oid input;
	Oid parameter;

	if (value->type == jbvBinary && (type_is_array(type) || type_is_rowtype(type)))
		return populate_value(value, type);
	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, json_text(value), parameter, -1);
}

static Datum
convert_in_utc(JsonbValue *value, Oid type)
{
	int settings = NewGUCNestLevel();
	Datum result;

	override_setting("timezone", "UTC");
	result = convert_value(value, type);
	AtEOXact_GUC(false, settings);
	return result;
}

/* Converts the fields that have not been tried, until one raises an error. */
static void
convert_fields(void *pending)
{
	ListCell *cell;

	foreach(cell, (List *) pending)
	{
		Pending *field = lfirst(cell);

		if (field->is_tried)
			continue;
		field->is_tried = true;
		field->result = field->needs_utc ? convert_in_utc(&field->value, field->type)
										 : convert_value(&field->value, field->type);
		field->fits = true;
	}
}

/* Some input functions report a syntax error, an unknown name or a limit. */
static bool
blames_value(int sqlstate)
{
	int category = ERRCODE_TO_CATEGORY(sqlstate);

	return category == ERRCODE_DATA_EXCEPTION ||
		   category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION ||
		   category == ERRCODE_PROGRAM_LIMIT_EXCEEDED || category == ERRCODE_INVALID_SCHEMA_NAME ||
		   (category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
			sqlstate != ERRCODE_INSUFFICIENT_PRIVILEGE);
}

static void
read_pending(InputRow *row, List *pending)
{
	ListCell *cell;

	foreach(cell, pending)
	{
		Pending *field = lfirst(cell);
		Oid type = field->type;

		if (!field->is_tried)
			attempt(convert_fields, pending, blames_value);
		if (field->fits)
			input_row_set(row, field->column, field->result, type);
		else
			input_row_misfit(row, field->column, json_text(&field->value),
							 psprintf("of type %s", format_type_be(type)));
	}
}

/* Whatever the column's type is, a load time is an instant, and UTC unless it has an offset. */
static void
read_load_time(InputRow *row, int column, const char *text)
{
	TypeRule *rule = type_rule_create(&(TypeForm){TIMESTAMPTZOID, .time_zone = "UTC"});
	Datum time;
	bool isnull;

	if (!type_rule_read(rule, cstring_to_text(text), &time, &isnull))
		input_row_misfit(row, column, text, type_rule_describe(rule));
	else if (!isnull)
		input_row_set(row, column, time, TIMESTAMPTZOID);
}

static List *
add_pending(InputRow *row, int column, JsonbValue *value, Oid type, List *pending)
{
	bool needs_utc = false;
	const char *fault = event_form_fault(value, type, &needs_utc);
	Pending *field;

	if (fault != NULL)
	{
		input_row_misfit(row, column, json_text(value),
						 psprintf("of type %s%s", format_type_be(type), fault));
		return pending;
	}
	field = palloc(sizeof(Pending));
	*field = (Pending){.column = column, .type = type, .value = *value, .needs_utc = needs_utc};
	return lappend(pending, field);
}

/* Reads a value now if that cannot fail; else adds it to the pending ones. */
static List *
read_value(InputRow *row, int column, JsonbValue *value, List *pending)
{
	const SourceColumn *definition = &row->source->columns[column];
	Oid type = definition->type;
	bool is_string = value->type == jbvString;

	if (value->type == jbvNull ||
		(is_string &&
		 input_row_take_marker(row, column, value->val.string.val, value->val.string.len)))
		return pending;

	/* The catalog has a sequence's first type, which may have been widened since. */
	if (definition == source_control(row->source, CONTROL_SEQUENCE) && type != PG_LSNOID)
		type = INT8OID;

	if (definition->rule != NULL && (is_string || is_datetime_type(type)))
		input_row_set(row, column, CStringGetTextDatum(json_text(value)), TEXTOID);
	else if (definition == source_control(row->source, CONTROL_LOAD_TS))
		read_load_time(row, column, json_text(value));
	else if (is_string_type(type))
		input_row_set(row, column, CStringGetTextDatum(json_text(value)), type);
	else if (type == JSONBOID)
		input_row_set(row, column, JsonbPGetDatum(JsonbValueToJsonb(value)), type);
	else if (type == JSONOID)
		input_row_set(
			row, column,
			CStringGetTextDatum(JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, -1)), type);
	else if (type == NUMERICOID && value->type == jbvNumeric)
		input_row_set(row, column, NumericGetDatum(value->val.numeric), type);
	else
		pending = add_pending(row, column, value, type, pending);
	return pending;
}

static bool
is_excluded(const Source *source, const char *name)
{
	ListCell *cell;

	foreach(cell, source->exclude)
		if (names_alike(lfirst(cell), name))
			return true;
	return false;
}

/* A bad event may have any shape, such as a row in an envelope, so this looks at every depth. */
static Jsonb *
without_excluded(const Source *source, JsonbValue *event)
{
	JsonbParseState *state = NULL;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue value;

	if (event->type != jbvBinary || source->exclude == NIL)
		return JsonbValueToJsonb(event);

	iterator = JsonbIteratorInit(event->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		if (token == WJB_KEY && is_excluded(source, json_text(&value)) &&
			!names_contain(source->column_names, json_text(&value)))
			JsonbIteratorNext(&iterator, &value, true);
		else
			event = pushJsonbValue(&state, token, token < WJB_BEGIN_ARRAY ? &value : NULL);
	}
	return JsonbValueToJsonb(event);
}

static void
read_fields(InputRow *row, JsonbContainer *object)
{
	const Source *source = row->source;
	JsonbIterator *iterator = JsonbIteratorInit(object);
	Bitmapset *given = NULL;
	List *pending = NIL;
	JsonbValue value;

	JsonbIteratorNext(&iterator, &value, true);
	while (JsonbIteratorNext(&iterator, &value, true) == WJB_KEY)
	{
		char *name = json_text(&value);
		int column = names_contain(source->exclude, name) ? NO_COLUMN : find_column(source, name);

		JsonbIteratorNext(&iterator, &value, true);
		if (column == NO_COLUMN && is_excluded(source, name))
			continue;
		if (column == NO_COLUMN || source->columns[column].successor != NO_COLUMN)
			input_row_fault(row, ERRCODE_UNDEFINED_COLUMN,
							psprintf("field \"%s\" is not a column", shortened(name)));
		else if (bms_is_member(column, given))
			input_row_fault(
				row, ERRCODE_DUPLICATE_COLUMN,
				psprintf("two fields name column \"%s\"", source->columns[column].name));
		else
		{
			given = bms_add_member(given, column);
			pending = read_value(row, column, &value, pending);
		}
	}
	read_pending(row, pending);
}

static void
read_event(Intake *intake, InputRow *row, JsonbValue *event)
{
	Jsonb *bad_data = NULL;
	void *body;
	Size size;

	input_row_reset(row);
	if (event->type == jbvBinary && JsonContainerIsObject(event->val.binary.data))
		read_fields(row, event->val.binary.data);
	else
		input_row_fault(row, ERRCODE_INVALID_PARAMETER_VALUE, "event is not a JSON object");
	input_row_finish(row, NULL);

	if (row->staged.kind == STAGED_BAD)
		bad_data = without_excluded(row->source, event);
	body = input_row_body(row, bad_data, &size);
	intake_add(intake, &row->staged, body, size);
}

void
stage_events(Intake *intake, Jsonb *events)
{
	InputRow *row = input_row_create(intake->load->source, intake->load->time);
	JsonbIterator *iterator;
	MemoryContext per_event;
	JsonbValue event;

	if (JB_ROOT_IS_OBJECT(events))
	{
		JsonbToJsonbValue(events, &event);
		read_event(intake, row, &event);
		return;
	}

	per_event =
		AllocSetContextCreate(CurrentMemoryContext, "datavault event", ALLOCSET_DEFAULT_SIZES);
	iterator = JsonbIteratorInit(&events->root);
	JsonbIteratorNext(&iterator, &event, true);
	while (JsonbIteratorNext(&iterator, &event, true) == WJB_ELEM)
	{
		MemoryContext caller = MemoryContextSwitchTo(per_event);

		CHECK_FOR_INTERRUPTS();
		read_event(intake, row, &event);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_event);
	}
}
