/*
 * scan.c
 *		Reading a staging relation, once, under the parallel executor.
 *
 * The query passes each row to dv.stage_row(), so typing, hashing and the
 * change filter run wherever the scan does.  The leader gets finished items.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "catalog/query.h"
#include "log/log.h"
#include "model/names.h"
#include "stage/stage.h"

PG_FUNCTION_INFO_V1(dv_stage_row);

/* The row's columns follow the other arguments; too many for that come as one record. */
#define FIRST_COLUMN_ARG 3
#define MAX_COLUMN_ARGS (FUNC_MAX_ARGS - FIRST_COLUMN_ARG)

/* What one call site of dv.stage_row() keeps. */
typedef struct RowReader
{
	InputRow *row;
	int ninputs;
	TupleDesc record_desc; /* if they come as a record */
	Field *fields;
	Datum *values;
	bool *nulls;
} RowReader;

typedef struct IntakeReceiver
{
	DestReceiver base;
	Intake *intake;
} IntakeReceiver;

static bool
column_takes_type(const Source *source, int column, Oid type)
{
	if (source->columns[column].name == NULL)
		return false;
	if (type == TEXTOID && source->columns[column].rule != NULL)
		return true;
	return column < source->ncolumns ? type == source->columns[column].type
									 : control_takes_type(column - source->ncolumns, type);
}

static void
pg_attribute_noreturn() report_misuse(void)
{
	ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("row does not fit the source")));
}

static RowReader *
create_reader(FunctionCallInfo fcinfo)
{
	Oid relation = DatumGetObjectId(required_arg(fcinfo, 0, "source"));
	const Source *source = source_in_use(relation);
	RowReader *reader = palloc0(sizeof(RowReader));
	int given = PG_NARGS() - FIRST_COLUMN_ARG;

	/* A parallel worker has to read the model for itself. */
	if (source == NULL)
		source = source_read_alone(relation);
	reader->row = input_row_create(source, DatumGetTimestampTz(required_arg(fcinfo, 1, "load_ts")));
	reader->ninputs = source->ncolumns + NUM_CONTROLS;
	reader->values = palloc(reader->ninputs * sizeof(Datum));
	reader->nulls = palloc(reader->ninputs * sizeof(bool));
	if (get_fn_expr_argtype(fcinfo->flinfo, FIRST_COLUMN_ARG) == RECORDOID)
	{
		HeapTupleHeader record =
			DatumGetHeapTupleHeader(required_arg(fcinfo, FIRST_COLUMN_ARG, "row"));

		reader->record_desc = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(record),
														  HeapTupleHeaderGetTypMod(record));
		given = reader->record_desc->natts;
	}
	if (given != reader->ninputs)
		report_misuse();

	/* A column that the source does not take has no name here, and must be NULL. */
	reader->fields = palloc0(reader->ninputs * sizeof(Field));
	for (int i = 0; i < reader->ninputs; i++)
	{
		Oid type = reader->record_desc != NULL
					   ? TupleDescAttr(reader->record_desc, i)->atttypid
					   : get_fn_expr_argtype(fcinfo->flinfo, FIRST_COLUMN_ARG + i);

		if (column_takes_type(source, i, type))
			reader->fields[i] = (Field){source->columns[i].name, type};
	}
	return reader;
}

static void
unpack_record(RowReader *reader, HeapTupleHeader record)
{
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(record), .t_data = record};

	if (HeapTupleHeaderGetTypeId(record) != reader->record_desc->tdtypeid ||
		HeapTupleHeaderGetTypMod(record) != reader->record_desc->tdtypmod)
		report_misuse();
	heap_deform_tuple(&tuple, reader->record_desc, reader->values, reader->nulls);
}

static void
read_columns(RowReader *reader, FunctionCallInfo fcinfo)
{
	if (reader->record_desc != NULL)
		unpack_record(reader,
					  DatumGetHeapTupleHeader(required_arg(fcinfo, FIRST_COLUMN_ARG, "row")));

	input_row_reset(reader->row);
	for (int i = 0; i < reader->ninputs; i++)
	{
		if (reader->record_desc == NULL)
		{
			reader->values[i] = PG_GETARG_DATUM(FIRST_COLUMN_ARG + i);
			reader->nulls[i] = PG_ARGISNULL(FIRST_COLUMN_ARG + i);
		}
		if (reader->nulls[i])
			continue;
		if (reader->fields[i].name == NULL)
			report_misuse();
		input_row_set(reader->row, i, reader->values[i], reader->fields[i].type);
	}
}

