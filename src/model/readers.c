/*
 * readers.c
 *		The views and the function that read a table's history.
 *
 * None uses a window function, since the planner would not push a join's
 * condition past it.  Payload columns come last, so that more can be added.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/query.h"
#include "model/tables.h"
#include "store/timeline.h"

static const char *const view_roles[] = {"current", "history", "changes"};

static const char current_template[] =
	"SELECT {head}{payload} FROM {table} v"
	" WHERE {live} AND NOT EXISTS (SELECT FROM {table} later WHERE {follows})";

static const char history_template[] =
	"SELECT {head}, v.dv_load_ts AS dv_valid_from,"
	"       coalesce((SELECT later.dv_load_ts FROM {table} later WHERE {follows}"
	"                  ORDER BY later.dv_load_ts LIMIT 1), " END_OF_TIME_SQL ") AS dv_valid_to,"
	"       NOT EXISTS (SELECT FROM {table} later WHERE {follows}) AS dv_is_current{payload}"
	"  FROM {table} v WHERE {live}";

static const char as_of_template[] =
	"SELECT {head}{payload} FROM {table} v"
	" WHERE {live} AND v.dv_load_ts <= $1"
	"   AND NOT EXISTS (SELECT FROM {table} later WHERE {follows} AND later.dv_load_ts <= $1)";

static const char changes_template[] =
	"SELECT {head}, v.dv_deleted, true AS dv_is_original{payload} FROM {table} v"
	" WHERE EXISTS (SELECT FROM {unapplied} later WHERE {follows})"
	" UNION ALL "
	"SELECT {head}, v.dv_deleted, false{payload} FROM {unapplied} v";

static char *
reader_query(const char *template, const HistoryTable *table)
{
	const Layout *layout = table->layout;
	const char *key = quote_identifier(layout->fields[TL_KEY].name);
	char *head = "";
	StringInfoData payload;

	initStringInfo(&payload);
	for (int i = 0; i < layout->nfields; i++)
	{
		const Field *field = &layout->fields[i];

		if (field->name == NULL || i == TL_DELETED || i == TL_GROUP ||
			(i == TL_TAG && field->type != TEXTOID))
			continue;
		if (i < TL_PAYLOAD)
			head = sql_join(head, ", ", psprintf("v.%s", quote_identifier(field->name)));
		else
			appendStringInfo(&payload, ", v.%s", quote_identifier(field->name));
	}

	return sql_fill(
		template, "table", qualified_name(table->relation), "head", head, "payload", payload.data,
		"unapplied", OidIsValid(table->unapplied) ? qualified_name(table->unapplied) : "", "live",
		layout->has_ghost ? psprintf("NOT v.dv_deleted AND v.%s <> " ZERO_HASH_SQL, key)
						  : "NOT v.dv_deleted",
		"follows",
		psprintf("later.%s = v.%s AND %s", key, key,
				 layout->fields[TL_LOAD_SEQ].name != NULL
					 ? "(later.dv_load_ts, later.dv_load_seq) > (v.dv_load_ts, v.dv_load_seq)"
					 : "later.dv_load_ts > v.dv_load_ts"),
		NULL);
}

void
view_replace(Oid view, const char *query)
{
	/* Left out, options such as security_invoker would be reset. */
	List *options =
		catalog_read("SELECT string_agg(format('%I = %L', option_name, option_value), ', ')"
					 "  FROM pg_class, pg_options_to_table(reloptions) WHERE oid = $1",
					 arg_relation(view));
	char *with = row_text(linitial(options), 0);

	run_as_owner(view, psprintf("CREATE OR REPLACE VIEW %s %s AS %s", qualified_name(view),
								with != NULL ? psprintf("WITH (%s)", with) : "", query));
}

static Oid
define_view(const HistoryTable *table, const char *role, const char *template)
{
	Oid view = part_read(table->relation, role);
	NewName name = name_of(table->relation);
	char *suffix = psprintf("_%s", role);

	if (OidIsValid(view))
	{
		view_replace(view, reader_query(template, table));
		return view;
	}
	run_as_owner(table->relation, psprintf("CREATE VIEW %s AS %s", unused_name_sql(name, suffix),
										   reader_query(template, table)));
	view = relation_named(name, suffix);
	part_record(table->relation, role, view);
	return view;
}

/* The function that returns rows of the _current view, and reads the table itself. */
static QueryRow *
find_as_of(const HistoryTable *table)
{
	List *found = catalog_read(
		"SELECT p.oid, format('%s.%I(timestamptz)', pronamespace::regnamespace, proname)"
		"  FROM pg_depend d JOIN pg_proc p ON p.oid = d.objid"
		" WHERE d.classid = 'pg_proc'::regclass AND d.refclassid = 'pg_class'::regclass AND d.refobjid = $1"
		"   AND prorettype = $2 AND proname LIKE '%\\_as\\_of'"
		"   AND pronargs = 1 AND proargtypes[0] = 'timestamptz'::regtype"
		" ORDER BY proname <> (SELECT relname || '_as_of' FROM pg_class WHERE oid = $1), p.oid LIMIT 1",
		arg_relation(table->relation),
		arg_oid(OIDOID, get_rel_type_id(part_read(table->relation, "current"))));

	return found != NIL ? linitial(found) : NULL;
}

