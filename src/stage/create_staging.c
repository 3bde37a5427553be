/*
 * create_staging.c
 *		Making a staging table from a relation or from a file's header line.
 *
 * The table takes any row, so that it is the load that judges and reports a bad one.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_collation.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "model/names.h"
#include "stage/text_cursor.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static void
append_column(StringInfo columns, const char *name, const char *type)
{
	appendStringInfo(columns, "%s%s %s", columns->len > 0 ? ", " : "", quote_identifier(name),
					 type);
}

/* A domain gives way to its base type, since it would bring its constraints and default along. */
static void
append_relation_columns(StringInfo columns, Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	TupleDesc descriptor = RelationGetDescr(relation);
	AclResult rights = pg_class_aclcheck(relid, GetUserId(), ACL_SELECT);

	if (rights != ACLCHECK_OK)
		aclcheck_error(rights, get_relkind_objtype(relation->rd_rel->relkind),
					   RelationGetRelationName(relation));
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		int32 typmod = attribute->atttypmod;
		Oid type;

		if (attribute->attisdropped)
			continue;
		type = getBaseTypeAndTypmod(attribute->atttypid, &typmod);
		append_column(columns, NameStr(attribute->attname), format_type_with_typemod(type, typmod));
	}
	relation_close(relation, NoLock);
}

/* Takes a field as COPY's CSV format would, and leaves the delimiter or line end after it. */
static char *
take_header_name(TextCursor *line, char delimiter)
{
	StringInfoData field;
	TextCursor name;
	bool quoted = false;

	initStringInfo(&field);
	while (!cursor_done(*line) &&
		   (quoted || (*line->at != delimiter && *line->at != '\r' && *line->at != '\n')))
	{
		if (quoted && cursor_take_string(line, "\"\""))
			appendStringInfoChar(&field, '"');
		else if (cursor_take_char(line, '"'))
			quoted = !quoted;
		else
			appendStringInfoChar(&field, *line->at++);
	}
	if (quoted)
		ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
						errmsg("the header has a quote that is not closed"),
						errhint("Put a name that has a quote in quotes, and double its own.")));
	name = cursor_trimmed(cursor_over(field.data, field.len));
	return str_tolower(name.at, cursor_length(name), DEFAULT_COLLATION_OID);
}

static void
check_header_name(const char *name, List *earlier)
{
	int position = list_length(earlier) + 1;
	int namesake = names_search(earlier, name);

	if (name[0] == '\0')
		ereport(ERROR, (errcode(ERRCODE_INVALID_NAME),
						errmsg("column %d of the header has no name", position),
						errhint("Check that this is the header line, and name every column.")));
	if (strlen(name) >= NAMEDATALEN)
		ereport(ERROR, (errcode(ERRCODE_NAME_TOO_LONG),
						errmsg("the name of column %d of the header is too long", position),
						errdetail("\"%s\" has more than %d bytes.", name, NAMEDATALEN - 1),
						errhint("Check the delimiter, or pass the header with a shorter name.")));
	if (namesake >= 0)
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("columns %d and %d of the header are both named \"%s\"",
							   namesake + 1, position, name),
						errhint("Pass the header with another name for one of them.")));
}

static void
append_header_columns(StringInfo columns, const char *header, const char *delimiter)
{
	TextCursor line = cursor_over(header, strlen(header));
	List *names = NIL;

	if (strlen(delimiter) != 1 || strchr("\"\r\n", delimiter[0]) != NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("\"%s\" cannot be a delimiter", delimiter),
						errhint("Give one single-byte character, as for COPY; a tab is E'\\t'.")));
	cursor_take_string(&line, BYTE_ORDER_MARK);
	do
	{
		char *name = take_header_name(&line, delimiter[0]);

		check_header_name(name, names);
		names = lappend(names, name);
		append_column(columns, name, "pg_catalog.text");
	} while (cursor_take_char(&line, delimiter[0]));
}

PG_FUNCTION_INFO_V1(dv_create_staging);

Datum
dv_create_staging(PG_FUNCTION_ARGS)
{
	NewName table = new_name(required_text_arg(fcinfo, 0, "name"), "");
	StringInfoData columns;

	if (PG_ARGISNULL(1) == PG_ARGISNULL(2))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("a staging table takes its columns from a relation or a header"),
						errhint("Give either like_relation or header.")));

	initStringInfo(&columns);
	if (PG_ARGISNULL(2))
		append_relation_columns(&columns, PG_GETARG_OID(1));
	else
		append_header_columns(&columns, text_arg(fcinfo, 2),
							  required_text_arg(fcinfo, 3, "delimiter"));

	SPI_connect();
	SPI_execute(psprintf("CREATE TABLE %s (%s)", name_sql(table, ""), columns.data), false, 0);
	SPI_finish();
	PG_RETURN_OID(get_relname_relid(table.name, get_namespace_oid(table.schema, false)));
}
