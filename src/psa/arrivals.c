/*
 * arrivals.c
 *		The rows that a load brings for one key, one for each position.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/keys.h"
#include "log/log.h"
#include "psa/arrivals.h"

Jsonb *
version_to_jsonb(const Source *source, const Version *row)
{
	int count = source->ncolumns + NUM_CONTROLS;
	Field *fields = palloc0(count * sizeof(Field));
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc0(count * sizeof(bool));
	Oid control_types[NUM_CONTROLS] = {TIMESTAMPTZOID, INT8OID, TEXTOID};
	Datum controls[NUM_CONTROLS] = {TimestampTzGetDatum(row->at.time),
									Int64GetDatum(row->at.sequence),
									CStringGetTextDatum(row->deleted ? "D" : "U")};

	/* In a form that these columns read back as the same value. */
	if (source_control(source, CONTROL_LOAD_TS)->type == TIMESTAMPOID ||
		source_control(source, CONTROL_LOAD_TS)->type == DATEOID)
		control_types[CONTROL_LOAD_TS] = TIMESTAMPOID;
	if (source_control(source, CONTROL_SEQUENCE)->type == PG_LSNOID)
		control_types[CONTROL_SEQUENCE] = PG_LSNOID;

	for (int i = 0; i < count; i++)
	{
		fields[i] = (Field){source->columns[i].name, source->columns[i].type};
		if (i >= source->ncolumns)
		{
			fields[i].type = control_types[i - source->ncolumns];
			values[i] = controls[i - source->ncolumns];
		}
		else if (row->tag != NULL && came_unchanged(row->tag, i))
		{
			fields[i].type = TEXTOID;
			values[i] = PointerGetDatum(source->unchanged_marker);
		}
		else
		{
			values[i] = row->values[i];
			nulls[i] = row->nulls[i];
		}
	}
	return row_to_jsonb(fields, count, values, nulls);
}

static char *
describe_disagreement(const Source *source, const Version *a, const Version *b)
{
	char *columns;

	if (a->deleted != b->deleted)
		return psprintf("\"%s\"", source_control(source, CONTROL_OPERATION)->name);
	columns =
		describe_difference(source, source->data_columns, a->values, a->nulls, b->values, b->nulls);
	return columns[0] != '\0' ? columns : "which values are marked as unchanged";
}

void
reject_disagreeing(Load *load, const Version *row, int64 copies, const Version *other,
				   bool other_is_loaded)
{
	const Source *source = load->source;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "datavault bad row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	char *key = describe_key(source, source->key, row->values, row->nulls);
	BadRow bad = {ERRCODE_CARDINALITY_VIOLATION, NULL, version_to_jsonb(source, row), row->at.time,
				  load->id};

	if (other == NULL)
		bad.reason = psprintf("another row with key %s is bad", key);
	else if (other_is_loaded)
		bad.reason = psprintf("row with key %s disagrees with the loaded one in %s", key,
							  describe_disagreement(source, row, other));
	else
		bad.reason = psprintf("rows with key %s disagree in %s", key,
							  describe_disagreement(source, row, other));
	reject_row(load, &bad, copies);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static void
reject_faulty(Load *load, const StagedRow *staged)
{
	const StagedFault *fault = (const StagedFault *) (staged + 1);
	BadRow bad = {fault->sqlstate, fault->bytes + fault->data_size, (Jsonb *) fault->bytes,
				  staged->item.at.time, load->id};

	reject_row(load, &bad, 1);
}

static Version *
unpack_row(const Source *source, const StagedRow *staged)
{
	int count = source->ncolumns + 1;
	Version *row = palloc(sizeof(Version) + count * (sizeof(Datum) + sizeof(bool)));
	Datum *values = (Datum *) (row + 1);
	bool *nulls = (bool *) (values + count);

	spool_item_row(staged, sizeof(StagedRow), source->row_desc, values, nulls);
	*row = (Version){
		.key = staged->item.key,
		.at = staged->item.at,
		.deleted = staged->kind == STAGED_DELETE,
		.hashdiff = staged->hashdiff,
		.group = staged->scope,
		.tag = nulls[count - 1] ? NULL : DatumGetByteaPP(values[count - 1]),
		.values = values,
		.nulls = nulls,
	};
	return row;
}

static bool
same_row(const Version *a, const Version *b)
{
	return hash_equal(&a->hashdiff, &b->hashdiff) && bytes_equal(a->tag, b->tag);
}

/*
 * Takes the other rows of an arrival's position.  However many there are, only
 * the first and one that disagrees with it stay in memory.
 */
static void
take_rivals(Intake *intake, const pg_uuid_t *key, Arrival *arrival)
{
	Load *load = intake->load;
	const Version *first = arrival->row;
	const Version *rival = NULL;
	const StagedRow *next;

	while ((next = spool_peek(intake->rows)) != NULL && hash_equal(&next->item.key, key) &&
		   position_compare(next->item.at, arrival->at) == 0)
	{
		StagedRow *staged = spool_take(intake->rows, key);
		Version *row = staged->kind == STAGED_BAD ? NULL : unpack_row(load->source, staged);

		if (row != NULL && first != NULL && same_row(row, first))
			arrival->copies++;
		else
		{
			arrival->row = NULL;
			if (row == NULL)
				reject_faulty(load, staged);
			else
				reject_disagreeing(load, row, 1, first, false);
			if (row != NULL && rival == NULL)
			{
				rival = row;
				continue;
			}
		}
		if (row != NULL)
			pfree(row);
		spool_release(intake->rows, staged);
	}
	if (first != NULL && arrival->row == NULL)
		reject_disagreeing(load, first, arrival->copies, rival, false);
}

void
arrivals_take(Intake *intake, const pg_uuid_t *key, Arrivals *arrivals)
{
	StagedRow *staged;

	*arrivals = (Arrivals){NIL};
	while ((staged = spool_take(intake->rows, key)) != NULL)
	{
		Arrival *arrival;

		arrivals->scope = staged->scope;
		if (staged->kind == STAGED_BAD)
			reject_faulty(intake->load, staged);
		if (TIMESTAMP_IS_NOBEGIN(staged->item.at.time) || hash_equal(key, &zero_hash))
		{
			arrivals->has_undated |= staged->kind == STAGED_BAD;
			spool_release(intake->rows, staged);
			continue;
		}

		arrival = palloc(sizeof(Arrival));
		arrival->at = staged->item.at;
		arrival->row = staged->kind == STAGED_BAD ? NULL : unpack_row(intake->load->source, staged);
		arrival->copies = 1;
		take_rivals(intake, key, arrival);
		arrivals->list = lappend(arrivals->list, arrival);
	}
}
