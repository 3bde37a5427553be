/*
 * mapping.h
 *		Which columns of a source feed a hub or link.
 */
#ifndef DV_MAPPING_H
#define DV_MAPPING_H

#include "catalog/model.h"

/* target.c: reads a hub or link of the user's, and keeps it from being dropped. */
extern Target *require_target(Oid relation);

/* The columns of these names, or by default of the target's key names. */
extern List *mapping_columns(const Source *source, const Target *target, const List *names);

/* Adds a mapping and those that it implies, unless they exist, and fills the targets. */
extern const Source *mapping_add(const Source *before, const Target *target, List *columns);

/* Refuses a column of this type in a hub's or link's key. */
extern void check_business_key_type(const Source *source, const char *column, Oid type);

#endif
