/*
 * layouts.h
 *		The columns and keys of each kind of generated table.
 */
#ifndef DV_LAYOUTS_H
#define DV_LAYOUTS_H

#include "catalog/model.h"

/* Hubs and links.  The keys are each hub's hash key, then the texts. */
enum
{
	TARGET_HASH,
	TARGET_LOAD_TS,
	TARGET_RECORD_SOURCE,
	TARGET_LOAD_ID,
	TARGET_KEYS
};

/*
 * What deliveries said of a key beyond its versions.  A note says that the key
 * came again as it was; or, if it is a hold, that a snapshot's row for it was
 * quarantined, so that this snapshot says nothing of it.
 */
enum
{
	NOTE_KEY,
	NOTE_LOAD_TS,
	NOTE_LOAD_SEQ,
	NOTE_LOAD_ID,
	NOTE_IS_HOLD,
	NOTE_UNCHANGED,
	NOTE_FIELDS
};

/* The snapshots that a source has loaded. */
enum
{
	SNAPSHOT_SCOPE,
	SNAPSHOT_LOAD_TS,
	SNAPSHOT_LOAD_ID,
	SNAPSHOT_HOLDS,
	SNAPSHOT_KEYS_KNOWN,
	SNAPSHOT_FIELDS
};

/* What a source's loads logged that others may not read: notes and bad rows. */
enum
{
	JOURNAL_LOAD_ID,
	JOURNAL_ENTRY, /* 0 for the load's note */
	JOURNAL_MESSAGE,
	JOURNAL_ROW_DATA,
	JOURNAL_FIELDS
};

/* What the changes to a source touched; see flow/trace.h. */
enum
{
	TRACE_CHANGE_ID,
	TRACE_ENTRY,
	TRACE_MARK_TS, /* the source's high-water mark so far */
	TRACE_MARK_SEQ,
	TRACE_TABLES,
	TRACE_COUNTS, /* for each table, how many of the keys are its own, or TRACE_EVERYTHING */
	TRACE_KEYS,
	TRACE_TIMES, /* for each key */
	TRACE_FIELDS
};

#define TRACE_EVERYTHING (-1)

/* The source rows that have ever belonged to each parent of a satellite. */
enum
{
	MEMBER_PARENT,
	MEMBER_KEY,
	MEMBER_FIELDS
};

extern Layout *target_layout(const Target *target);
extern Layout *psa_layout(const Source *source);
extern Layout *satellite_layout(const Satellite *satellite, const Source *source);
extern Layout *notes_layout(const Source *source);
extern Layout *snapshots_layout(void);
extern Layout *journal_layout(void);
extern Layout *trace_layout(void);
extern Layout *members_layout(void);

/* A timeline's payload, followed by one more column. */
extern TupleDesc payload_tupdesc(const Layout *layout, Oid last_type);

/* Could a generated table or view have a column of this name? */
extern bool is_generated_column(const char *name);

#endif
