/*
 * derived.h
 *		Objects that are a function of other tables, and the frame of their refreshes.
 *
 * A kind's refresh function goes like this:
 *
 *		derived_acquire(object);
 *		refresh = refresh_begin(object, NULL);
 *		... refresh_query(refresh, sql, ...) for what refresh->inputs say has changed ...
 *		refresh_end(refresh);
 *
 * To refresh several objects as one, acquire them all in a fixed order, then
 * begin each of the others with the snapshot of the first, and end that last.
 */
#ifndef DV_DERIVED_H
#define DV_DERIVED_H

#include "utils/jsonb.h"
#include "utils/snapshot.h"
#include "utils/timestamp.h"

#include "catalog/query.h"

/*
 * Records a table or view of the current user's as derived, or gives it other
 * inputs.  The user must be able to read them.  The next refresh finds
 * everything changed.  Inputs that are not traced (see is_traced()), such as
 * other derived objects, are allowed: they order refreshes and cannot be dropped.
 */
extern void derived_register(Oid object, const char *kind, const List *inputs);

/* NULL if it is not derived. */
extern char *derived_kind(Oid object);
extern List *derived_inputs(Oid object);

/* A relation and all that it stands on: inputs, the sources that feed them, and so on. */
extern List *derived_upstream(Oid relation);

/* Checks the user's rights and the transaction, and waits for the object's turn. */
extern void derived_acquire(Oid object);

typedef struct RefreshInput
{
	Oid relation;

	/* For dv.changes_since().  Both are NULL if it is not traced; since is at first. */
	Jsonb *since;
	Jsonb *until;

	/* The earliest change: DT_NOEND if there is none, DT_NOBEGIN for "everything". */
	TimestampTz changed_from;
	int64 nchanges; /* about how many keys, unless it is everything */
	TimestampTz latest_delivery; /* of its sources, or DT_NOBEGIN */
} RefreshInput;

typedef struct Refresh
{
	Oid object;
	Snapshot snapshot;
	List *inputs; /* of RefreshInput, in the order given, each once */

	/* The least and the greatest among the inputs. */
	TimestampTz changed_from;
	TimestampTz latest_delivery;
} Refresh;

/* Takes a snapshot, unless one is given, and reads the cursors under it. */
extern Refresh *refresh_begin(Oid object, Snapshot snapshot);
extern const RefreshInput *refresh_input(const Refresh *refresh, Oid relation);

/* Whether the object's table has no pages, as after TRUNCATE. */
extern bool refresh_finds_empty(const Refresh *refresh);

/* Has the refresh take everything as changed. */
extern void refresh_start_over(Refresh *refresh);

/* Runs a statement as the object's owner.  It sees the snapshot, and this transaction's writes. */
extern List *refresh_query(const Refresh *refresh, const char *sql, const QueryArg *args,
						   int nargs);

/* Stores the cursors. */
extern void refresh_end(Refresh *refresh);

#define arg_cursor(cursor) ((QueryArg){JSONBOID, PointerGetDatum(cursor), (cursor) == NULL})

/* refresh.c: what dv.refresh() does.  Each kind has a line in its table. */
typedef void (*RefreshFunction)(Oid object, NullableDatum until);
extern void derived_refresh(Oid object, NullableDatum until);

#endif
