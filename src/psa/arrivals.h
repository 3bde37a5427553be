/*
 * arrivals.h
 *		The rows that a load brings for one key, one for each position.
 */
#ifndef DV_ARRIVALS_H
#define DV_ARRIVALS_H

#include "psa/intake.h"

/*
 * The row is a Version whose tag holds the columns that came as the unchanged
 * marker.  It is NULL where the rows of that position were bad.
 */
typedef struct Arrival
{
	Position at;
	Version *row;
	int64 copies;
} Arrival;

typedef struct Arrivals
{
	List *list;
	pg_uuid_t scope;
	bool has_undated; /* a bad row that might belong to any delivery */
} Arrivals;

/* Takes a key's rows from the intake, and rejects the bad ones among them. */
extern void arrivals_take(Intake *intake, const pg_uuid_t *key, Arrivals *arrivals);

/* Rejects a row because of another, which is NULL if that one is bad for a reason of its own. */
extern void reject_disagreeing(Load *load, const Version *row, int64 copies, const Version *other,
							   bool other_is_loaded);

/* A source row as dv.errors shows it. */
extern Jsonb *version_to_jsonb(const Source *source, const Version *row);

#endif
