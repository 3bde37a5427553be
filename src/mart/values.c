/*
 * values.c
 *		The type and the SQL of a mart's column.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "mart/mart.h"

Oid
attribute_type(Oid relation, const char *name)
{
	Oid type = get_atttype(relation, get_attnum(relation, name));

	if (!OidIsValid(type))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("%s was altered outside datavault", qualified_name(relation)),
				 errdetail("It needs a column \"%s\".", name), errhint("Reverse that change.")));
	return type;
}

static Oid
source_type(const MartColumn *column, int source)
{
	return attribute_type(list_nth_oid(column->relations, source),
						  list_nth(column->sources, source));
}

Oid
column_source_type(const MartColumn *column)
{
	Oid type = source_type(column, 0);

	for (int i = 1; i < list_length(column->sources); i++)
		if (type_widens_to(type, source_type(column, i)))
			type = source_type(column, i);
	return type;
}

static Oid
aggregation_type(const char *aggregation, Oid type)
{
	List *rows = query_run(InvalidOid,
						   psprintf("SELECT pg_typeof(%s(NULL::%s))", quote_identifier(aggregation),
									type_sql(getBaseType(type))),
						   NULL, 0);

	return row_oid((QueryRow *) linitial(rows), 0);
}

static Oid
natural_type(const Mart *mart, const MartColumn *column)
{
	if (mart->kind == MART_DATES)
		return date_column_type(column->place);
	switch (column->purpose)
	{
		case PURPOSE_KEY:
			return UUIDOID;
		case PURPOSE_VALID_FROM:
		case PURPOSE_VALID_TO:
			return TIMESTAMPTZOID;
		case PURPOSE_IS_CURRENT:
		case PURPOSE_DELETED:
			return BOOLOID;
		case PURPOSE_ROW_COUNT:
			return INT8OID;
		case PURPOSE_DIMENSION:
			return get_atttype(column->dimension, 1);
		default:
			return mart->kind == MART_AGGREGATE && column->purpose == PURPOSE_MEASURE
					   ? aggregation_type(column->aggregation, column_source_type(column))
					   : column_source_type(column);
	}
}

/* Once a column is there, its type changes only to hold values that it otherwise could not. */
Oid
column_type(const Mart *mart, const MartColumn *column)
{
	Oid natural = natural_type(mart, column);
	Oid present = get_atttype(mart->relation, get_attnum(mart->relation, column->name));

	if (!OidIsValid(present) ||
		(type_widens_to(present, natural) && !type_widens_to(natural, present)))
		return natural;
	return present;
}

char *
column_value(const MartColumn *column, const List *sources, Oid type)
{
	char *values = "";

	for (int i = 0; i < list_length(sources); i++)
	{
		Oid own = source_type(column, i);
		char *value = list_nth(sources, i);

		if (type_widens_to(own, type))
			value = psprintf("%s::%s", value, type_sql(type));
		else if (own != type)
			value = psprintf("dv.convert_or_null(%s, NULL::%s)", value, type_sql(type));
		values = sql_join(values, ", ", value);
	}
	return list_length(sources) > 1 ? psprintf("coalesce(%s)", values) : values;
}

char *
select_item(const char *list, const char *value, const char *name)
{
	return sql_join(list, ", ", psprintf("%s AS %s", value, quote_identifier(name)));
}

const char *
key_column(Oid table)
{
	return quote_identifier(get_attname(table, 1, false));
}

bool
has_sequence(Oid table)
{
	return get_attnum(table, "dv_load_seq") != InvalidAttrNumber;
}

char *
version_order(Oid table, const char *direction)
{
	return sql_fill(has_sequence(table) ? "v.dv_load_ts {way}, v.dv_load_seq {way}"
										: "v.dv_load_ts {way}",
					"way", direction, NULL);
}
