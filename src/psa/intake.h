/*
 * intake.h
 *		Collecting the rows of a load, and merging them into the staging history.
 */
#ifndef DV_INTAKE_H
#define DV_INTAKE_H

#include "load/load.h"
#include "psa/history.h"
#include "psa/snapshots.h"
#include "stage/filter.h"
#include "stage/staged_row.h"

typedef struct Intake
{
	Load *load;
	Spool *rows;
	Snapshots *snapshots; /* NULL unless the source delivers snapshots */
	Filter *filter;
} Intake;

/* intake.c */
extern Intake *intake_begin(Load *load);

/* Runs no SQL and writes nothing, so it may be called during a parallel scan. */
extern void intake_add(Intake *intake, const StagedRow *row, const void *body, Size size);
extern void intake_end(Intake *intake);

/* merge.c; calls back with the new history of each key for which there is news. */
extern void psa_merge(Intake *intake, HistoryCallback callback, void *argument);

#endif
