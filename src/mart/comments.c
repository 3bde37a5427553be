/*
 * comments.c
 *		The descriptions that BI tools show for a mart and its columns.
 *
 * Each is written once, so what the owner puts in its place stays.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "commands/comment.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "mart/mart.h"

static const char *
relation_comment(const Mart *mart)
{
	const char *base = mart->kind == MART_DATES ? NULL : qualified_name(mart_base(mart));

	switch (mart->kind)
	{
		case MART_DATES:
			return "Date dimension: a row per day.";
		case MART_DIMENSION:
			return psprintf("Dimension of %s: a row per %s.", base,
							mart->history ? "version of each key" : "key");
		case MART_FACT:
			return psprintf("Fact: a row per live row of %s.", base);
		case MART_AGGREGATE:
			return psprintf("Aggregate of %s.", base);
		default:
			return psprintf("The fact %s with the attributes of its dimensions.", base);
	}
}

/* The source's own comment, or else where the value comes from. */
static const char *
source_comment(const MartColumn *column)
{
	Oid relation = linitial_oid(column->relations);
	const char *source = linitial(column->sources);
	const char *comment = GetComment(relation, RelationRelationId, get_attnum(relation, source));

	return comment != NULL ? comment : psprintf("From %s of %s.", source, qualified_name(relation));
}

static const char *
measure_comment(const Mart *mart, const MartColumn *column)
{
	const char *unit = column->unit != NULL ? psprintf(" in %s", column->unit) : "";

	if (mart->kind == MART_AGGREGATE)
		return psprintf("The %s of %s%s.", column->aggregation, column->name, unit);
	return psprintf("Measure%s, aggregated by %s. %s", unit, column->aggregation,
					source_comment(column));
}

static const char *
column_comment(const Mart *mart, const MartColumn *column)
{
	if (mart->kind == MART_DATES)
		return date_column_comment(column->place);
	switch (column->purpose)
	{
		case PURPOSE_KEY:
			return mart->kind == MART_DIMENSION
					   ? "The key that facts refer to. All zeros for the unknown member."
					   : "The hash of the grouped columns.";
		case PURPOSE_GRAIN:
			return psprintf("Identifies the row of %s.", qualified_name(mart_base(mart)));
		case PURPOSE_VALID_FROM:
			return "When this version began.";
		case PURPOSE_VALID_TO:
			return "When this version ended, exclusive. 9999-12-31 while it is open.";
		case PURPOSE_IS_CURRENT:
			return "Whether this version is open.";
		case PURPOSE_DELETED:
			return "Whether the key was deleted in its sources, so that these are its last values.";
		case PURPOSE_BUSINESS_DATE:
			return psprintf("The date at which the dimensions are taken. %s",
							source_comment(column));
		case PURPOSE_DIMENSION:
			return psprintf("Refers to %s.", qualified_name(column->dimension));
		case PURPOSE_MEASURE:
			return measure_comment(mart, column);
		case PURPOSE_ROW_COUNT:
			return "How many rows of the fact this row stands for.";
		default:
			return source_comment(column);
	}
}

void
mart_comment(const Mart *mart, int first_new)
{
	ListCell *cell;

	if (first_new == 0)
		CreateComments(mart->relation, RelationRelationId, 0, relation_comment(mart));
	for_each_from(cell, mart->columns, first_new)
	{
		const MartColumn *column = lfirst(cell);

		CreateComments(mart->relation, RelationRelationId, get_attnum(mart->relation, column->name),
					   column_comment(mart, column));
	}
}