void
readers_define(const HistoryTable *table)
{
	Oid current = define_view(table, "current", current_template);
	QueryRow *as_of = find_as_of(table);

	define_view(table, "history", history_template);
	if (OidIsValid(table->unapplied))
		define_view(table, "changes", changes_template);

	/* Declared like this, the planner inlines it. */
	run_as_owner(table->relation,
				 sql_fill("CREATE {function} RETURNS SETOF {view}"
						  " LANGUAGE sql STABLE PARALLEL SAFE BEGIN ATOMIC {query}; END",
						  "function",
						  as_of != NULL ? psprintf("OR REPLACE FUNCTION %s", row_text(as_of, 1))
										: psprintf("FUNCTION %s(timestamptz)",
												   name_sql(name_of(table->relation), "_as_of")),
						  "view", qualified_name(current), "query",
						  reader_query(as_of_template, table), NULL));
}

static List *
reader_views(const HistoryTable *table)
{
	List *views = NIL;

	for (int i = 0; i < lengthof(view_roles); i++)
	{
		Oid view = part_read(table->relation, view_roles[i]);

		if (OidIsValid(view))
			views = lappend_oid(views, view);
	}
	return views;
}

void
readers_rename_column(const HistoryTable *table, const char *old, const char *new)
{
	ListCell *cell;

	foreach(cell, reader_views(table))
		run_as_owner(lfirst_oid(cell), psprintf("ALTER VIEW %s RENAME COLUMN %s TO %s",
												qualified_name(lfirst_oid(cell)),
												quote_identifier(old), quote_identifier(new)));
}

/* The views in $1 and the function $2, each with its columns. */
#define READERS_SQL \
	"WITH readers (kind, name, col, acl, options, comment) AS (" \
	"    SELECT 'VIEW', oid::regclass::text, NULL::name, coalesce(relacl, acldefault('r', relowner))," \
	"           reloptions, obj_description(oid, 'pg_class')" \
	"      FROM pg_class WHERE oid = ANY ($1)" \
	"    UNION ALL" \
	"    SELECT 'COLUMN', attrelid::regclass::text, attname, attacl, NULL, col_description(attrelid, attnum)" \
	"      FROM pg_attribute WHERE attrelid = ANY ($1)" \
	"    UNION ALL" \
	"    SELECT 'FUNCTION', oid::regprocedure::text, NULL, coalesce(proacl, acldefault('f', proowner))," \
	"           NULL, obj_description(oid, 'pg_proc')" \
	"      FROM pg_proc WHERE oid = $2" \
	"), grants AS (" \
	"    SELECT CASE kind WHEN 'FUNCTION' THEN 'FUNCTION ' || name ELSE name END AS object," \
	"           privilege_type || coalesce(' (' || quote_ident(col) || ')', '') AS privilege," \
	"           CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role, is_grantable" \
	"      FROM readers, aclexplode(acl)" \
	") "

static List *
statements_for_readers(const HistoryTable *table, const char *query)
{
	QueryRow *as_of = find_as_of(table);

	return catalog_read(query, arg_relations(reader_views(table)),
						arg_oid(OIDOID, as_of != NULL ? row_oid(as_of, 0) : InvalidOid));
}

List *
readers_drop(const HistoryTable *table)
{
	List *statements = statements_for_readers(
		table, READERS_SQL
		"SELECT format('GRANT %s ON %s TO %s %s', privilege, object, role,"
		"              CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END) FROM grants"
		" UNION ALL "
		"SELECT format('ALTER VIEW %s SET (%I = %L)', name, option_name, option_value)"
		"  FROM readers, pg_options_to_table(options)"
		" UNION ALL "
		"SELECT format('COMMENT ON %s %s IS %L', kind, concat_ws('.', name, quote_ident(col)), comment)"
		"  FROM readers WHERE comment IS NOT NULL");
	QueryRow *as_of = find_as_of(table);
	ListCell *cell;

	if (as_of != NULL)
		run_as_owner(table->relation, psprintf("DROP FUNCTION %s", row_text(as_of, 1)));
	foreach(cell, reader_views(table))
		run_as_owner(table->relation, psprintf("DROP VIEW %s", qualified_name(lfirst_oid(cell))));
	return statements;
}

void
readers_restore(const HistoryTable *table, List *statements)
{
	ListCell *cell;

	/* Default privileges may have granted what the owner had since revoked. */
	readers_define(table);
	foreach(cell,
			list_concat(
				statements_for_readers(
					table, READERS_SQL
					"SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object, role) FROM grants"),
				statements))
		run_as_owner(table->relation, row_text(lfirst(cell), 0));
}