/* Returns a StagedRow and its body, or NULL if the filter has absorbed it. */
Datum
dv_stage_row(PG_FUNCTION_ARGS)
{
	RowReader *reader = fcinfo->flinfo->fn_extra;
	Filter *filter = PG_ARGISNULL(2) ? NULL : filter_find(PG_GETARG_INT64(2));
	const StagedRow *staged;
	Jsonb *bad_data = NULL;
	void *body;
	Size size;
	bytea *result;

	if (reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		reader = create_reader(fcinfo);
		fcinfo->flinfo->fn_extra = reader;
		MemoryContextSwitchTo(caller);
	}
	read_columns(reader, fcinfo);
	if (!input_row_finish(reader->row, filter))
		PG_RETURN_NULL();

	staged = &reader->row->staged;
	if (staged->kind == STAGED_BAD)
		bad_data = row_to_jsonb(reader->fields, reader->ninputs, reader->values, reader->nulls);
	body = input_row_body(reader->row, bad_data, &size);
	result = palloc(VARHDRSZ + sizeof(StagedRow) + size);
	SET_VARSIZE(result, VARHDRSZ + sizeof(StagedRow) + size);
	memcpy(VARDATA(result), staged, sizeof(StagedRow));
	if (size > 0)
		memcpy(VARDATA(result) + sizeof(StagedRow), body, size);
	PG_RETURN_BYTEA_P(result);
}

static bool
receive_item(TupleTableSlot *slot, DestReceiver *self)
{
	bool isnull;
	bytea *item = DatumGetByteaPP(slot_getattr(slot, 1, &isnull));
	StagedRow staged;

	memcpy(&staged, VARDATA_ANY(item), sizeof(staged));
	intake_add(((IntakeReceiver *) self)->intake, &staged, VARDATA_ANY(item) + sizeof(staged),
			   VARSIZE_ANY_EXHDR(item) - sizeof(staged));
	return true;
}

static void
receiver_startup(DestReceiver *self, int operation, TupleDesc desc)
{
}

static void
receiver_shutdown(DestReceiver *self)
{
}

/* The expression that reads a column as input_row_set() takes it. */
static char *
column_expression(const Source *source, int column, const StageColumn *found)
{
	Oid type = source->columns[column].type;

	if (found->name == NULL)
		return "NULL::pg_catalog.tid"; /* an absent column is left out of a bad row */
	if (source->columns[column].rule != NULL && is_string_type(found->type))
		type = TEXTOID;
	else if (column >= source->ncolumns &&
			 control_takes_type(column - source->ncolumns, found->type))
		type = found->type;
	return psprintf("stage.%s::%s", quote_identifier(found->name), type_sql(type));
}

static const char *
stage_expression(const Source *source, const Stage *stage)
{
	if (!source->is_rule)
		return stage->name;
	return psprintf(TIMESTAMP_IS_NOBEGIN(stage->as_of) ? "(SELECT * FROM %s($4) WHERE false)"
													   : "%s($4)",
					stage->name);
}

static char *
scan_query(const Source *source, const Stage *stage)
{
	StringInfoData columns;

	initStringInfo(&columns);
	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
		appendStringInfo(&columns, "%s%s", i > 0 ? ", " : "",
						 column_expression(source, i, &stage->columns[i]));

	return sql_fill("SELECT item"
					"  FROM (SELECT dv.stage_row($1, $2, $3, {columns}) AS item"
					"          FROM {stage} AS stage) AS items"
					" WHERE item IS NOT NULL",
					"columns",
					source->ncolumns + NUM_CONTROLS <= MAX_COLUMN_ARGS
						? columns.data
						: psprintf("ROW(%s)", columns.data),
					"stage", stage_expression(source, stage), NULL);
}

void
stage_scan(Intake *intake, const Stage *stage)
{
	const Load *load = intake->load;
	IntakeReceiver receiver = {
		{receive_item, receiver_startup, receiver_shutdown, receiver_shutdown, DestTuplestore},
		intake};
	SPIExecuteOptions options = {
		.params = query_params(
			QUERY_ARGS(arg_relation(load->source->relation),
					   (QueryArg){TIMESTAMPTZOID, TimestampTzGetDatum(load->time)},
					   (QueryArg){INT8OID, Int64GetDatum(filter_handle(intake->filter)),
								  intake->filter == NULL},
					   (QueryArg){TIMESTAMPTZOID, TimestampTzGetDatum(stage->as_of)})),
		.read_only = stage->snapshot != NULL,
		.dest = &receiver.base};
	char *query = scan_query(load->source, stage);
	int settings = NewGUCNestLevel();

	/* Rows that a policy hid would count as deleted; this makes that an error. */
	override_setting("row_security", "off");
	override_setting("jit", "off");

	/* A read-only query runs under the active snapshot. */
	if (options.read_only)
		PushActiveSnapshot(stage->snapshot);
	SPI_connect();
	if (SPI_execute_extended(query, &options) != SPI_OK_SELECT)
		elog(ERROR, "could not read %s", stage->name);
	SPI_finish();
	if (options.read_only)
		PopActiveSnapshot();
	AtEOXact_GUC(false, settings);
}
