/*
 * digest.h
 *		XXH3-128 of bytes that arrive in pieces.
 *
 * XXH3 is much faster on one short string than through its streaming
 * interface, and both give the same result.  So the pieces are collected, and
 * streamed only once they outgrow the buffer.
 */
#ifndef DV_DIGEST_H
#define DV_DIGEST_H

#include "utils/uuid.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct Digest
{
	XXH3_state_t stream;
	size_t used;
	bool streaming;
	char buffer[2048];
} Digest;

extern void digest_stream(Digest *digest, const char *data, size_t len);
extern void digest_finish(Digest *digest, pg_uuid_t *result);

static inline void
digest_start(Digest *digest)
{
	digest->used = 0;
	digest->streaming = false;
}

static inline void
digest_add(Digest *digest, const char *data, size_t len)
{
	size_t used = digest->used;

	if (likely(len <= sizeof(digest->buffer) - used))
	{
		digest->used = used + len;
		memcpy(digest->buffer + used, data, len);
	}
	else
		digest_stream(digest, data, len);
}

#endif
