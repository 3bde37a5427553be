/*
 * stretches.c
 *		dv.stretches(), which lays the timelines of one key side by side.
 *
 * A timeline is an array of rows (time, live, values...) in order of time; of
 * several rows of one time, the last counts.  The result has a row (from, to,
 * live, values of all timelines...) for each stretch in which none changes.
 * A timeline's values are NULL while it is not live, and a stretch is live if
 * one of the first few timelines is.
 *
 * The function reads no table.  The query hands it the arrays, so a view's
 * rights, row security and dependencies apply as to any view.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/arrayaccess.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "catalog/model.h"
#include "catalog/query.h"
#include "store/position.h"

PG_FUNCTION_INFO_V1(dv_stretches);

enum
{
	ARG_SHOW,
	ARG_DRIVERS,
	ARG_WIDTHS,
	ARG_TIMELINES
};

enum
{
	VERSION_TIME,
	VERSION_LIVE,
	VERSION_VALUES
};

enum
{
	STRETCH_FROM,
	STRETCH_TO,
	STRETCH_LIVE,
	STRETCH_VALUES
};

typedef enum Show
{
	SHOW_ALL,
	SHOW_LIVE,

	/* The first live stretch reaches back, and later gaps keep the values before them. */
	SHOW_COMPLETE
} Show;

static const char *const show_names[] = {"all", "live", "complete", NULL};

typedef struct Track
{
	int offset; /* of its values in a stretch */
	int width;
	TupleDesc desc; /* of its rows, once one was seen */

	array_iter rows;
	int nrows;
	int nread;
	bool live;

	/* The version that comes next. */
	TimestampTz time;
	Datum *values;
	bool *nulls;
} Track;

/* Kept between the calls at one place in a query, where the first arguments are constants. */
typedef struct Merge
{
	MemoryContext context;
	TupleDesc desc;
	Show show;
	int ndrivers;
	int ntracks;
	Track *tracks;

	/* The state of all tracks now, and the stretch that waits for its end. */
	Datum *values;
	bool *nulls;
	Datum *open_values;
	bool *open_nulls;
} Merge;

static void
pg_attribute_noreturn() refuse_call(void)
{
	ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("the timelines do not match the columns of dv.stretches()"),
					errhint("This function serves the views of dv.create_dimension().")));
}

static bool
has_type(TupleDesc desc, int column, Oid type)
{
	return TupleDescAttr(desc, column)->atttypid == type;
}

static Merge *
merge_create(FunctionCallInfo fcinfo, TupleDesc desc)
{
	MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	Merge *merge = palloc0(sizeof(Merge));
	List *widths = array_to_list(PG_GETARG_DATUM(ARG_WIDTHS));
	int show = name_index(show_names, TextDatumGetCString(PG_GETARG_DATUM(ARG_SHOW)));
	int offset = STRETCH_VALUES;

	merge->context = CurrentMemoryContext;
	merge->desc = CreateTupleDescCopy(desc);
	merge->show = show;
	merge->ndrivers = PG_GETARG_INT32(ARG_DRIVERS);
	merge->ntracks = PG_NARGS() - ARG_TIMELINES;
	if (show < 0 || list_length(widths) != merge->ntracks)
		refuse_call();

	merge->tracks = palloc0(merge->ntracks * sizeof(Track));
	for (int i = 0; i < merge->ntracks; i++)
	{
		Track *track = &merge->tracks[i];

		track->offset = offset;
		track->width = list_nth_int(widths, i);
		if (track->width < 0 || track->width > desc->natts - offset ||
			get_fn_expr_argtype(fcinfo->flinfo, ARG_TIMELINES + i) != RECORDARRAYOID)
			refuse_call();
		track->values = palloc((VERSION_VALUES + track->width) * sizeof(Datum));
		track->nulls = palloc((VERSION_VALUES + track->width) * sizeof(bool));
		offset += track->width;
	}
	if (offset != desc->natts || !has_type(desc, STRETCH_FROM, TIMESTAMPTZOID) ||
		!has_type(desc, STRETCH_TO, TIMESTAMPTZOID) || !has_type(desc, STRETCH_LIVE, BOOLOID))
		refuse_call();

	merge->values = palloc0(desc->natts * sizeof(Datum));
	merge->nulls = palloc0(desc->natts * sizeof(bool));
	merge->open_values = palloc0(desc->natts * sizeof(Datum));
	merge->open_nulls = palloc0(desc->natts * sizeof(bool));
	MemoryContextSwitchTo(caller);
	return merge;
}

static void
learn_row_type(const Merge *merge, Track *track, HeapTupleHeader row)
{
	MemoryContext caller = MemoryContextSwitchTo(merge->context);
	TupleDesc desc =
		lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));

	MemoryContextSwitchTo(caller);
	if (desc->natts != VERSION_VALUES + track->width ||
		!has_type(desc, VERSION_TIME, TIMESTAMPTZOID) || !has_type(desc, VERSION_LIVE, BOOLOID))
		refuse_call();
	for (int i = 0; i < track->width; i++)
		if (!has_type(merge->desc, track->offset + i,
					  TupleDescAttr(desc, VERSION_VALUES + i)->atttypid))
			refuse_call();
	track->desc = desc;
}

