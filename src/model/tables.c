/*
 * tables.c
 *		Creating the generated tables.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "model/tables.h"
#include "store/position.h"
#include "store/store.h"

void
run_as_owner(Oid relation, const char *sql)
{
	require_owner(relation);
	query_run(relation_owner(relation), sql, NULL, 0);
}

Oid
relation_named(NewName name, const char *suffix)
{
	return get_relname_relid(psprintf("%s%s", name.name, suffix),
							 get_namespace_oid(name.schema, false));
}

static char *
column_definitions(NewName table, const Layout *layout)
{
	List *names = NIL;
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < layout->nfields; i++)
	{
		const Field *field = &layout->fields[i];

		if (field->name == NULL)
			continue;
		check_name_length(field->name, "");
		if (names_contain(names, field->name))
			ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
							errmsg("%s would have two columns named \"%s\"", name_sql(table, ""),
								   field->name),
							errhint("Give each key, role and payload column a name of its own.")));
		names = lappend(names, unconstify(char *, field->name));
		appendStringInfo(&sql, "%s %s%s, ", quote_identifier(field->name), type_sql(field->type),
						 field->not_null ? " NOT NULL" : "");
	}
	return sql.data;
}

static char *
index_columns(const Layout *layout, const List *fields)
{
	char *sql = "";
	const ListCell *cell;

	foreach(cell, fields)
		sql = sql_join(sql, ", ", quote_identifier(layout->fields[lfirst_int(cell)].name));
	return sql;
}

static Datum
ghost_value(Oid type)
{
	if (type == UUIDOID)
		return UUIDPGetDatum(&zero_hash);
	if (type == TIMESTAMPTZOID)
		return TimestampTzGetDatum(GHOST_TIME);
	if (type == TEXTOID)
		return CStringGetTextDatum("SYSTEM");
	return type == BOOLOID ? BoolGetDatum(false) : Int64GetDatum(0);
}

static void
insert_ghost(Oid table, const Layout *layout)
{
	Store *store = store_open(table, layout);
	Datum *values = palloc0(layout->nfields * sizeof(Datum));
	bool *nulls = palloc(layout->nfields * sizeof(bool));

	for (int i = 0; i < layout->nfields; i++)
	{
		nulls[i] = !layout->fields[i].not_null;
		if (!nulls[i])
			values[i] = ghost_value(layout->fields[i].type);
	}
	store_insert(store, values, nulls);
	store_close(store);
}

Oid
table_create(NewName name, const char *suffix, const Layout *layout)
{
	char *sql = sql_fill("CREATE TABLE {table} ({columns}PRIMARY KEY ({key}))", "table",
						 unused_name_sql(name, suffix), "columns", column_definitions(name, layout),
						 "key", index_columns(layout, layout->primary_key), NULL);
	Oid table;

	query_run(InvalidOid, sql, NULL, 0);
	table = relation_named(name, suffix);
	if (layout->lookup != layout->primary_key)
		run_as_owner(table, psprintf("CREATE INDEX ON %s (%s)", qualified_name(table),
									 index_columns(layout, layout->lookup)));
	if (layout->has_ghost && suffix[0] == '\0')
		insert_ghost(table, layout);
	return table;
}

void
part_record(Oid owner, const char *role, Oid part)
{
	catalog_write("INSERT INTO dv.catalog_part VALUES ($1, $2, $3)", arg_relation(owner),
				  arg_text(role), arg_relation(part));
}

Oid
part_create(Oid owner, const char *role, const char *suffix, const Layout *layout)
{
	Oid part = table_create(name_of(owner), suffix, layout);

	part_record(owner, role, part);
	run_as_owner(part, psprintf("COMMENT ON TABLE %s IS 'Internal to datavault: %s.'",
								qualified_name(part), role));
	return part;
}
