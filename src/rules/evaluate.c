/*
 * evaluate.c
 *		Bringing a rule's history up to date.
 *
 * Each evaluation is the load of one snapshot, which replaces the one of its
 * time.  So the merges write, and the trace shows, only what came out otherwise.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "catalog/rights.h"
#include "rules/rule.h"
#include "stage/stage.h"

typedef struct Evaluation
{
	const Source *source;
	Stage *stage;
	const char *time_zone;
	List *schemas;
	bool has_schedule;
	Schedule schedule;
	TimestampTz time; /* the one at hand */
} Evaluation;

/* Taking back a key takes the turn of every rule that feeds its table; so take all in order. */
static void
wait_for_fellows(Oid rule)
{
	ListCell *cell;

	foreach(cell, catalog_read("SELECT other.source::oid"
							   "  FROM dv.catalog_mapping own"
							   "  JOIN dv.catalog_target t USING (target)"
							   "  JOIN dv.catalog_mapping other USING (target)"
							   " WHERE own.source = $1 AND t.is_derived ORDER BY 1",
							   arg_relation(rule)))
		wait_for_turn(row_oid((QueryRow *) lfirst(cell), 0));
}

static void
read_options(Evaluation *evaluation)
{
	QueryRow *row = linitial(catalog_read("SELECT every, start, time_zone, schemas"
										  "  FROM dv.catalog_rule WHERE rule = $1",
										  arg_relation(evaluation->source->relation)));

	evaluation->time_zone = row_text(row, 2);
	evaluation->schemas = row_list(row, 3);
	evaluation->has_schedule = !row->nulls[0];
	if (evaluation->has_schedule)
		evaluation->schedule =
			schedule_make(DatumGetIntervalP(row->values[0]),
						  (NullableDatum){row->values[1], row->nulls[1]}, evaluation->time_zone);
}

/* What a name means, or which day a time falls on, must not depend on who refreshes. */
static void
override_settings(const Evaluation *evaluation)
{
	char *path = "";
	ListCell *cell;

	foreach(cell, evaluation->schemas)
		path = sql_join(path, ", ", quote_identifier(lfirst(cell)));
	override_setting("search_path", sql_join(path, ", ", "pg_temp"));
	override_text_forms(evaluation->time_zone);
}

/* A function that was replaced is evaluated afresh, for all times. */
static void
follow_function(Evaluation *evaluation)
{
	const Source *before = evaluation->source;
	Oid rule = before->relation;
	Oid function = rule_function((NewName){before->staging_schema, before->staging_name});
	bool is_replaced = catalog_write("UPDATE dv.catalog_rule SET digest = $2"
									 " WHERE rule = $1 AND digest IS DISTINCT FROM $2 RETURNING 1",
									 arg_relation(rule), rule_function_digest(function)) != NIL;

	evaluation->stage = stage_reconcile(&evaluation->source, false);
	if (is_replaced || evaluation->source != before)
		rule_register(rule, list_concat(derived_inputs(rule), rule_function_inputs(function)));
}

static Times
wanted_times(const Evaluation *evaluation, const Refresh *refresh, NullableDatum until)
{
	Times times = input_deliveries(refresh);
	TimestampTz last = until.isnull ? DT_NOEND : DatumGetTimestampTz(until.value);

	if (times.count == 0)
		return times;
	if (!evaluation->has_schedule)
	{
		times.count = times_before(&times, last) + times_contain(&times, last);
		return times;
	}
	if (until.isnull)
		last = schedule_next(&evaluation->schedule, times.at[times.count - 1]);
	else if (last == DT_NOEND)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a rule with an interval cannot be refreshed until infinity"),
						errhint("Leave \"until\" out to reach the latest delivery.")));
	return schedule_times(&evaluation->schedule, times.at[0], last);
}

static void
describe_evaluation(void *argument)
{
	const Evaluation *evaluation = argument;

	errcontext("rule %s as of %s", evaluation->stage->name, timestamptz_to_str(evaluation->time));
}

/* Loads, as the snapshot of one time, the result as of another; as of DT_NOBEGIN, no rows. */
static void
evaluate(Evaluation *evaluation, TimestampTz time, TimestampTz as_of)
{
	ErrorContextCallback context = {error_context_stack, describe_evaluation, evaluation};

	evaluation->time = time;
	evaluation->stage->as_of = as_of;
	error_context_stack = &context;
	load_result(evaluation->source, evaluation->stage, time,
				as_of == time ? LOAD_REPLACES : LOAD_WITHDRAWS);
	error_context_stack = context.previous;
}

static void
evaluate_all(Evaluation *evaluation, const Times *wanted, const Times *loaded,
			 TimestampTz changed_from)
{
	TimestampTz previous = DT_NOBEGIN;
	int next_loaded = 0;

	for (int i = 0; i <= wanted->count; i++)
	{
		TimestampTz time = i < wanted->count ? wanted->at[i] : DT_NOEND;
		bool is_loaded;

		/* A snapshot that says what the one before it did leaves no rows, and can go. */
		while (next_loaded < loaded->count && loaded->at[next_loaded] < time)
			evaluate(evaluation, loaded->at[next_loaded++], previous);

		is_loaded = next_loaded < loaded->count && loaded->at[next_loaded] == time;
		next_loaded += is_loaded;
		if (i < wanted->count && (!is_loaded || time >= changed_from))
			evaluate(evaluation, time, time);
		previous = time;
	}
}

void
rule_refresh(Oid rule, NullableDatum until)
{
	Evaluation evaluation;
	Refresh *refresh;
	Times wanted;
	Times loaded;
	int settings;

	require_writable_transaction();
	require_owner(rule);
	wait_for_fellows(rule);
	evaluation = (Evaluation){source_acquire(rule)};
	read_options(&evaluation);

	settings = NewGUCNestLevel();
	override_settings(&evaluation);
	follow_function(&evaluation);

	derived_acquire(rule);
	refresh = refresh_begin(rule, NULL);
	evaluation.stage->snapshot = refresh->snapshot;
	wanted = wanted_times(&evaluation, refresh, until);
	loaded = source_deliveries(refresh, rule);

	evaluate_all(&evaluation, &wanted, &loaded, refresh->changed_from);
	AtEOXact_GUC(false, settings);
	refresh_end(refresh);
}
