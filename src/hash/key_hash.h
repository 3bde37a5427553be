/*
 * key_hash.h
 *		The recipe of hash keys: values become parts, parts become a hash.
 */
#ifndef DV_KEY_HASH_H
#define DV_KEY_HASH_H

#include "utils/uuid.h"

/* One part of a key as UTF-8 text, not terminated.  Missing if data is NULL. */
typedef struct KeyPart
{
	const char *data;
	int len;
} KeyPart;

#define MISSING_KEY_PART ((KeyPart){NULL, 0})

/* Turns the values of one type into parts. */
typedef struct KeyCodec KeyCodec;

/* Takes every type: a source's key may be a float, though a hub's may not. */
extern KeyCodec *key_codec_create(Oid type);
extern bool type_can_be_business_key(Oid type);

/* A result points into its input or into the current memory context. */
extern KeyPart key_part_exact(KeyCodec *codec, Datum value);
extern KeyPart key_part_trim(KeyPart part);
extern KeyPart key_part_upper(KeyPart part);

/* The part, which must not be missing, in the database's encoding. */
extern text *key_part_to_text(KeyPart part);

/* Hashes the parts as they are, so an untrimmed empty one is not missing. */
extern void key_hash(const KeyPart *parts, int nparts, pg_uuid_t *result);

#endif
