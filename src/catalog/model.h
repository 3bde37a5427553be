/*
 * model.h
 *		The catalog in memory: a source, and everything that it feeds.
 *
 * Lists of columns hold ordinals, which are indexes into Source.columns.
 */
#ifndef DV_MODEL_H
#define DV_MODEL_H

#include "hash/key_hash.h"
#include "hash/row_hash.h"
#include "stage/type_rule.h"
#include "store/layout.h"

#define NO_COLUMN (-1)

/* In the key of a source, hub, link or reference table. */
#define MAX_KEY_PARTS 100

typedef enum DeliveryKind
{
	DELIVERY_SNAPSHOT,
	DELIVERY_INCREMENTAL,
	DELIVERY_CDC
} DeliveryKind;

/* The columns that are not data.  They follow the data in Source.columns. */
typedef enum Control
{
	CONTROL_LOAD_TS,
	CONTROL_SEQUENCE,
	CONTROL_OPERATION
} Control;

#define NUM_CONTROLS 3

typedef struct SourceColumn
{
	const char *name; /* NULL for a control that the source lacks */
	const char *label;
	Oid type; /* as stored; of a control, as declared */
	bool retired;
	int successor;
	int predecessor;
	bool is_key;
	TypeRule *rule;
	KeyCodec *codec;
} SourceColumn;

/* A hub or a link. */
typedef struct Target
{
	Oid relation;
	const char *hash_column;
	List *keys; /* names of the business keys, or of the dependent keys */
	bool case_sensitive;
	List *hubs; /* of Target; NIL for a hub */
	List *roles;
	bool is_derived; /* rules feed it, and no raw source may */
	int nparts; /* of its hash key */
	Layout *layout;
	TupleDesc desc;
} Target;

typedef struct Mapping
{
	Target *target;
	List *columns; /* one for each part */
} Mapping;

typedef enum SatelliteKind
{
	SATELLITE_STANDARD,
	SATELLITE_MULTI_ACTIVE,
	SATELLITE_EFFECTIVITY,
	SATELLITE_STATUS,
	SATELLITE_RECORD, /* a view, which no load feeds */
	SATELLITE_REFERENCE
} SatelliteKind;

typedef struct Satellite
{
	Oid relation;
	SatelliteKind kind;
	Mapping parent; /* a reference table has columns, but no target */
	List *payload;
	bool follows_source;
	List *driving_roles;
	bool immutable;
	bool mapped;

	Oid members; /* the source rows of each parent */
	Oid changes; /* what an immutable one did not apply */
	Layout *layout;
	Layout *members_layout;
	TupleDesc event_desc; /* the payload, then the record source */
	RowHasher *hasher;
} Satellite;

typedef struct Source
{
	Oid relation; /* the PSA table */
	bool is_rule; /* if so, its staging name is a function's */
	const char *staging_schema;
	const char *staging_name;
	DeliveryKind delivery;
	bool quarantines;
	text *record_source;
	List *key;
	List *scope;
	int record_source_column;
	text *unchanged_marker;
	List *exclude; /* names */
	List *exclude_retired;

	int ncolumns; /* of data */
	SourceColumn *columns;
	List *data_columns; /* all their ordinals */
	List *column_names; /* like columns */
	bool has_sequence;

	List *mappings; /* hubs first, in the order in which loads lock them */
	List *satellites;

	Oid notes;
	Oid snapshots;
	Oid journal;
	Oid trace;
	Layout *layout;
	Layout *notes_layout;
	TupleDesc row_desc; /* the data, then the columns that came as unchanged */
	RowHasher *hasher;
} Source;

/* The names that users and the catalog have for the enums above. */
extern const char *const delivery_names[];
extern const char *const satellite_kind_names[];

/* The index of a name in such a list, which ends in NULL, or -1. */
extern int name_index(const char *const *names, const char *name);

static inline SourceColumn *
source_control(const Source *source, Control control)
{
	return &source->columns[source->ncolumns + control];
}

/* Keys refer to a column as it first was; this is the column that deliveries fill now. */
static inline int
newest_column(const Source *source, int column)
{
	while (source->columns[column].successor != NO_COLUMN)
		column = source->columns[column].successor;
	return column;
}

static inline int
oldest_column(const Source *source, int column)
{
	while (source->columns[column].predecessor != NO_COLUMN)
		column = source->columns[column].predecessor;
	return column;
}

/* A rule may describe or relate the keys of a raw hub or link, but adds none. */
static inline bool
source_writes_target(const Source *source, const Target *target)
{
	return !source->is_rule || target->is_derived;
}

/* What dv.catalog_column calls this element of Source.columns. */
static inline int
catalog_ordinal(const Source *source, int column)
{
	return column < source->ncolumns ? column : source->ncolumns - column - 1;
}

/* These read the catalog into the current memory context. */
extern Source *source_read(Oid relation);
extern Source *source_read_alone(Oid relation); /* without what it feeds */
extern Target *target_read(Oid relation); /* or NULL */
extern Oid part_read(Oid owner, const char *role);

extern int target_count_parts(const Target *target);
extern Satellite *source_satellite(const Source *source, Oid relation);

/* Derives the layouts and hashers, once the rest is filled in. */
extern void source_complete(Source *source);
extern void target_complete(Target *target);
extern void satellite_complete(Satellite *satellite, const Source *source);

/* cache.c */

/* Waits for the source's turn.  The result lasts until the transaction ends. */
extern const Source *source_acquire(Oid relation);

/* After a change to the catalog: tells all backends, and reads it again. */
extern const Source *source_changed(Oid relation);

/* Runs a function during which user code, such as a trigger, cannot acquire the source. */
extern void source_exclusively(Oid relation, void (*function)(void *), void *argument);

/* The source's model while this process runs such a function for it; else NULL. */
extern const Source *source_in_use(Oid relation);

#endif
