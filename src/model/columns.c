/*
 * columns.c
 *		Changing a source's column in every table and view that has it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "catalog/layouts.h"
#include "catalog/query.h"
#include "mart/drift.h"
#include "model/columns.h"
#include "model/mapping.h"
#include "model/tables.h"

void
check_data_column_name(const char *name)
{
	if (is_generated_column(name))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("column name \"%s\" is reserved for a generated column", name),
						errhint("Give it another name, in a staging view if need be.")));
}

void
check_column_count(const Source *source, int ncolumns)
{
	int limit = MaxHeapAttributeNumber - HISTORY_VIEW_COLUMNS - source->has_sequence;

	if (ncolumns > limit)
		ereport(ERROR,
				(errcode(ERRCODE_TOO_MANY_COLUMNS),
				 errmsg("a source cannot have more than %d data columns", limit),
				 errdetail("Its views need the rest of the server's %d.", MaxHeapAttributeNumber),
				 errhint("Split it into two sources with staging views.")));
}

void
column_record(Oid source, int ordinal, const char *name, const char *label, Oid control_type)
{
	catalog_write("INSERT INTO dv.catalog_column (source, ordinal, name, label, control_type)"
				  " VALUES ($1, $2, $3, $4, $5)",
				  arg_relation(source), arg_int(ordinal), arg_text(name), arg_text(label),
				  arg_oid(REGTYPEOID, control_type));
}

void
column_record_rule(const Source *source, int column, const TypeForm *form)
{
	catalog_write("UPDATE dv.catalog_column"
				  "   SET (rule_type, format, decimal_mark, thousands_mark, time_zone, null_values)"
				  "       = ($3, $4, $5, $6, $7, $8)"
				  " WHERE source = $1 AND ordinal = $2",
				  arg_relation(source->relation), arg_int(catalog_ordinal(source, column)),
				  arg_oid(REGTYPEOID, form->type), arg_text(form->format),
				  arg_text(form->decimal_mark), arg_text(form->thousands_mark),
				  arg_text(form->time_zone), arg_texts(form->null_values));
}

static HistoryTable *
history_table(Oid relation, const Layout *layout, Oid unapplied)
{
	HistoryTable *table = palloc(sizeof(HistoryTable));

	*table = (HistoryTable){relation, layout, unapplied};
	return table;
}

/* The PSA, and the satellites with this column in their payload. */
static List *
tables_with(const Source *source, int column)
{
	List *tables = list_make1(history_table(source->relation, source->layout, InvalidOid));
	ListCell *cell;

	foreach(cell, source->satellites)
	{
		const Satellite *satellite = lfirst(cell);

		if (list_member_int(satellite->payload, column))
			tables = lappend(
				tables, history_table(satellite->relation, satellite->layout, satellite->changes));
	}
	return tables;
}

static void
alter_table(const HistoryTable *table, const char *action)
{
	run_as_owner(table->relation,
				 psprintf("ALTER TABLE %s %s", qualified_name(table->relation), action));
	if (OidIsValid(table->unapplied))
		run_as_owner(table->unapplied,
					 psprintf("ALTER TABLE %s %s", qualified_name(table->unapplied), action));
}

/* Detached, a record-tracking view keeps its identity, yet lets the column change. */
static void
define_record_tracking(const Source *source, int column, bool detached)
{
	ListCell *cell;

	foreach(cell, source->satellites)
	{
		const Satellite *satellite = lfirst(cell);

		if (satellite->kind == SATELLITE_RECORD &&
			list_member_int(satellite->parent.columns, oldest_column(source, column)))
			view_replace(satellite->relation,
						 record_tracking_query(source, &satellite->parent, detached));
	}
}

static void
check_name_is_free(const HistoryTable *table, const char *name)
{
	if (get_attnum(table->relation, name) != InvalidAttrNumber)
		ereport(ERROR,
				(errcode(ERRCODE_DUPLICATE_COLUMN),
				 errmsg("%s already has a column \"%s\"", qualified_name(table->relation), name),
				 errhint("Give the source's column another name, in a staging view if need be.")));
}

/* If the column is in a business key, now or when a satellite is mapped again. */
static void
check_type_suits_keys(const Source *source, int column, const char *name, Oid type)
{
	List *mappings = list_copy(source->mappings);
	ListCell *cell;

	foreach(cell, source->satellites)
		if (((Satellite *) lfirst(cell))->parent.target != NULL)
			mappings = lappend(mappings, &((Satellite *) lfirst(cell))->parent);
	foreach(cell, mappings)
		if (list_member_int(((Mapping *) lfirst(cell))->columns, oldest_column(source, column)))
			check_business_key_type(source, name, type);
}

static char *
unused_label(const Source *source, const char *name)
{
	List *labels = NIL;
	char *label = pstrdup(name);

	for (int i = 0; i < source->ncolumns; i++)
		labels = lappend(labels, unconstify(char *, source->columns[i].label));
	for (int generation = 2; names_contain(labels, label); generation++)
		label = psprintf("%s#%d", name, generation);
	return label;
}

