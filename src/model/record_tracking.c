/*
 * record_tracking.c
 *		The view that lists, for each key, the deliveries that carried it.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/query.h"
#include "model/tables.h"

/* A version was in every snapshot up to the next, but those that quarantined its key. */
static const char snapshot_rows[] =
	"SELECT {parent}, s.dv_load_ts, v.dv_record_source"
	"  FROM {psa} v"
	"  JOIN {snapshots} s ON s.dv_scope = {scope} AND s.dv_load_ts >= v.dv_load_ts"
	"   AND s.dv_load_ts < coalesce((SELECT min(later.dv_load_ts) FROM {psa} later"
	"                                 WHERE later.dv_key = v.dv_key"
	"                                   AND later.dv_load_ts > v.dv_load_ts), " END_OF_TIME_SQL ")"
	" WHERE NOT v.dv_deleted"
	"   AND NOT EXISTS (SELECT FROM {notes} n"
	"                    WHERE n.dv_key = v.dv_key AND n.dv_load_ts = s.dv_load_ts)";

/* Elsewhere, a version came once, and again with each note while it was in effect. */
static const char change_rows[] =
	"SELECT {parent}, v.dv_load_ts, v.dv_record_source FROM {psa} v WHERE NOT v.dv_deleted"
	" UNION ALL "
	"SELECT {parent}, n.dv_load_ts, v.dv_record_source"
	"  FROM {notes} n,"
	"       LATERAL (SELECT {columns} FROM {psa} v WHERE v.dv_key = n.dv_key AND {precedes}"
	"                 ORDER BY {latest_first} LIMIT 1) v"
	" WHERE NOT v.dv_deleted";

static const char view_template[] =
	"SELECT parent AS {hash}, dv_load_ts, min(dv_record_source COLLATE \"C\") AS dv_record_source"
	"  FROM ({rows}) AS carried (parent, dv_load_ts, dv_record_source)"
	" WHERE parent <> " ZERO_HASH_SQL " GROUP BY parent, dv_load_ts";

static const char detached_template[] =
	"SELECT NULL::uuid AS {hash}, NULL::timestamptz AS dv_load_ts,"
	"       NULL::text COLLATE \"C\" AS dv_record_source";

static bool
part_is_case_sensitive(const Target *target, int part)
{
	ListCell *cell;

	foreach(cell, target->hubs)
	{
		const Target *hub = lfirst(cell);

		if (part < hub->nparts)
			return hub->case_sensitive;
		part -= hub->nparts;
	}
	return target->case_sensitive;
}

char *
record_tracking_query(const Source *source, const Mapping *parent, bool detached)
{
	const char *hash = quote_identifier(parent->target->hash_column);
	bool is_snapshot = source->delivery == DELIVERY_SNAPSHOT;
	char *columns = "v.dv_deleted, v.dv_record_source";
	Bitmapset *selected = NULL;
	char *parts = "";
	char *rows;
	ListCell *cell;

	if (detached)
		return sql_fill(detached_template, "hash", hash, NULL);

	foreach(cell, parent->columns)
	{
		char *generations = "";

		for (int i = lfirst_int(cell); i != NO_COLUMN; i = source->columns[i].successor)
		{
			char *column = psprintf("v.%s", quote_identifier(source->columns[i].name));

			if (!bms_is_member(i, selected))
				columns = sql_join(columns, ", ", column);
			selected = bms_add_member(selected, i);
			generations = sql_join(
				generations, ", ",
				psprintf("dv.key_text(%s, %s)", column,
						 part_is_case_sensitive(parent->target, foreach_current_index(cell))
							 ? "true"
							 : "false"));
		}
		parts = sql_join(parts, ", ", psprintf("coalesce(%s)", generations));
	}

	rows = sql_fill(
		is_snapshot ? snapshot_rows : change_rows, "parent", psprintf("dv.hash_key(%s)", parts),
		"columns", columns, "psa", qualified_name(source->relation), "notes",
		qualified_name(source->notes), "snapshots",
		is_snapshot ? qualified_name(source->snapshots) : "", "scope",
		source->scope != NIL ? "v.dv_scope" : ZERO_HASH_SQL, "precedes",
		source->has_sequence ? "(v.dv_load_ts, v.dv_load_seq) < (n.dv_load_ts, n.dv_load_seq)"
							 : "v.dv_load_ts < n.dv_load_ts",
		"latest_first",
		source->has_sequence ? "v.dv_load_ts DESC, v.dv_load_seq DESC" : "v.dv_load_ts DESC", NULL);
	return sql_fill(view_template, "hash", hash, "rows", rows, NULL);
}
