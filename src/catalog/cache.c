/*
 * cache.c
 *		Keeping the models of sources between loads.
 *
 * Every change to what a source feeds invalidates the relcache entry of its
 * PSA table, and so does a rollback of such a change.  Dropping the extension
 * leaves those tables alone, but invalidates the catalog's own.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "catalog/model.h"
#include "catalog/query.h"
#include "catalog/rights.h"

typedef struct CachedSource
{
	Oid relation;
	bool valid;
	bool in_use;
	MemoryContext context;
	Source *source;
} CachedSource;

static HTAB *cache = NULL;
static Oid catalog = InvalidOid; /* the dv.catalog_source that the models came from */

static void
invalidate(Datum argument, Oid relation)
{
	HASH_SEQ_STATUS scan;
	CachedSource *entry;

	if (OidIsValid(relation) && relation != catalog)
	{
		if ((entry = hash_search(cache, &relation, HASH_FIND, NULL)) != NULL)
			entry->valid = false;
		return;
	}
	hash_seq_init(&scan, cache);
	while ((entry = hash_seq_search(&scan)) != NULL)
		entry->valid = false;
}

static CachedSource *
find_entry(Oid relation)
{
	CachedSource *entry;
	bool found;

	if (cache == NULL)
	{
		HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(CachedSource)};

		cache = hash_create("datavault sources", 16, &options, HASH_ELEM | HASH_BLOBS);
		CacheRegisterRelcacheCallback(invalidate, (Datum) 0);
	}
	entry = hash_search(cache, &relation, HASH_ENTER, &found);
	if (!found)
		*entry = (CachedSource){.relation = relation};
	return entry;
}

static const Source *
current_model(CachedSource *entry)
{
	MemoryContext context;
	MemoryContext caller;

	if (entry->valid && entry->source != NULL)
		return entry->source;

	/* Callers may still hold the old one. */
	if (entry->context != NULL)
		MemoryContextSetParent(entry->context, TopTransactionContext);
	entry->context = NULL;
	entry->source = NULL;
	catalog = catalog_relation("catalog_source");
	entry->valid = true;

	/* Until it is whole, it goes with the caller's memory if there is an error. */
	context =
		AllocSetContextCreate(CurrentMemoryContext, "datavault source", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	entry->source = source_read(entry->relation);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, CacheMemoryContext);
	entry->context = context;
	return entry->source;
}

const Source *
source_acquire(Oid relation)
{
	CachedSource *entry;

	require_writable_transaction();
	require_owner(relation);
	wait_for_turn(relation);
	LockRelationOid(relation, AccessShareLock);
	entry = find_entry(relation);
	if (entry->in_use)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_IN_USE),
			 errmsg("source %s is being loaded", qualified_name(relation)),
			 errhint(
				 "A staging view or a trigger cannot load or change the source that runs it.")));
	return current_model(entry);
}

const Source *
source_changed(Oid relation)
{
	CacheInvalidateRelcacheByRelid(relation);

	/* That takes effect only at the end of a command that has written. */
	(void) GetCurrentCommandId(true);
	CommandCounterIncrement();
	return current_model(find_entry(relation));
}

const Source *
source_in_use(Oid relation)
{
	CachedSource *entry = cache != NULL ? hash_search(cache, &relation, HASH_FIND, NULL) : NULL;

	return entry != NULL && entry->in_use ? entry->source : NULL;
}

void
source_exclusively(Oid relation, void (*function)(void *), void *argument)
{
	CachedSource *entry = find_entry(relation);

	entry->in_use = true;
	PG_TRY();
	{
		function(argument);
	}
	PG_FINALLY();
	{
		entry->in_use = false;
	}
	PG_END_TRY();
}
