/*
 * staged_row.c
 *		From the values of a delivered row to what a load sorts and merges.
 *
 * This runs in parallel workers, so a bad row is a result here, not an error.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/pg_lsn.h"
#include "utils/timestamp.h"

#include "catalog/keys.h"
#include "stage/staged_row.h"

InputRow *
input_row_create(const Source *source, TimestampTz default_time)
{
	InputRow *row = palloc0(sizeof(InputRow));

	row->source = source;
	row->default_time = default_time;
	row->values = palloc0((source->ncolumns + 1) * sizeof(Datum));
	row->nulls = palloc0((source->ncolumns + 1) * sizeof(bool));
	return row;
}

void
input_row_reset(InputRow *row)
{
	memset(row->nulls, true, (row->source->ncolumns + 1) * sizeof(bool));
	memset(row->has_control, false, sizeof(row->has_control));
	row->unchanged = NULL;
	row->is_blank = true;
	row->fault = NULL;
	row->key_is_unreadable = false;
}

void
input_row_fault(InputRow *row, int sqlstate, const char *reason)
{
	row->is_blank = false;
	if (row->fault != NULL && !row->fault_in_data_only)
		return;
	row->sqlstate = sqlstate;
	row->fault = reason;
	row->fault_in_data_only = false;
}

void
input_row_misfit(InputRow *row, int column, const char *value, const char *expected)
{
	const SourceColumn *definition = &row->source->columns[column];
	bool in_data = column < row->source->ncolumns && !definition->is_key;

	row->key_is_unreadable |= definition->is_key;
	if (row->fault == NULL || (row->fault_in_data_only && !in_data))
	{
		input_row_fault(row, ERRCODE_INVALID_TEXT_REPRESENTATION,
						psprintf("value \"%s\" in column \"%s\" is not %s", shortened(value),
								 definition->name, expected));
		row->fault_in_data_only = in_data;
	}
}

bool
input_row_take_marker(InputRow *row, int column, const char *data, int length)
{
	const Source *source = row->source;
	const text *marker = source->unchanged_marker;

	if (marker == NULL || column >= source->ncolumns || source->columns[column].is_key ||
		length != VARSIZE_ANY_EXHDR(marker) || memcmp(data, VARDATA_ANY(marker), length) != 0)
		return false;

	/* The set ends at its last member, so that it stays equal when columns are added. */
	if (row->unchanged == NULL)
		row->unchanged = palloc0(VARHDRSZ + source->ncolumns / 8 + 1);
	SET_VARSIZE(row->unchanged, Max(VARSIZE(row->unchanged), VARHDRSZ + column / 8 + 1));
	VARDATA(row->unchanged)[column / 8] |= (char) (1 << column % 8);
	row->is_blank = false;
	return true;
}

/* CDC tools put the marker into binary columns as bytes, and into JSON as a string. */
static bool
take_typed_marker(InputRow *row, int column, Datum value, Oid type)
{
	if (type == JSONBOID)
	{
		JsonbValue scalar;

		return JsonbExtractScalar(&DatumGetJsonbP(value)->root, &scalar) &&
			   scalar.type == jbvString &&
			   input_row_take_marker(row, column, scalar.val.string.val, scalar.val.string.len);
	}
	if (is_string_type(type) || type == BYTEAOID || type == JSONOID || type == XMLOID)
	{
		text *bytes = DatumGetTextPP(value);
		const char *data = VARDATA_ANY(bytes);
		int length = type == BPCHAROID ? bpchartruelen(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes))
									   : VARSIZE_ANY_EXHDR(bytes);

		return input_row_take_marker(row, column, data, length) ||
			   (type == JSONOID && length >= 2 && data[0] == '"' &&
				input_row_take_marker(row, column, data + 1, length - 2));
	}
	return false;
}