static void
read_version(const Merge *merge, Track *track)
{
	HeapTupleData tuple = {0};
	Datum row;
	bool isnull;

	if (track->nread == track->nrows)
	{
		track->time = END_OF_TIME;
		return;
	}
	row = array_iter_next(&track->rows, &isnull, track->nread++, -1, false, TYPALIGN_DOUBLE);
	if (isnull)
		refuse_call();
	tuple.t_data = DatumGetHeapTupleHeader(row);
	tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
	if (track->desc == NULL || track->desc->tdtypeid != HeapTupleHeaderGetTypeId(tuple.t_data) ||
		track->desc->tdtypmod != HeapTupleHeaderGetTypMod(tuple.t_data))
		learn_row_type(merge, track, tuple.t_data);
	heap_deform_tuple(&tuple, track->desc, track->values, track->nulls);
	if (track->nulls[VERSION_TIME] || track->nulls[VERSION_LIVE])
		refuse_call();
	track->time = DatumGetTimestampTz(track->values[VERSION_TIME]);
}

/* Applies the versions of one time, and returns the next time. */
static TimestampTz
advance(Merge *merge, TimestampTz time, bool *live)
{
	TimestampTz next = END_OF_TIME;

	*live = merge->ndrivers == 0;
	for (int i = 0; i < merge->ntracks; i++)
	{
		Track *track = &merge->tracks[i];

		for (; track->time <= time; read_version(merge, track))
		{
			track->live = DatumGetBool(track->values[VERSION_LIVE]);
			for (int j = 0; j < track->width; j++)
			{
				merge->values[track->offset + j] = track->values[VERSION_VALUES + j];
				merge->nulls[track->offset + j] = !track->live || track->nulls[VERSION_VALUES + j];
			}
		}
		*live |= i < merge->ndrivers && track->live;
		next = Min(next, track->time);
	}
	return next;
}

static void
open_stretch(Merge *merge, TimestampTz from, bool live)
{
	merge->open_values[STRETCH_FROM] = TimestampTzGetDatum(from);
	merge->open_values[STRETCH_LIVE] = BoolGetDatum(live);
}

static void
close_stretch(Merge *merge, TimestampTz to, Tuplestorestate *result)
{
	merge->open_values[STRETCH_TO] = TimestampTzGetDatum(to);
	tuplestore_putvalues(result, merge->desc, merge->open_values, merge->open_nulls);
}

static void
merge_tracks(Merge *merge, Tuplestorestate *result)
{
	int natts = merge->desc->natts;
	bool complete = merge->show == SHOW_COMPLETE;
	bool is_open = false;
	bool was_live = false;
	TimestampTz next;

	/* What a complete dimension shows of a key that is never live. */
	for (int i = STRETCH_VALUES; i < natts; i++)
		merge->nulls[i] = merge->open_nulls[i] = true;
	open_stretch(merge, GHOST_TIME, true);

	for (TimestampTz time = GHOST_TIME; time < END_OF_TIME; time = next)
	{
		bool live;

		CHECK_FOR_INTERRUPTS();
		next = advance(merge, time, &live);
		if (live || merge->show == SHOW_ALL)
		{
			if (is_open)
				close_stretch(merge, time, result);
			memcpy(merge->open_values, merge->values, natts * sizeof(Datum));
			memcpy(merge->open_nulls, merge->nulls, natts * sizeof(bool));
			open_stretch(merge, complete && !is_open ? GHOST_TIME : time, live);
			is_open = true;
		}
		else if (was_live)
		{
			close_stretch(merge, time, result);
			open_stretch(merge, time, false);
			is_open = complete;
		}
		was_live = live;
	}
	if (is_open || complete)
		close_stretch(merge, END_OF_TIME, result);
}

Datum
dv_stretches(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *call = (ReturnSetInfo *) fcinfo->resultinfo;
	Merge *merge = fcinfo->flinfo->fn_extra;
	MemoryContext caller;

	if (call == NULL || !IsA(call, ReturnSetInfo) || call->expectedDesc == NULL ||
		(call->allowedModes & SFRM_Materialize) == 0)
		refuse_call();
	if (merge == NULL)
		fcinfo->flinfo->fn_extra = merge = merge_create(fcinfo, call->expectedDesc);

	for (int i = 0; i < merge->ntracks; i++)
	{
		AnyArrayType *array = PG_GETARG_ANY_ARRAY_P(ARG_TIMELINES + i);
		Track *track = &merge->tracks[i];

		array_iter_setup(&track->rows, array);
		track->nrows = ArrayGetNItems(AARR_NDIM(array), AARR_DIMS(array));
		track->nread = 0;
		track->live = false;
		read_version(merge, track);
	}

	caller = MemoryContextSwitchTo(call->econtext->ecxt_per_query_memory);
	call->returnMode = SFRM_Materialize;
	call->setResult =
		tuplestore_begin_heap((call->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
	MemoryContextSwitchTo(caller);
	merge_tracks(merge, call->setResult);
	return (Datum) 0;
}
