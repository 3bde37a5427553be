/*
 * spool.h
 *		Sorting the items of a load by hash and position, in bounded memory.
 */
#ifndef DV_SPOOL_H
#define DV_SPOOL_H

#include "access/tupdesc.h"

#include "store/position.h"

/* Every item begins with this. */
typedef struct SpoolItem
{
	pg_uuid_t key;
	Position at;
	uint32 size; /* of the whole item */
} SpoolItem;

/* The spools of one load, which share its memory. */
typedef struct SpoolPool SpoolPool;
typedef struct Spool Spool;

extern Size load_memory_budget(void);
extern SpoolPool *spool_pool_create(void);
extern Spool *spool_create(SpoolPool *pool);

/* Adds a copy of an item, given in two pieces, and sets its size. */
extern void spool_add(Spool *spool, const void *header, Size header_size, const void *body,
					  Size body_size);

/* The same where the body is a row, and the way back.  The values point into the item. */
extern void spool_add_row(Spool *spool, const void *header, Size header_size, TupleDesc desc,
						  Datum *values, bool *nulls);
extern void spool_item_row(const void *item, Size header_size, TupleDesc desc, Datum *values,
						   bool *nulls);

extern int64 spool_count(const Spool *spool);

/* The least item not yet taken, or NULL.  No item may be added from now on. */
extern const void *spool_peek(Spool *spool);

/*
 * Takes that item if it has this key.  It lasts until it is released, an item
 * of another key is taken, or the current memory context is reset.
 */
extern void *spool_take(Spool *spool, const pg_uuid_t *key);
extern void spool_release(Spool *spool, void *item);

extern void spool_free(Spool *spool);

#endif
