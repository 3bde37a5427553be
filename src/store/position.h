/*
 * position.h
 *		The coordinates of history: hashes and positions in time.
 */
#ifndef DV_POSITION_H
#define DV_POSITION_H

#include "port/pg_bswap.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

/* 1900-01-01 and 9999-12-31; load times lie strictly between them. */
#define GHOST_TIME (-36524 * USECS_PER_DAY)
#define END_OF_TIME (2921939 * USECS_PER_DAY)

typedef struct Position
{
	TimestampTz time;
	int64 sequence; /* 0 in a source that has none */
} Position;

static const pg_uuid_t zero_hash = {{0}};

static inline int
position_compare(Position a, Position b)
{
	if (a.time != b.time)
		return a.time < b.time ? -1 : 1;
	if (a.sequence != b.sequence)
		return a.sequence < b.sequence ? -1 : 1;
	return 0;
}

static inline int
hash_compare(const pg_uuid_t *a, const pg_uuid_t *b)
{
	return memcmp(a->data, b->data, UUID_LEN);
}

static inline bool
hash_equal(const pg_uuid_t *a, const pg_uuid_t *b)
{
	return hash_compare(a, b) == 0;
}

/* The first half of a hash, as a number that sorts like it. */
static inline uint64
hash_prefix(const pg_uuid_t *hash)
{
	uint64 prefix;

	memcpy(&prefix, hash->data, sizeof(prefix));
	return pg_ntoh64(prefix);
}

/* Orders texts bytewise.  They may be packed, but not toasted. */
static inline int
bytes_compare(const text *a, const text *b)
{
	int a_len = VARSIZE_ANY_EXHDR(a);
	int b_len = VARSIZE_ANY_EXHDR(b);
	int order = memcmp(VARDATA_ANY(a), VARDATA_ANY(b), Min(a_len, b_len));

	return order != 0 ? order : a_len - b_len;
}

/* Equality of such texts where either may be NULL. */
static inline bool
bytes_equal(const text *a, const text *b)
{
	return a == b || (a != NULL && b != NULL && bytes_compare(a, b) == 0);
}

#endif
