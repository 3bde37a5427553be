/*
 * relation.c
 *		Making a mart's view or table, and keeping it in line with its definition.
 *
 * The relation is never dropped, so grants, comments and users' views stay.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_collation.h"
#include "commands/tablecmds.h"
#include "commands/view.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/query.h"
#include "mart/mart.h"
#include "model/tables.h"

static const char as_of_template[] =
	"CREATE {function} RETURNS SETOF {fact} LANGUAGE sql STABLE {body}";

/* It returns whole rows, so it stays as it is when the fact gains a column. */
static const char as_of_body[] = "BEGIN ATOMIC SELECT dv.fact_as_of(NULL::{fact}, $1); END";

char *
mart_query(const Mart *mart)
{
	switch (mart->kind)
	{
		case MART_DATES:
			return dates_query(mart);
		case MART_DIMENSION:
			return dimension_query(mart);
		case MART_FACT:
			return fact_query(mart, FACT_LIVE);
		default:
			return summary_query(mart);
	}
}

/* With no check of the user's rights: a source's change reaches the marts of other owners. */
static void
run_for(const Mart *mart, const char *sql)
{
	query_run(mart->owner, sql, NULL, 0);
}

static void
alter_table(const Mart *mart, const char *action)
{
	run_for(mart, psprintf("ALTER TABLE %s %s", name_sql(mart->name, ""), action));
}

static char *
column_definition(const Mart *mart, const MartColumn *column)
{
	return psprintf("%s %s", quote_identifier(column->name), type_sql(column_type(mart, column)));
}

/* Detached, it keeps its identity, yet does not stand in the way of a change of the row type. */
static void
define_as_of(const Mart *fact, const char *function, bool detached)
{
	char *name = name_sql(fact->name, "");

	run_for(fact,
			sql_fill(as_of_template, "function", function, "fact", name, "body",
					 detached
						 ? psprintf("AS %s", quote_literal_cstr(psprintf("SELECT NULL::%s", name)))
						 : sql_fill(as_of_body, "fact", name, NULL),
					 NULL));
}

/* The words after CREATE that replace a fact's _as_of, whatever its name is now; or NULL. */
static char *
as_of_replacement(const Mart *mart)
{
	List *found = catalog_read(
		"SELECT 'OR REPLACE FUNCTION ' || p.oid::regprocedure"
		"  FROM pg_depend d JOIN pg_proc p ON d.classid = p.tableoid AND d.objid = p.oid"
		" WHERE d.refclassid = p.tableoid AND d.refobjid = 'dv.fact_as_of'::regproc"
		"   AND prorettype = $1 ORDER BY p.oid LIMIT 1",
		arg_oid(OIDOID, get_rel_type_id(mart->relation)));

	return found != NIL ? row_text(linitial(found), 0) : NULL;
}

static void
create_relation(Mart *mart)
{
	char *name = name_sql(mart->name, "");
	char *columns = "";

	/* Leaves room to close versions within their page. */
	const char *storage = mart->kind == MART_DIMENSION ? " WITH (fillfactor = 85)" : "";
	ListCell *cell;

	foreach(cell, mart->columns)
		columns = sql_join(columns, ", ", column_definition(mart, lfirst(cell)));
	run_for(mart, mart->materialized ? psprintf("CREATE TABLE %s (%s)%s", name, columns, storage)
									 : psprintf("CREATE VIEW %s AS %s", name, mart_query(mart)));
	mart->relation = relation_named(mart->name, "");
	if (mart->kind == MART_FACT)
	{
		char *function = psprintf("FUNCTION %s(timestamptz)", name_sql(mart->name, "_as_of"));

		define_as_of(mart, function, false);
		run_for(mart, psprintf("COMMENT ON %s IS 'The rows of the fact that were live at a time.'",
							   function));
	}
}

static void
refuse_if_used(const Mart *mart, const MartColumn *column, AttrNumber attnum, Oid type)
{
	List *users = catalog_read(
		"SELECT coalesce((SELECT pg_describe_object('pg_class'::regclass, ev_class, 0)"
		"                   FROM pg_rewrite r WHERE classid = r.tableoid AND objid = r.oid),"
		"                pg_describe_object(classid, objid, objsubid))"
		"  FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = $1"
		"   AND refobjsubid = $2 AND (NOT $3 OR classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass))"
		" ORDER BY 1",
		arg_relation(mart->relation), arg_int(attnum), arg_bool(mart->materialized));

	if (users != NIL)
		ereport(
			ERROR,
			(errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			 errmsg("cannot change column \"%s\" of %s to type %s: %s depends on it", column->name,
					name_sql(mart->name, ""), format_type_be(type), row_text(linitial(users), 0)),
			 errhint("Drop that object, repeat this call, and create the object again.")));
}

/*
 * SQL has no command for this short of dropping the view, and with it every
 * view on any of its columns.  The view is detached, and so locked; nothing
 * uses the column; and both types are built in, so pg_depend has no row for them.
 */
