/*
 * source.h
 *		Creating a source that has no staging relation.
 */
#ifndef DV_SOURCE_H
#define DV_SOURCE_H

#include "model/names.h"

/* Makes the snapshot source of a function that returns these StageColumns. */
extern Oid source_create_for_rule(NewName name, NewName function, List *columns, const List *key);

#endif
