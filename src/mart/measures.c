/*
 * measures.c
 *		Measures, of which each name has one unit and one aggregation.
 */
#include "postgres.h"

#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/rights.h"
#include "mart/inputs.h"

PG_FUNCTION_INFO_V1(dv_add_measures);

static const char *const aggregations[] = {"sum", "avg", "min", "max", "count", NULL};

static bool
contradicts(const char *given, const char *known)
{
	return given != NULL && (known == NULL || strcmp(given, known) != 0);
}

/*
 * Takes what was left out from the measure's other uses.  Those in the same
 * schema or of the same owner count, so that nobody's sandbox holds a name.
 */
static void
conform(const Mart *fact, MartColumn *measure)
{
	ListCell *cell;

	wait_for_turn(catalog_relation("catalog_mart_column"));
	foreach(cell, catalog_read("SELECT unit, aggregation, mart"
							   "  FROM dv.catalog_mart_column JOIN pg_class c ON c.oid = mart"
							   "       JOIN pg_namespace n ON n.oid = relnamespace"
							   " WHERE purpose = 'measure' AND name = $1"
							   "   AND (relowner = $2 OR nspname = $3) ORDER BY mart::oid",
							   arg_text(measure->name), arg_oid(OIDOID, fact->owner),
							   arg_text(fact->name.schema)))
	{
		QueryRow *row = lfirst(cell);
		const char *unit = row_text(row, 0);

		if (contradicts(measure->unit, unit) || contradicts(measure->aggregation, row_text(row, 1)))
			ereport(
				ERROR,
				(errcode(ERRCODE_DUPLICATE_OBJECT),
				 errmsg("measure \"%s\" already has another definition", measure->name),
				 errdetail("In %s it has %s, and is aggregated by %s.",
						   qualified_name(row_oid(row, 2)),
						   unit != NULL ? psprintf("the unit \"%s\"", unit) : "no unit",
						   row_text(row, 1)),
				 errhint(
					 "Give this one a name of its own, with the argument \"names\" of dv.add_measures().")));
		measure->unit = unit;
		measure->aggregation = row_text(row, 1);
	}
	if (measure->aggregation == NULL)
		measure->aggregation = "sum";
}

static bool
has_aggregation(Oid type, const char *aggregation)
{
	List *name = list_make2(makeString("pg_catalog"), makeString(pstrdup(aggregation)));
	Oid function;
	Oid result;
	bool returns_set;
	int nvariadic;
	Oid variadic_type;
	Oid *declared;

	return func_get_detail(name, NIL, NIL, 1, &type, false, false, false, &function, &result,
						   &returns_set, &nvariadic, &variadic_type, &declared,
						   NULL) == FUNCDETAIL_AGGREGATE;
}

static void
check_measure(const Mart *fact, const MartColumn *measure)
{
	Oid type = getBaseType(column_source_type(measure));
	int aggregation = name_index(aggregations, measure->aggregation);

	if (aggregation < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("unknown aggregation \"%s\"", measure->aggregation),
						errhint("Use 'sum', 'avg', 'min', 'max' or 'count'.")));
	if (!has_aggregation(type, measure->aggregation))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("measure \"%s\" is of type %s, which has no %s", measure->name,
							   format_type_be(type), measure->aggregation),
						errhint("Type it with dv.type_column(), or show it as a degenerate key.")));
	if (!is_own_node(fact, mart_node(fact, measure->node)))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				 errmsg("measure \"%s\" is not at the grain of the fact", measure->name),
				 errdetail("It would be counted once for each row that shares it."),
				 errhint("Allocate it to the rows with a rule, or make a fact of its own.")));
}

void
fact_add_measures(Mart *fact, const List *columns, const List *names, const char *unit,
				  const char *aggregation)
{
	for (int i = 0; i < list_length(columns); i++)
	{
		MartColumn found = {0};
		const char *name = fact_find_source(fact, list_nth(columns, i), &found);
		MartColumn *measure = mart_add_column(
			fact, given_name(names, list_length(columns), i, name), PURPOSE_MEASURE);

		column_add_source(measure, found.node, linitial_oid(found.relations),
						  linitial(found.sources));
		measure->unit = unit;
		measure->aggregation = aggregation;
		conform(fact, measure);
		check_measure(fact, measure);
	}
}

Datum
dv_add_measures(PG_FUNCTION_ARGS)
{
	Mart *mart = mart_acquire(DatumGetObjectId(required_arg(fcinfo, 0, "fact")));
	List *measures = array_to_list(required_arg(fcinfo, 1, "measures"));

	if (mart->kind == MART_AGGREGATE)
	{
		for (int i = 2; i < PG_NARGS(); i++)
			if (!PG_ARGISNULL(i))
				ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
								errmsg("an aggregate takes its measures as its fact defines them"),
								errhint("Give only their names.")));
		aggregate_add_measures(mart, measures);
	}
	else
	{
		(void) require_mart(mart->relation, MART_FACT);
		fact_attach_satellites(mart, list_arg(fcinfo, 2));
		fact_add_measures(mart, measures, list_arg(fcinfo, 3), text_arg(fcinfo, 4),
						  text_arg(fcinfo, 5));
	}
	mart_publish(mart);
	PG_RETURN_VOID();
}
