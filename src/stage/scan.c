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
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "catalog/query.h"
#include "log/log.h"
#include "stage/stage.h"

PG_FUNCTION_INFO_V1(dv_stage_row);

/* What one call site of dv.stage_row() keeps. */
typedef struct RowReader
{
	InputRow *row;
	TupleDesc desc;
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

static RowReader *
create_reader(Oid relation, TimestampTz time, HeapTupleHeader record)
{
	const Source *source = source_read_alone(relation);
	RowReader *reader = palloc(sizeof(RowReader));
	int ninputs = source->ncolumns + NUM_CONTROLS;

	reader->row = input_row_create(source, time);
	reader->desc = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(record),
											   HeapTupleHeaderGetTypMod(record));
	if (reader->desc->natts != ninputs)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("row does not fit the source")));
	reader->values = palloc(ninputs * sizeof(Datum));
	reader->nulls = palloc(ninputs * sizeof(bool));

	/* A column that the source does not take has no name here, and must be NULL. */
	reader->fields = palloc0(ninputs * sizeof(Field));
	for (int i = 0; i < ninputs; i++)
	{
		Oid type = TupleDescAttr(reader->desc, i)->atttypid;

		if (column_takes_type(source, i, type))
			reader->fields[i] = (Field){source->columns[i].name, type};
	}
	return reader;
}

static void
read_record(RowReader *reader, HeapTupleHeader record)
{
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(record), .t_data = record};

	if (HeapTupleHeaderGetTypeId(record) != reader->desc->tdtypeid ||
		HeapTupleHeaderGetTypMod(record) != reader->desc->tdtypmod)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("row does not fit the source")));
	heap_deform_tuple(&tuple, reader->desc, reader->values, reader->nulls);

	input_row_reset(reader->row);
	for (int i = 0; i < reader->desc->natts; i++)
	{
		if (reader->nulls[i])
			continue;
		if (reader->fields[i].name == NULL)
			ereport(ERROR,
					(errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("row does not fit the source")));
		input_row_set(reader->row, i, reader->values[i], reader->fields[i].type);
	}
	input_row_finish(reader->row);
}

/* Returns a StagedRow and its body, or NULL if the filter has absorbed it. */
Datum
dv_stage_row(PG_FUNCTION_ARGS)
{
	RowReader *reader = fcinfo->flinfo->fn_extra;
	HeapTupleHeader record = PG_GETARG_HEAPTUPLEHEADER(3);
	const StagedRow *staged;
	Jsonb *bad_data = NULL;
	void *body;
	Size size;
	bytea *result;

	if (reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		reader = create_reader(PG_GETARG_OID(0), PG_GETARG_TIMESTAMPTZ(1), record);
		fcinfo->flinfo->fn_extra = reader;
		MemoryContextSwitchTo(caller);
	}
	read_record(reader, record);
	staged = &reader->row->staged;

	if (staged->kind == STAGED_STATE && PG_GETARG_INT64(2) != 0 &&
		filter_absorb(filter_find(PG_GETARG_INT64(2)), &staged->item.key, &staged->hashdiff))
		PG_RETURN_NULL();

	if (staged->kind == STAGED_BAD)
		bad_data = row_to_jsonb(reader->fields, reader->desc->natts, reader->values, reader->nulls);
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

static char *
scan_query(const Source *source, const Stage *stage)
{
	StringInfoData columns;

	initStringInfo(&columns);
	for (int i = 0; i < source->ncolumns + NUM_CONTROLS; i++)
		appendStringInfo(&columns, "%s%s", i > 0 ? ", " : "",
						 column_expression(source, i, &stage->columns[i]));

	return sql_fill("SELECT item"
					"  FROM (SELECT dv.stage_row($1, $2, $3, ROW({columns})) AS item"
					"          FROM {stage} AS stage) AS items"
					" WHERE item IS NOT NULL",
					"columns", columns.data, "stage", qualified_name(stage->relation), NULL);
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
					   (QueryArg){INT8OID, Int64GetDatum(filter_handle(intake->filter))})),
		.dest = &receiver.base};
	char *query = scan_query(load->source, stage);
	int settings = NewGUCNestLevel();

	/* Rows that a policy hid would count as deleted; this makes that an error. */
	override_setting("row_security", "off");
	override_setting("jit", "off");

	SPI_connect();
	if (SPI_execute_extended(query, &options) != SPI_OK_SELECT)
		elog(ERROR, "could not read %s", qualified_name(stage->relation));
	SPI_finish();
	AtEOXact_GUC(false, settings);
}
