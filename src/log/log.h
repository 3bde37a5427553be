/*
 * log.h
 *		What a load leaves on record: its own row, its note and its bad rows.
 */
#ifndef DV_LOG_H
#define DV_LOG_H

#include "utils/jsonb.h"

#include "load/load.h"

/* load_log.c */
extern int64 next_load_id(void);
extern void log_load(Load *load);

/* journal.c */
typedef struct BadRow
{
	int sqlstate;
	const char *reason;
	Jsonb *data;
	TimestampTz time; /* DT_NOBEGIN if it has none */
	int64 load_id;
} BadRow;

extern void journal_note(Load *load, const text *note);
extern void reject_row(Load *load, const BadRow *row, int64 copies);

/* Raises the error for the rows rejected so far, unless the source quarantines. */
extern void fail_on_bad_rows(Load *load);

/* The same, else a warning, at the end of the load. */
extern void journal_finish(Load *load);

/* The columns of a row that have names, as an object. */
extern Jsonb *row_to_jsonb(const Field *fields, int nfields, const Datum *values,
						   const bool *nulls);

#endif