bool
control_takes_type(Control control, Oid type)
{
	if (control == CONTROL_LOAD_TS)
		return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
	if (control == CONTROL_SEQUENCE)
		return type == INT2OID || type == INT4OID || type == INT8OID || type == PG_LSNOID;
	return type == TEXTOID;
}

static void
set_control(InputRow *row, int column, Datum value, Oid type)
{
	Control control = column - row->source->ncolumns;
	int overflow;

	/* A timestamp counts from the same instant as a timestamptz in UTC. */
	if (type == DATEOID)
		value = TimestampGetDatum(date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow));
	else if (type == INT2OID)
		value = Int64GetDatum(DatumGetInt16(value));
	else if (type == INT4OID)
		value = Int64GetDatum(DatumGetInt32(value));
	else if (type == PG_LSNOID && DatumGetLSN(value) > PG_INT64_MAX)
	{
		input_row_misfit(row, column, DatumGetCString(DirectFunctionCall1(pg_lsn_out, value)),
						 "below 80000000/0");
		return;
	}
	row->controls[control] = value;
	row->has_control[control] = true;
}

static bool
is_empty_string(Datum value, Oid type)
{
	if (type == BPCHAROID)
	{
		text *padded = DatumGetTextPP(value);

		return bpchartruelen(VARDATA_ANY(padded), VARSIZE_ANY_EXHDR(padded)) == 0;
	}
	return is_string_type(type) && VARSIZE_ANY_EXHDR(DatumGetPointer(value)) == 0;
}

void
input_row_set(InputRow *row, int column, Datum value, Oid type)
{
	const Source *source = row->source;
	const SourceColumn *definition = &source->columns[column];

	if (row->is_blank)
		row->is_blank = is_empty_string(value, type);
	if (source->unchanged_marker != NULL && take_typed_marker(row, column, value, type))
		return;

	if (definition->rule != NULL && type == TEXTOID)
	{
		text *input = DatumGetTextPP(value);
		bool isnull;

		if (!type_rule_read(definition->rule, input, &value, &isnull))
		{
			input_row_misfit(row, column, text_to_cstring(input),
							 type_rule_describe(definition->rule));
			return;
		}
		if (isnull)
			return;
		type = definition->type;
	}

	if (column >= source->ncolumns)
		set_control(row, column, value, type);
	else
	{
		row->values[column] = value;
		row->nulls[column] = false;
	}
}

static StagedKind
read_operation(InputRow *row)
{
	static const struct
	{
		const char *code;
		StagedKind kind;
	} operations[] = {
		{"I", STAGED_STATE},	  {"U", STAGED_STATE},		{"D", STAGED_DELETE},
		{"C", STAGED_STATE},	  {"R", STAGED_STATE},		{"insert", STAGED_STATE},
		{"update", STAGED_STATE}, {"create", STAGED_STATE}, {"read", STAGED_STATE},
		{"2", STAGED_STATE},	  {"4", STAGED_STATE},		{"delete", STAGED_DELETE},
		{"1", STAGED_DELETE},	  {"0", STAGED_SKIPPED},	{"3", STAGED_SKIPPED},
	};
	const char *column = source_control(row->source, CONTROL_OPERATION)->name;
	char *code;

	if (column == NULL)
		return STAGED_STATE;
	if (!row->has_control[CONTROL_OPERATION])
	{
		input_row_fault(row, ERRCODE_NOT_NULL_VIOLATION,
						psprintf("operation column \"%s\" is NULL", column));
		return STAGED_BAD;
	}

	code = TextDatumGetCString(row->controls[CONTROL_OPERATION]);
	for (int i = 0; i < lengthof(operations); i++)
		if (pg_strcasecmp(code, operations[i].code) == 0)
			return operations[i].kind;
	input_row_fault(row, ERRCODE_INVALID_PARAMETER_VALUE,
					psprintf("unknown operation \"%s\" in column \"%s\"", shortened(code), column));
	return STAGED_BAD;
}

