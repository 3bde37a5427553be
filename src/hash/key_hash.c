/*
 * key_hash.c
 *		The recipe of hash keys.
 */
#include "postgres.h"

#include "hash/digest.h"
#include "hash/key_hash.h"

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

KeyPart
key_part_trim(KeyPart part)
{
	while (part.len > 0 && is_blank(part.data[part.len - 1]))
		part.len--;
	if (part.len == 0)
		return MISSING_KEY_PART;

	while (is_blank(part.data[0]))
	{
		part.data++;
		part.len--;
	}
	return part;
}

static inline void
add_escaped(Digest *digest, KeyPart part)
{
	int start = 0;

	for (int i = 0; i < part.len; i++)
	{
		if (unlikely(part.data[i] == '|' || part.data[i] == '\\'))
		{
			digest_add(digest, part.data + start, i - start);
			digest_add(digest, "\\", 1);
			start = i;
		}
	}
	digest_add(digest, part.data + start, part.len - start);
}

void
key_hash(const KeyPart *parts, int nparts, pg_uuid_t *result)
{
	Digest digest;
	bool all_missing = true;

	digest_start(&digest);
	for (int i = 0; i < nparts; i++)
	{
		if (i > 0)
			digest_add(&digest, "|", 1);
		if (parts[i].data == NULL)
			digest_add(&digest, "\\N", 2);
		else
		{
			add_escaped(&digest, parts[i]);
			all_missing = false;
		}
	}

	if (all_missing)
		memset(result, 0, sizeof(*result));
	else
		digest_finish(&digest, result);
}