static void
widen_view_column(Oid view, AttrNumber attnum, Oid type)
{
	Relation relation = table_open(view, AccessExclusiveLock);
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	HeapTuple tuple = SearchSysCacheCopyAttName(view, get_attname(view, attnum, false));
	Form_pg_attribute attribute = (Form_pg_attribute) GETSTRUCT(tuple);

	find_composite_type_dependencies(relation->rd_rel->reltype, relation, NULL);
	attribute->atttypid = type;
	attribute->attstorage = get_typstorage(type);
	attribute->attcollation = get_typcollation(type);
	get_typlenbyvalalign(type, &attribute->attlen, &attribute->attbyval, &attribute->attalign);
	CatalogTupleUpdate(attributes, &tuple->t_self, tuple);
	table_close(attributes, RowExclusiveLock);
	table_close(relation, NoLock);
	CommandCounterIncrement();
}

static void
adapt_column(const Mart *mart, const MartColumn *column)
{
	AttrNumber attnum = get_attnum(mart->relation, column->name);
	Oid type = column_type(mart, column);
	char *as_of;

	if (attnum == InvalidAttrNumber && mart->materialized)
		alter_table(mart, psprintf("ADD COLUMN %s", column_definition(mart, column)));
	if (attnum == InvalidAttrNumber || get_atttype(mart->relation, attnum) == type)
		return;

	refuse_if_used(mart, column, attnum, type);
	if ((as_of = as_of_replacement(mart)) != NULL)
		define_as_of(mart, as_of, true);
	if (mart->materialized)
		alter_table(mart, psprintf("ALTER COLUMN %s TYPE %s", quote_identifier(column->name),
								   type_sql(type)));
	else
		widen_view_column(mart->relation, attnum, type);
	if (as_of != NULL)
		define_as_of(mart, as_of, false);
}

/*
 * Gives a view another query with the same columns.  The names are looked up as
 * the extension's owner, so that a mart whose owner has lost the use of a
 * schema does not hold up a source.  The view still reads with its owner's rights.
 */
static void
exchange_query(Oid view, const char *query)
{
	int settings = NewGUCNestLevel();
	Oid user;
	int security;

	LockRelationOid(view, AccessExclusiveLock);
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(catalog_owner(),
						   security | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	override_setting("search_path", "pg_catalog, pg_temp");
	StoreViewQuery(view,
				   parse_analyze_fixedparams(linitial(raw_parser(query, RAW_PARSE_DEFAULT)), query,
											 NULL, 0, NULL),
				   true);
	CommandCounterIncrement();
	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(user, security);
}

void
mart_define(Mart *mart)
{
	ListCell *cell;

	if (!OidIsValid(mart->relation))
	{
		create_relation(mart);
		return;
	}
	foreach(cell, mart->columns)
		adapt_column(mart, lfirst(cell));
	if (mart->materialized)
		return;
	if (get_attnum(mart->relation, ((MartColumn *) llast(mart->columns))->name) ==
		InvalidAttrNumber)
		view_replace(mart->relation, mart_query(mart));
	else
		exchange_query(mart->relation, mart_query(mart));
}

void
mart_detach(const Mart *mart)
{
	char *columns = "";
	ListCell *cell;

	foreach(cell, mart->columns)
	{
		const char *name = ((MartColumn *) lfirst(cell))->name;

		columns = select_item(
			columns, psprintf("NULL::%s", type_sql(attribute_type(mart->relation, name))), name);
	}
	exchange_query(mart->relation, psprintf("SELECT %s", columns));
}

List *
mart_primary_key(const Mart *mart)
{
	Purpose purpose = mart->kind == MART_FACT ? PURPOSE_GRAIN : PURPOSE_KEY;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, mart->columns)
		if (((MartColumn *) lfirst(cell))->purpose == purpose)
			names = lappend(names, pstrdup(quote_identifier(((MartColumn *) lfirst(cell))->name)));
	return names;
}

static void
create_index(const Mart *mart, const char *columns)
{
	run_for(mart, psprintf("CREATE INDEX ON %s (%s)", name_sql(mart->name, ""), columns));
}

void
mart_index(const Mart *mart, int first_new)
{
	char *required = "";
	char *key = "";
	ListCell *cell;

	for_each_from(cell, mart->columns, first_new)
	{
		const MartColumn *column = lfirst(cell);
		const char *name = quote_identifier(column->name);

		if (column->purpose != PURPOSE_ATTRIBUTE && column->purpose != PURPOSE_MEASURE &&
			column->purpose != PURPOSE_BUSINESS_DATE)
			required = sql_join(required, ", ", psprintf("ALTER COLUMN %s SET NOT NULL", name));
		if (column->purpose == PURPOSE_DIMENSION)
			create_index(mart, name);
		else if (column->purpose == PURPOSE_GRAIN && mart->kind == MART_DIMENSION)
			create_index(mart, mart->history ? psprintf("%s, dv_valid_from", name) : name);
	}
	foreach(cell, first_new == 0 ? mart_primary_key(mart) : NIL)
		key = sql_join(key, ", ", lfirst(cell));
	if (key[0] != '\0')
		required = sql_join(required, ", ", psprintf("ADD PRIMARY KEY (%s)", key));
	if (required[0] != '\0')
		alter_table(mart, required);
	run_for(mart, psprintf("ANALYZE (SKIP_LOCKED) %s", name_sql(mart->name, "")));
}
