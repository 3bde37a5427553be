/*
 * row_hash.h
 *		The recipe of hash diffs.
 */
#ifndef DV_ROW_HASH_H
#define DV_ROW_HASH_H

#include "utils/uuid.h"

typedef struct HashedColumn
{
	const char *label; /* the name to hash it under */
	Oid type;
	int index; /* its place in the arrays that row_hash() gets */
} HashedColumn;

typedef struct RowHasher RowHasher;

extern RowHasher *row_hasher_create(const HashedColumn *columns, int ncolumns);

/* May leave garbage in the current memory context. */
extern void row_hash(RowHasher *hasher, const Datum *values, const bool *nulls, pg_uuid_t *result);

/*
 * Does the cast between these different types keep every value, and with it
 * the value's hash diff and key part?
 */
extern bool type_widens_to(Oid from, Oid to);

#endif
