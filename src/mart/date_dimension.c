/*
 * date_dimension.c
 *		dv.create_date_dimension(), and the key by which a fact refers to a day.
 *
 * A day's key is yyyymmdd.  Three more members take the dates that the table
 * does not have, so that a fact computes its key without looking.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "mart/mart.h"

PG_FUNCTION_INFO_V1(dv_create_date_dimension);

#define UNKNOWN_KEY "0"
#define EARLIER_KEY "1"
#define LATER_KEY "99999999"

static const struct
{
	const char *name;
	Oid type;
	const char *value; /* of the timestamp d */
	const char *comment;
} date_columns[] = {
	{NULL, INT4OID, "key",
	 "The day as yyyymmdd. 0 is unknown, 1 any earlier day than the first, 99999999 any later."},
	{"date", DATEOID, "d", "The day."},
	{"label", TEXTOID, "label", "The day as yyyy-mm-dd, or Unknown, Earlier or Later."},
	{"year", INT4OID, "extract(year FROM d)", "The calendar year."},
	{"quarter", INT4OID, "extract(quarter FROM d)", "The quarter, 1 to 4."},
	{"month", INT4OID, "extract(month FROM d)", "The month, 1 to 12."},
	{"month_name", TEXTOID, "to_char(d, 'FMMonth')", "The month's English name."},
	{"year_month", TEXTOID, "to_char(d, 'YYYY-MM')", "The month as yyyy-mm."},
	{"day", INT4OID, "extract(day FROM d)", "The day of the month."},
	{"day_of_year", INT4OID, "extract(doy FROM d)", "The day of the year, from 1."},
	{"day_of_week", INT4OID, "extract(isodow FROM d)", "Monday is 1, Sunday 7."},
	{"day_name", TEXTOID, "to_char(d, 'FMDay')", "The weekday's English name."},
	{"is_weekend", BOOLOID, "extract(isodow FROM d) > 5", "Whether it is a Saturday or Sunday."},
	{"iso_year", INT4OID, "extract(isoyear FROM d)", "The year that the ISO week belongs to."},
	{"iso_week", INT4OID, "extract(week FROM d)", "The ISO 8601 week, 1 to 53."},
};

static const char dates_template[] =
	"SELECT {columns} FROM ("
	"    SELECT to_char(d, 'YYYYMMDD')::int, to_char(d, 'YYYY-MM-DD'), d"
	"      FROM generate_series({first}::timestamp, {last}::timestamp, '1 day') d"
	"    UNION ALL"
	"    VALUES (" UNKNOWN_KEY ", 'Unknown', NULL::timestamp), (" EARLIER_KEY ", 'Earlier', NULL),"
	"           (" LATER_KEY ", 'Later', NULL)"
	") days (key, label, d) ORDER BY key";

static const char key_template[] =
	"CASE WHEN {date} IS NULL THEN " UNKNOWN_KEY " WHEN {date} < {first} THEN " EARLIER_KEY
	"     WHEN {date} > {last} THEN " LATER_KEY
	"     ELSE (date_part('year', {date}) * 10000 + date_part('month', {date}) * 100"
	"           + date_part('day', {date}))::int END";

Oid
date_column_type(int place)
{
	return date_columns[place].type;
}

const char *
date_column_comment(int place)
{
	return date_columns[place].comment;
}

static char *
date_sql(DateADT date)
{
	int year;
	int month;
	int day;

	j2date(date + POSTGRES_EPOCH_JDATE, &year, &month, &day);
	return psprintf("'%04d-%02d-%02d'::date", year, month, day);
}

char *
dates_query(const Mart *dates)
{
	char *columns = "";

	for (int i = 0; i < list_length(dates->columns); i++)
		columns =
			sql_join(columns, ", ",
					 psprintf("(%s)::%s", date_columns[i].value, type_sql(date_columns[i].type)));
	return sql_fill(dates_template, "columns", columns, "first", date_sql(dates->first_date),
					"last", date_sql(dates->last_date), NULL);
}

char *
date_key(const Mart *dates, const char *date)
{
	return sql_fill(key_template, "date", date, "first", date_sql(dates->first_date), "last",
					date_sql(dates->last_date), NULL);
}

Datum
dv_create_date_dimension(PG_FUNCTION_ARGS)
{
	Mart *dates = mart_begin(required_text_arg(fcinfo, 0, "name"), MART_DATES, InvalidOid, true);

	dates->first_date = DatumGetDateADT(required_arg(fcinfo, 1, "first"));
	dates->last_date = DatumGetDateADT(required_arg(fcinfo, 2, "last"));
	if (dates->first_date > dates->last_date ||
		dates->first_date < date2j(1, 1, 1) - POSTGRES_EPOCH_JDATE ||
		dates->last_date > date2j(9999, 12, 31) - POSTGRES_EPOCH_JDATE)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid range for a date dimension"),
				 errhint("Give a first and a last day, in that order, in the years 1 to 9999.")));

	mart_add_column(dates, psprintf("%s_key", name_stem(dates->name.name)), PURPOSE_KEY);
	for (int i = 1; i < lengthof(date_columns); i++)
		mart_add_column(dates, date_columns[i].name, PURPOSE_ATTRIBUTE);
	PG_RETURN_OID(mart_publish(dates));
}
