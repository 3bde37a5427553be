/*
 * intake.c
 *		Collecting the rows of a load.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "catalog/query.h"
#include "datavault.h"
#include "psa/intake.h"

static void
check_time(const Load *load, TimestampTz time)
{
	if (time <= GHOST_TIME || time >= END_OF_TIME)
		ereport(
			ERROR,
			(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			 errmsg("load time %s of source %s is out of range", timestamptz_to_str(time),
					qualified_name(load->source->relation)),
			 errhint("Load times lie after 1900-01-01 00:00+00 and before 9999-12-31 00:00+00.")));
	if (time > load->clock + USECS_PER_DAY && !load->force)
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("load time %s of source %s is more than a day ahead of the clock",
							   timestamptz_to_str(time), qualified_name(load->source->relation)),
						errhint("If it is right, call dv.load() with force => true.")));
}

static void
admit_time(Load *load, TimestampTz time)
{
	load->first_time = Min(load->first_time, time);
	load->last_time = Max(load->last_time, time);
}

static bool
has_one_time(const Source *source)
{
	return source_control(source, CONTROL_LOAD_TS)->name == NULL;
}

Intake *
intake_begin(Load *load)
{
	const Source *source = load->source;
	Intake *intake = palloc0(sizeof(Intake));

	intake->load = load;
	intake->rows = spool_create(load->pool);
	if (has_one_time(source))
	{
		check_time(load, load->time);
		admit_time(load, load->time);
	}
	if (source->delivery != DELIVERY_SNAPSHOT)
		return intake;

	intake->snapshots = snapshots_begin(load);
	if (has_one_time(source) && source->scope == NIL)
	{
		snapshots_announce(intake->snapshots, &zero_hash, load->time);
		if (enable_shortcuts && intake->snapshots->keys_known > 0)
		{
			Store *psa = store_open(source->relation, source->layout);

			intake->filter = filter_build(psa, load->time, intake->snapshots->keys_known);
			store_close(psa);
		}
	}
	return intake;
}

void
intake_add(Intake *intake, const StagedRow *row, const void *body, Size size)
{
	Load *load = intake->load;
	bool is_placed = row->kind != STAGED_BAD || (!TIMESTAMP_IS_NOBEGIN(row->item.at.time) &&
												 !hash_equal(&row->item.key, &zero_hash));

	load->counts[ROWS_READ]++;
	if (row->kind == STAGED_SKIPPED)
	{
		load->counts[ROWS_SKIPPED]++;
		return;
	}
	if (is_placed)
	{
		admit_time(load, row->item.at.time);
		if (intake->snapshots != NULL)
			snapshots_announce(intake->snapshots, &row->scope, row->item.at.time);
	}
	spool_add(intake->rows, row, sizeof(StagedRow), body, size);
}

static void
add_known_key(Intake *intake, const pg_uuid_t *key, const pg_uuid_t *scope)
{
	StagedRow row = {.item = {*key, {DT_NOBEGIN, 0}}, .scope = *scope, .kind = STAGED_KNOWN_KEY};

	spool_add(intake->rows, &row, sizeof(row), NULL, 0);
}

static void
add_unmet_key(const pg_uuid_t *key, void *intake)
{
	add_known_key(intake, key, &zero_hash);
}

/* Counts the rows that the filter absorbed; the merge corrects that for keys it meets too. */
static void
survey_filter(Intake *intake)
{
	Delivery *delivery = linitial(snapshots_find(intake->snapshots, &zero_hash)->arriving);
	int64 *counts = intake->load->counts;
	int64 keys;
	int64 rows;

	filter_survey(intake->filter, add_unmet_key, intake, &keys, &rows);
	counts[ROWS_READ] += rows;
	counts[ROWS_UNCHANGED] += keys;
	counts[ROWS_DUPLICATE] += rows - keys;
	delivery->keys += keys;
	delivery->live_before += keys;
}

/* Adds each key that may be live in a snapshot's scope, unless the filter knows better. */
static void
add_stored_keys(Intake *intake)
{
	const Source *source = intake->load->source;
	Store *psa = store_open(source->relation, source->layout);

	store_scan(psa);
	while (store_next(psa))
	{
		const pg_uuid_t *key = store_hash(psa, TL_KEY);
		const pg_uuid_t *scope = source->scope != NIL ? store_hash(psa, TL_GROUP) : &zero_hash;

		if (!DatumGetBool(store_value(psa, TL_DELETED)) &&
			timeline_position(psa).time <= intake->load->last_time &&
			!filter_covers(intake->filter, key) && snapshots_find(intake->snapshots, scope) != NULL)
			add_known_key(intake, key, scope);
	}
	store_close(psa);
}

void
intake_end(Intake *intake)
{
	Load *load = intake->load;

	/* Not during the scan, whose query would be the error's context. */
	if (load->first_time <= load->last_time)
	{
		check_time(load, load->first_time);
		check_time(load, load->last_time);
	}
	if (intake->snapshots == NULL)
		return;

	/* With no row to give it a time, an empty snapshot has the call's. */
	if (load->source->scope == NIL && !has_one_time(load->source) && spool_count(intake->rows) == 0)
	{
		check_time(load, load->time);
		admit_time(load, load->time);
		snapshots_announce(intake->snapshots, &zero_hash, load->time);
	}
	if (intake->filter != NULL)
		survey_filter(intake);
	if (!filter_covers_all(intake->filter))
		add_stored_keys(intake);
}
