/*
 * layout.h
 *		The columns of a generated table, as its creation and its use both see them.
 */
#ifndef DV_LAYOUT_H
#define DV_LAYOUT_H

#include "access/tupdesc.h"
#include "nodes/pg_list.h"

typedef struct Field
{
	const char *name; /* NULL where this table has no such column */
	Oid type;
	bool not_null;
} Field;

typedef struct Layout
{
	int nfields;
	Field *fields;
	List *primary_key; /* indexes into fields */
	List *lookup; /* those of the index that loads probe */
	bool has_ghost;
} Layout;

extern Layout *layout_create(int nfields);

/* The lookup index is the primary key, less the fields that are absent. */
extern void layout_set_key(Layout *layout, List *fields);

/* Describes rows of these fields; an absent one must always be NULL. */
extern TupleDesc fields_tupdesc(const Field *fields, int nfields);

#endif
