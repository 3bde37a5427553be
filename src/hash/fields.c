/*
 * fields.c
 *		The fields of a row or record, in the order in which they are hashed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "hash/codec.h"
#include "hash/fields.h"

static int
compare_fields(const void *a, const void *b)
{
	const Field *first = a;
	const Field *second = b;
	int order = part_compare(first->label, second->label);

	return order != 0 ? order : first->index - second->index;
}

/* The label, a byte FF for each namesake, and a zero byte; no UTF-8 label holds either. */
static KeyPart
make_tag(const Field *field)
{
	int len = field->label.len + field->namesakes + 1;
	char *tag = palloc0(len);

	memcpy(tag, field->label.data, field->label.len);
	memset(tag + field->label.len, 0xFF, field->namesakes);
	return (KeyPart){tag, len};
}

static RowHasher *
arrange_fields(const HashedColumn *columns, int ncolumns, KeyCodec *container)
{
	RowHasher *hasher = palloc0(offsetof(RowHasher, fields) + ncolumns * sizeof(Field));
	Field *fields = hasher->fields;

	hasher->nfields = ncolumns;
	for (int i = 0; i < ncolumns; i++)
	{
		const char *label = pstrdup(columns[i].label);

		fields[i].label = part_from_server(label, (int) strlen(label));
		fields[i].index = columns[i].index;
		fields[i].codec = codec_create(columns[i].type, container);
	}
	qsort(fields, ncolumns, sizeof(Field), compare_fields);

	for (int i = 0; i < ncolumns; i++)
	{
		if (i > 0 && part_compare(fields[i].label, fields[i - 1].label) == 0)
			fields[i].namesakes = fields[i - 1].namesakes + 1;
		fields[i].tag = make_tag(&fields[i]);
	}
	return hasher;
}

RowHasher *
row_hasher_create(const HashedColumn *columns, int ncolumns)
{
	return arrange_fields(columns, ncolumns, NULL);
}

static RowHasher *
arrange_attributes(TupleDesc descriptor, KeyCodec *container)
{
	HashedColumn *columns = palloc(descriptor->natts * sizeof(HashedColumn));
	int ncolumns = 0;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (!column->attisdropped)
			columns[ncolumns++] = (HashedColumn){NameStr(column->attname), column->atttypid, i};
	}
	return arrange_fields(columns, ncolumns, container);
}

/* The descriptor's identifier also changes when its type is altered. */
static void
use_record_type(RecordReader *reader, Oid type, int32 typmod)
{
	uint64 descriptor_id = assign_record_type_identifier(type, typmod);
	MemoryContext caller;

	if (likely(descriptor_id == reader->descriptor_id))
		return;

	reader->descriptor_id = INVALID_TUPLEDESC_IDENTIFIER;
	MemoryContextReset(reader->context);

	caller = MemoryContextSwitchTo(reader->context);
	reader->descriptor = lookup_rowtype_tupdesc_copy(type, typmod);
	reader->hasher = arrange_attributes(reader->descriptor, reader->container);
	reader->values = palloc(reader->descriptor->natts * sizeof(Datum));
	reader->nulls = palloc(reader->descriptor->natts * sizeof(bool));
	MemoryContextSwitchTo(caller);

	reader->descriptor_id = descriptor_id;
}

RecordReader *
record_reader_create(Oid type, KeyCodec *container)
{
	RecordReader *reader = palloc0(sizeof(RecordReader));

	reader->container = container;
	reader->descriptor_id = INVALID_TUPLEDESC_IDENTIFIER;
	reader->context =
		AllocSetContextCreate(CurrentMemoryContext, "datavault record", ALLOCSET_SMALL_SIZES);

	/* The container learns of floats among the fields as soon as they are known. */
	if (type != RECORDOID)
		use_record_type(reader, type, -1);
	return reader;
}

void
record_read(RecordReader *reader, Datum record)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(record);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

	use_record_type(reader, HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	heap_deform_tuple(&tuple, reader->descriptor, reader->values, reader->nulls);
}
