/*
 * staged_row.h
 *		From the values of a delivered row to what a load sorts and merges.
 */
#ifndef DV_STAGED_ROW_H
#define DV_STAGED_ROW_H

#include "catalog/pg_type.h"
#include "utils/jsonb.h"

#include "catalog/model.h"
#include "stage/filter.h"
#include "store/spool.h"

typedef enum StagedKind
{
	STAGED_STATE, /* the body is a row of Source.row_desc */
	STAGED_DELETE, /* likewise, with the key alone */
	STAGED_BAD, /* the body is a StagedFault */
	STAGED_SKIPPED,
	STAGED_KNOWN_KEY /* no row: a stored key, which a snapshot may lack */
} StagedKind;

/* A bad row without a key has the zero key; one without a time, DT_NOBEGIN. */
typedef struct StagedRow
{
	SpoolItem item;
	pg_uuid_t hashdiff;
	pg_uuid_t scope;
	StagedKind kind;
} StagedRow;

typedef struct StagedFault
{
	int32 sqlstate;
	int32 data_size;
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* the row as jsonb, then the reason */
} StagedFault;

/* A row being read.  Columns are indexes into Source.columns, controls too. */
typedef struct InputRow
{
	const Source *source;
	TimestampTz default_time;
	Datum *values; /* as in Source.row_desc */
	bool *nulls;
	Datum controls[NUM_CONTROLS];
	bool has_control[NUM_CONTROLS];
	bytea *unchanged;
	bool is_blank;

	/* The first fault; a delete is bad only for one outside its data. */
	int sqlstate;
	const char *fault;
	bool fault_in_data_only;
	bool key_is_unreadable;

	StagedRow staged;
} InputRow;

extern InputRow *input_row_create(const Source *source, TimestampTz default_time);
extern void input_row_reset(InputRow *row);

/* Gives a column a value, of its stored type or as text for its hard rule. */
extern void input_row_set(InputRow *row, int column, Datum value, Oid type);

/* If this text is the unchanged marker, takes it as the column's value. */
extern bool input_row_take_marker(InputRow *row, int column, const char *data, int length);

extern void input_row_misfit(InputRow *row, int column, const char *value, const char *expected);
extern void input_row_fault(InputRow *row, int sqlstate, const char *reason);

/* Decides what the row is, and fills row->staged.  False if the filter, if any, absorbs it. */
extern bool input_row_finish(InputRow *row, Filter *filter);

/* The body that goes with row->staged.  A bad row needs its data as delivered. */
extern void *input_row_body(InputRow *row, const Jsonb *bad_data, Size *size);

extern bool control_takes_type(Control control, Oid type);

static inline bool
is_string_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

/* Is this column among those that came as the unchanged marker? */
static inline bool
came_unchanged(const bytea *unchanged, int column)
{
	return column / 8 < VARSIZE_ANY_EXHDR(unchanged) &&
		   (VARDATA_ANY(unchanged)[column / 8] & (1 << column % 8)) != 0;
}

#endif
