/*
 * fields.h
 *		The fields of a row or record, in the order in which they are hashed.
 */
#ifndef DV_FIELDS_H
#define DV_FIELDS_H

#include "access/tupdesc.h"

#include "hash/key_hash.h"
#include "hash/row_hash.h"

typedef struct Field
{
	KeyPart label;
	int namesakes; /* earlier fields of the same label, as in SELECT a.id, b.id */
	int index;
	KeyPart tag; /* what stands for the field in a hash diff */
	KeyCodec *codec;
} Field;

struct RowHasher
{
	int nfields;
	Field fields[FLEXIBLE_ARRAY_MEMBER];
};

/* Takes records apart.  Their type may differ from one to the next. */
typedef struct RecordReader
{
	RowHasher *hasher;
	Datum *values;
	bool *nulls;

	KeyCodec *container;
	uint64 descriptor_id;
	TupleDesc descriptor;
	MemoryContext context; /* of all that belongs to the current descriptor */
} RecordReader;

extern RecordReader *record_reader_create(Oid type, KeyCodec *container);
extern void record_read(RecordReader *reader, Datum record);

#endif
