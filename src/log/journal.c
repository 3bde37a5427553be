/*
 * journal.c
 *		Each source's table of bad rows and notes.
 */
#include "postgres.h"

#include "commands/sequence.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rls.h"
#include "utils/timestamp.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "log/log.h"
#include "stage/type_rule.h"

PG_FUNCTION_INFO_V1(dv_journal);

static void
write_entry(Load *load, int64 load_id, int64 entry, const text *message, const Jsonb *data)
{
	Datum values[JOURNAL_FIELDS] = {Int64GetDatum(load_id), Int64GetDatum(entry),
									PointerGetDatum(message), PointerGetDatum(data)};
	bool nulls[JOURNAL_FIELDS] = {[JOURNAL_ROW_DATA] = data == NULL};

	if (load->journal == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(load->context);

		load->journal = store_open(load->source->journal, journal_layout());
		MemoryContextSwitchTo(caller);
	}
	store_insert(load->journal, values, nulls);
}

void
journal_note(Load *load, const text *note)
{
	write_entry(load, load->id, 0, note, NULL);
}

/* A backfill has no delivery to refuse. */
static bool
quarantines(const Load *load)
{
	return load->source->quarantines || load->id == 0;
}

void
reject_row(Load *load, const BadRow *row, int64 copies)
{
	if (load->first_bad_reason == NULL)
	{
		load->first_bad_sqlstate = row->sqlstate;
		load->first_bad_reason = MemoryContextStrdup(load->context, row->reason);
		load->first_bad_time = row->time;
	}
	load->counts[ROWS_REJECTED] += copies;

	for (int64 i = 0; i < copies && quarantines(load); i++)
	{
		text *reason = cstring_to_text(row->reason);

		CHECK_FOR_INTERRUPTS();
		write_entry(load, row->load_id,
					nextval_internal(catalog_relation("journal_entry_seq"), false), reason,
					row->data);
		pfree(reason);
	}
}

void
fail_on_bad_rows(Load *load)
{
	int64 count = load->counts[ROWS_REJECTED];

	if (count == 0 || quarantines(load))
		return;
	ereport(
		ERROR,
		(errcode(load->first_bad_sqlstate),
		 errmsg_plural("source %s has %lld bad row: %s", "source %s has %lld bad rows: %s", count,
					   qualified_name(load->source->relation), (long long) count,
					   load->first_bad_reason),
		 load->by_clock || TIMESTAMP_IS_NOBEGIN(load->first_bad_time)
			 ? 0
			 : errdetail("That row's load time is %s.", timestamptz_to_str(load->first_bad_time)),
		 load->source->is_rule
			 ? errhint("Mend the rule's function, so that it returns one row for each key.")
			 : errhint(
				   "Nothing was loaded. Mend the data, or set bad rows aside with on_error => 'quarantine'.")));
}

void
journal_finish(Load *load)
{
	int64 count = load->counts[ROWS_REJECTED];

	fail_on_bad_rows(load);
	if (load->journal != NULL)
		store_close(load->journal);
	if (count > 0)
		ereport(WARNING, (errcode(ERRCODE_WARNING),
						  errmsg_plural("quarantined %lld bad row of source %s",
										"quarantined %lld bad rows of source %s", count,
										(long long) count, qualified_name(load->source->relation)),
						  errhint("See dv.errors.")));
}

/* Type json takes some values that jsonb refuses, such as "\u0000". */
static bool
fits_jsonb(Datum json)
{
	Datum value;
	bool isnull;

	return type_rule_read(type_rule_create(&(TypeForm){JSONBOID}), DatumGetTextPP(json), &value,
						  &isnull);
}

Jsonb *
row_to_jsonb(const Field *fields, int nfields, const Datum *values, const bool *nulls)
{
	Field *named = palloc(nfields * sizeof(Field));
	Datum *named_values = palloc(nfields * sizeof(Datum));
	bool *named_nulls = palloc(nfields * sizeof(bool));
	int count = 0;
	HeapTuple row;
	FmgrInfo function;

	for (int i = 0; i < nfields; i++)
	{
		if (fields[i].name == NULL)
			continue;
		named[count] = fields[i];
		if (fields[i].type == JSONOID && !nulls[i] && !fits_jsonb(values[i]))
			named[count].type = TEXTOID;
		named_values[count] = values[i];
		named_nulls[count++] = nulls[i];
	}
	row = heap_form_tuple(BlessTupleDesc(fields_tupdesc(named, count)), named_values, named_nulls);

	/* to_jsonb() learns the type of its argument from the expression. */
	fmgr_info(F_TO_JSONB, &function);
	function.fn_expr = (Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
											 list_make1(makeNullConst(RECORDOID, -1, InvalidOid)),
											 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	return DatumGetJsonbP(FunctionCall1(&function, HeapTupleGetDatum(row)));
}

/* Bad rows are source data, so they take the right to read all of the PSA. */
static bool
may_read(Oid source)
{
	bool missing = false;

	return pg_class_aclmask_ext(source, GetUserId(), ACL_SELECT, ACLMASK_ANY, &missing) != 0 &&
		   check_enable_rls(source, InvalidOid, true) != RLS_ENABLED;
}

Datum
dv_journal(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	bool wants_bad_rows = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2);
	Oid table;
	Store *journal;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0) || !may_read(PG_GETARG_OID(0)))
		return (Datum) 0;
	table = part_read(PG_GETARG_OID(0), "journal");
	if (!OidIsValid(table))
		return (Datum) 0;

	journal = store_open_unchecked(table, journal_layout(), AccessShareLock);
	if (PG_ARGISNULL(1))
		store_scan(journal);
	else
		store_seek(journal, PG_GETARG_DATUM(1), ForwardScanDirection);
	while (store_next(journal))
	{
		static const int shown[] = {JOURNAL_LOAD_ID, JOURNAL_MESSAGE, JOURNAL_ROW_DATA};
		bool is_bad_row = DatumGetInt64(store_value(journal, JOURNAL_ENTRY)) != 0;
		Datum values[lengthof(shown)];
		bool nulls[lengthof(shown)];

		/* A load's note comes first. */
		if (is_bad_row && !wants_bad_rows && !PG_ARGISNULL(1))
			break;
		if (is_bad_row != wants_bad_rows)
			continue;
		for (int i = 0; i < lengthof(shown); i++)
			values[i] = store_field(journal, shown[i], &nulls[i]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	store_close(journal);
	return (Datum) 0;
}
