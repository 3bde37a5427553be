/*
 * type_rule.c
 *		Hard rules: reading text as a type, in one declared form.
 *
 * Input functions guess, follow the session's settings and raise errors.  So a value is first
 * checked by its type's form, and the input function sees only the canonical text from that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"

#include "stage/type_rule.h"
#include "stage/value_form.h"

#define TAKES_FORMAT 0x01
#define TAKES_MARKS 0x02
#define TAKES_ZONE 0x04

typedef struct RuleType
{
	Oid type;
	int options;
	const char *noun;
	ValueFormMaker make_form; /* NULL for text, which is kept as it is */
	PGFunction input;
} RuleType;

static const RuleType rule_types[] = {
	{INT2OID, TAKES_MARKS, "a smallint", number_form_create, int2in},
	{INT4OID, TAKES_MARKS, "an integer", number_form_create, int4in},
	{INT8OID, TAKES_MARKS, "a bigint", number_form_create, int8in},
	{NUMERICOID, TAKES_MARKS, "a number", number_form_create, numeric_in},
	{FLOAT4OID, TAKES_MARKS, "a real number", number_form_create, float4in},
	{FLOAT8OID, TAKES_MARKS, "a double precision number", number_form_create, float8in},
	{BOOLOID, TAKES_FORMAT, "a boolean", boolean_form_create, boolin},
	{DATEOID, TAKES_FORMAT, "a date", datetime_form_create, date_in},
	{TIMEOID, TAKES_FORMAT, "a time", datetime_form_create, time_in},
	{TIMESTAMPOID, TAKES_FORMAT, "a timestamp", datetime_form_create, timestamp_in},
	{TIMESTAMPTZOID, TAKES_FORMAT | TAKES_ZONE, "a timestamp", datetime_form_create,
	 timestamptz_in},
	{UUIDOID, 0, "a UUID", uuid_form_create, uuid_in},
	{PG_LSNOID, 0, "a log sequence number", lsn_form_create, pg_lsn_in},
	{JSONOID, 0, "a JSON value", json_form_create, json_in},
	{JSONBOID, 0, "a JSON value", json_form_create, jsonb_in},
	{TEXTOID, 0, "text", NULL, NULL},
};

struct TypeRule
{
	const RuleType *type;
	const ValueForm *form; /* NULL for text */
	List *null_values;
};

static const RuleType *
find_rule_type(Oid type)
{
	for (size_t i = 0; i < lengthof(rule_types); i++)
		if (rule_types[i].type == type)
			return &rule_types[i];
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("a hard rule cannot read text as type %s", format_type_be(type)),
			 errdetail("The types are smallint, integer, bigint, numeric, real, double precision, "
					   "boolean, date, time, timestamp, timestamptz, uuid, pg_lsn, json, jsonb "
					   "and text."),
			 errhint("Choose one of them, or cast the column in a staging view.")));
}

static void
check_option(const RuleType *type, int option, const char *name, const char *value)
{
	if (value != NULL && (type->options & option) == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("%s does not apply to type %s", name, format_type_be(type->type)),
						errhint("Dates, times and booleans take a format, numbers take marks, and "
								"timestamptz takes a time zone.")));
}

/* Blanks count in text, and nowhere else. */
static TextCursor
significant_part(const TypeRule *rule, const char *start, size_t length)
{
	TextCursor whole = cursor_over(start, length);

	return rule->form == NULL ? whole : cursor_trimmed(whole);
}

TypeRule *
type_rule_create(const TypeForm *form)
{
	const RuleType *type = find_rule_type(form->type);
	TypeRule *rule = palloc0(sizeof(TypeRule));
	ListCell *cell;

	check_option(type, TAKES_FORMAT, "format", form->format);
	check_option(type, TAKES_MARKS, "decimal_mark", form->decimal_mark);
	check_option(type, TAKES_MARKS, "thousands_mark", form->thousands_mark);
	check_option(type, TAKES_ZONE, "time_zone", form->time_zone);

	rule->type = type;
	if (type->make_form != NULL)
		rule->form = type->make_form(form, type->noun);
	foreach(cell, form->null_values)
	{
		TextCursor spelling = significant_part(rule, lfirst(cell), strlen(lfirst(cell)));

		rule->null_values =
			lappend(rule->null_values, pnstrdup(spelling.at, cursor_length(spelling)));
	}
	return rule;
}

static bool
spells_null(const TypeRule *rule, TextCursor input)
{
	ListCell *cell;

	foreach(cell, rule->null_values)
	{
		TextCursor rest = input;

		if (cursor_take_string(&rest, lfirst(cell)) && cursor_done(rest))
			return true;
	}
	return rule->form != NULL && cursor_done(input);
}

bool
type_rule_read(const TypeRule *rule, const text *input, Datum *value, bool *isnull)
{
	const text *plain = pg_detoast_datum_packed(unconstify(text *, input));
	TextCursor part = significant_part(rule, VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
	StringInfoData canonical;
	bool fits;

	*value = (Datum) 0;
	*isnull = true;
	if (spells_null(rule, part))
		return true;
	if (rule->form == NULL)
	{
		*value = PointerGetDatum(plain);
		*isnull = false;
		return true;
	}

	initStringInfo(&canonical);
	fits = rule->form->canonicalize(rule->form, part, &canonical);
	if (fits)
	{
		*value = DirectFunctionCall3(rule->type->input, CStringGetDatum(canonical.data),
									 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
		*isnull = false;
	}
	pfree(canonical.data);
	return fits;
}

const char *
type_rule_describe(const TypeRule *rule)
{
	return rule->form != NULL ? rule->form->description : rule->type->noun;
}