const Source *
column_add(const Source *source, const char *name, Oid type, int predecessor)
{
	int column = source->ncolumns;
	char *action = psprintf("ADD COLUMN %s %s", quote_identifier(name), type_sql(type));
	HistoryTable *psa = history_table(source->relation, source->layout, InvalidOid);
	ListCell *cell;

	check_data_column_name(name);
	check_column_count(source, column + 1);
	if (predecessor != NO_COLUMN)
		check_type_suits_keys(source, predecessor, name, type);
	check_name_is_free(psa, name);
	alter_table(psa, action);

	column_record(source->relation, column, name, unused_label(source, name), InvalidOid);
	catalog_write(
		"WITH satellites AS ("
		"    UPDATE dv.catalog_satellite SET payload = payload || $2"
		"     WHERE source = $1 AND ($3 = ANY (payload) OR $3 IS NULL AND follows_source))"
		"UPDATE dv.catalog_column SET successor = $2 WHERE source = $1 AND ordinal = $3",
		arg_relation(source->relation), arg_int(column), arg_ordinal(predecessor));
	source = source_changed(source->relation);

	foreach(cell, tables_with(source, column))
	{
		const HistoryTable *table = lfirst(cell);

		if (table->relation != source->relation)
		{
			check_name_is_free(table, name);
			alter_table(table, action);
		}
		readers_define(table);
		if (predecessor != NO_COLUMN)
			marts_follow_successor(table->relation, source->columns[predecessor].name, name);
	}
	define_record_tracking(source, column, false);
	return source;
}

const Source *
column_rename(const Source *source, int column, const char *name)
{
	const char *old = source->columns[column].name;
	ListCell *cell;

	if (column < source->ncolumns)
	{
		check_data_column_name(name);
		foreach(cell, tables_with(source, column))
		{
			check_name_is_free(lfirst(cell), name);
			marts_hold(((HistoryTable *) lfirst(cell))->relation, old);
			alter_table(lfirst(cell), psprintf("RENAME COLUMN %s TO %s", quote_identifier(old),
											   quote_identifier(name)));
			readers_rename_column(lfirst(cell), old, name);
			marts_rename_source(((HistoryTable *) lfirst(cell))->relation, old, name);
		}
	}
	catalog_write("UPDATE dv.catalog_column SET name = $3 WHERE source = $1 AND ordinal = $2",
				  arg_relation(source->relation), arg_int(catalog_ordinal(source, column)),
				  arg_text(name));
	return source_changed(source->relation);
}

const Source *
column_set_retired(const Source *source, int column, bool retired)
{
	catalog_write("UPDATE dv.catalog_column SET retired = $3 WHERE source = $1 AND ordinal = $2",
				  arg_relation(source->relation), arg_int(column), arg_bool(retired));
	return source_changed(source->relation);
}

bool
column_is_unused(const Source *source, int column)
{
	int settings = NewGUCNestLevel();
	bool unused = true;
	ListCell *cell;

	/* Values that a policy hid would be lost; this makes that an error. */
	override_setting("row_security", "off");

	/* The test is on the value itself, not on the fields of a composite. */
	foreach(cell, tables_with(source, column))
		unused =
			unused && query_run(InvalidOid,
								psprintf("SELECT FROM %s WHERE num_nonnulls(%s) > 0 LIMIT 1",
										 qualified_name(((HistoryTable *) lfirst(cell))->relation),
										 quote_identifier(source->columns[column].name)),
								NULL, 0) == NIL;
	AtEOXact_GUC(false, settings);
	return unused;
}

/* Returns, for each table, the statements that restore its readers. */
static List *
alter_types(const Source *source, int column, Oid type)
{
	const SourceColumn *definition = &source->columns[column];
	const char *name = quote_identifier(definition->name);
	char *action = psprintf("ALTER COLUMN %s TYPE %s USING %s::%s", name, type_sql(type),
							type_widens_to(definition->type, type) ? name : "NULL", type_sql(type));
	List *saved = NIL;
	ListCell *cell;

	define_record_tracking(source, column, true);
	foreach(cell, tables_with(source, column))
	{
		saved = lappend(saved, readers_drop(lfirst(cell)));
		alter_table(lfirst(cell), action);
	}
	return saved;
}

const Source *
column_change_type(const Source *source, int column, Oid type)
{
	MemoryContext context = CurrentMemoryContext;
	char *change = psprintf("column \"%s\" of source %s to type %s", source->columns[column].name,
							qualified_name(source->relation), format_type_be(type));
	List *volatile saved = NIL;
	List *relations = NIL;
	const Source *changed;
	ListCell *table;
	ListCell *statements;

	check_type_suits_keys(source, column, source->columns[column].name, type);
	foreach(table, tables_with(source, column))
		relations = lappend_oid(relations, ((HistoryTable *) lfirst(table))->relation);
	marts_detach(relations, source->columns[column].name);
	PG_TRY();
	{
		saved = alter_types(source, column, type);
	}
	PG_CATCH();
	{
		ErrorData *error;

		/* The server's detail names what is in the way; its hint, CASCADE, does not apply. */
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		if (error->detail == NULL || (error->sqlerrcode != ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST &&
									  error->sqlerrcode != ERRCODE_FEATURE_NOT_SUPPORTED))
			PG_RE_THROW();
		FlushErrorState();
		ereport(ERROR,
				(errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				 errmsg("cannot change %s: %.*s", change, (int) strcspn(error->detail, "\n"),
						error->detail),
				 strchr(error->detail, '\n') != NULL ? errdetail_internal("%s", error->detail) : 0,
				 errhint("Drop that object, repeat this call, and create the object again.")));
	}
	PG_END_TRY();

	changed = source_changed(source->relation);
	forboth(table, tables_with(changed, column), statements, saved)
		readers_restore(lfirst(table), lfirst(statements));
	define_record_tracking(changed, column, false);
	marts_attach(relations, changed->columns[column].name);
	return changed;
}
