/*
 * keys.h
 *		The keys of a source row: its own, and those of what it maps to.
 */
#ifndef DV_KEYS_H
#define DV_KEYS_H

#include "catalog/model.h"

/* Fills one part for each column, as the values are. */
extern void exact_parts(const Source *source, const List *columns, const Datum *values,
						const bool *nulls, KeyPart *parts);

/* Their hash, which is zero if all are NULL. */
extern void exact_key(const Source *source, const List *columns, const Datum *values,
					  const bool *nulls, pg_uuid_t *result);

/* Fills the parts of the target's key, as it hashes and stores them. */
extern void mapping_parts(const Source *source, const Mapping *mapping, const Datum *values,
						  const bool *nulls, KeyPart *parts);

/* From the parts of a link's key, fills the hash key of each of its hubs. */
extern void role_keys(const Target *link, const KeyPart *parts, pg_uuid_t *keys);

extern bool parts_equal(const KeyPart *a, const KeyPart *b, int nparts);

/* The row's record source. */
extern const text *row_record_source(const Source *source, const Datum *values, const bool *nulls);

/* For messages: a value cut to a readable length. */
extern char *shortened(const char *value);

/* For messages: (a, b)=(1, 2), and the columns in which two rows differ. */
extern char *describe_key(const Source *source, const List *columns, const Datum *values,
						  const bool *nulls);
extern char *describe_difference(const Source *source, const List *columns, const Datum *a_values,
								 const bool *a_nulls, const Datum *b_values, const bool *b_nulls);

#endif
