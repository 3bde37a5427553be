/*
 * layout.c
 *		The columns of a generated table, as its creation and its use both see them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/layout.h"

Layout *
layout_create(int nfields)
{
	Layout *layout = palloc0(sizeof(Layout));

	layout->nfields = nfields;
	layout->fields = palloc0(nfields * sizeof(Field));
	return layout;
}

void
layout_set_key(Layout *layout, List *fields)
{
	ListCell *cell;

	layout->primary_key = NIL;
	foreach(cell, fields)
		if (layout->fields[lfirst_int(cell)].name != NULL)
			layout->primary_key = lappend_int(layout->primary_key, lfirst_int(cell));
	layout->lookup = layout->primary_key;
}

TupleDesc
fields_tupdesc(const Field *fields, int nfields)
{
	TupleDesc desc = CreateTemplateTupleDesc(nfields);

	for (int i = 0; i < nfields; i++)
		TupleDescInitEntry(desc, (AttrNumber) (i + 1), fields[i].name,
						   fields[i].name != NULL ? fields[i].type : BOOLOID, -1, 0);
	return desc;
}
