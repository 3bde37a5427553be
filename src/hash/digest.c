/*
 * digest.c
 *		XXH3-128 of bytes that arrive in pieces.
 */
#include "postgres.h"

#include "hash/digest.h"

/* Empties the buffer into the stream, followed by a piece that did not fit. */
void
digest_stream(Digest *digest, const char *data, size_t len)
{
	if (!digest->streaming)
	{
		XXH3_INITSTATE(&digest->stream);
		XXH3_128bits_reset(&digest->stream);
		digest->streaming = true;
	}
	XXH3_128bits_update(&digest->stream, digest->buffer, digest->used);
	XXH3_128bits_update(&digest->stream, data, len);
	digest->used = 0;
}

void
digest_finish(Digest *digest, pg_uuid_t *result)
{
	XXH128_hash_t hash;

	if (unlikely(digest->streaming))
	{
		XXH3_128bits_update(&digest->stream, digest->buffer, digest->used);
		hash = XXH3_128bits_digest(&digest->stream);
	}
	else
		hash = XXH3_128bits(digest->buffer, digest->used);

	XXH128_canonicalFromHash((XXH128_canonical_t *) result->data, hash);
}