/* The value of the load time or sequence; false if the row should have one and does not. */
static bool
read_control(InputRow *row, Control control, const char *meaning, int64 *value)
{
	const char *column = source_control(row->source, control)->name;

	if (row->has_control[control])
		*value = DatumGetInt64(row->controls[control]);
	else if (column != NULL)
	{
		input_row_fault(row, ERRCODE_NOT_NULL_VIOLATION,
						psprintf("%s column \"%s\" is NULL", meaning, column));
		return false;
	}
	return true;
}

bool
input_row_finish(InputRow *row, Filter *filter)
{
	const Source *source = row->source;
	StagedRow *staged = &row->staged;
	Position *at = &staged->item.at;

	*staged = (StagedRow){.item.at = {row->default_time, 0}};
	staged->kind = row->is_blank ? STAGED_SKIPPED : read_operation(row);
	if (staged->kind == STAGED_SKIPPED)
		return true;

	if (!row->key_is_unreadable)
		exact_key(source, source->key, row->values, row->nulls, &staged->item.key);
	if (hash_equal(&staged->item.key, &zero_hash))
		input_row_fault(row, ERRCODE_NOT_NULL_VIOLATION,
						psprintf("key %s is missing",
								 describe_key(source, source->key, row->values, row->nulls)));
	filter_prefetch(filter, &staged->item.key);
	if (source->scope != NIL)
		exact_key(source, source->scope, row->values, row->nulls, &staged->scope);

	if (!read_control(row, CONTROL_LOAD_TS, "load time", &at->time) ||
		!read_control(row, CONTROL_SEQUENCE, "sequence", &at->sequence))
		at->time = DT_NOBEGIN;

	if (row->fault != NULL && !(staged->kind == STAGED_DELETE && row->fault_in_data_only))
		staged->kind = STAGED_BAD;
	else if (staged->kind == STAGED_DELETE)
		for (int i = 0; i < source->ncolumns; i++)
			row->nulls[i] |= !source->columns[i].is_key;
	else
	{
		row_hash(source->hasher, row->values, row->nulls, &staged->hashdiff);
		row->values[source->ncolumns] = PointerGetDatum(row->unchanged);
		row->nulls[source->ncolumns] = row->unchanged == NULL;
		return !filter_absorb(filter, &staged->item.key, &staged->hashdiff);
	}
	return true;
}

static StagedFault *
pack_fault(InputRow *row, const Jsonb *data, Size *size)
{
	const Source *source = row->source;
	const char *reason = row->fault;
	StagedFault *fault;

	if (!hash_equal(&row->staged.item.key, &zero_hash))
		reason = psprintf("%s, for key %s", reason,
						  describe_key(source, source->key, row->values, row->nulls));

	*size = offsetof(StagedFault, bytes) + VARSIZE(data) + strlen(reason) + 1;
	fault = palloc(*size);
	fault->sqlstate = row->sqlstate;
	fault->data_size = (int32) VARSIZE(data);
	memcpy(fault->bytes, data, fault->data_size);
	memcpy(fault->bytes + fault->data_size, reason, strlen(reason) + 1);
	return fault;
}

void *
input_row_body(InputRow *row, const Jsonb *bad_data, Size *size)
{
	MinimalTuple tuple;

	*size = 0;
	if (row->staged.kind == STAGED_SKIPPED)
		return NULL;
	if (row->staged.kind == STAGED_BAD)
		return pack_fault(row, bad_data, size);

	/* The item outlives the scan, and with it what a TOAST pointer points at. */
	for (int i = 0; i < row->source->ncolumns; i++)
		if (!row->nulls[i] && TupleDescAttr(row->source->row_desc, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL(DatumGetPointer(row->values[i])))
			row->values[i] = PointerGetDatum(
				detoast_external_attr((struct varlena *) DatumGetPointer(row->values[i])));

	tuple = heap_form_minimal_tuple(row->source->row_desc, row->values, row->nulls);
	*size = tuple->t_len;
	return tuple;
}
