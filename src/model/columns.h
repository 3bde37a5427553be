/*
 * columns.h
 *		Changing a source's column in every table and view that has it.
 *
 * The caller has the source's turn.  Each change returns the new model.
 */
#ifndef DV_COLUMNS_H
#define DV_COLUMNS_H

#include "catalog/model.h"

/* Refuses a name that datavault keeps for its own columns. */
extern void check_data_column_name(const char *name);

/* Refuses so many data columns that the source's views could not show them. */
extern void check_column_count(const Source *source, int ncolumns);

/* These write the catalog alone.  A form without a type is no rule. */
extern void column_record(Oid source, int ordinal, const char *name, const char *label,
						  Oid control_type);
extern void column_record_rule(const Source *source, int column, const TypeForm *form);

/* A column with a predecessor takes over from it; another joins the default payloads. */
extern const Source *column_add(const Source *source, const char *name, Oid type, int predecessor);
extern const Source *column_rename(const Source *source, int column, const char *name);
extern const Source *column_set_retired(const Source *source, int column, bool retired);

/* The type must be a wider one, unless the column has never had a value. */
extern const Source *column_change_type(const Source *source, int column, Oid type);
extern bool column_is_unused(const Source *source, int column);

#endif
