/*
 * upper.c
 *		Upper case by the simple mapping of Unicode 15.0, whatever the locale.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "hash/key_hash.h"

/* Every step-th code point from first to last maps to itself plus offset. */
typedef struct UpperRange
{
	pg_wchar first;
	pg_wchar last;
	int32 step;
	int32 offset;
} UpperRange;

static const UpperRange upper_ranges[] = {
#include "hash/upper_ranges.inc"
};

static int
compare_to_range(const void *key, const void *member)
{
	pg_wchar code = *(const pg_wchar *) key;
	const UpperRange *range = member;

	return code < range->first ? -1 : code > range->last;
}

static pg_wchar
upper_code_point(pg_wchar code)
{
	const UpperRange *range =
		bsearch(&code, upper_ranges, lengthof(upper_ranges), sizeof(UpperRange), compare_to_range);

	if (range == NULL || (code - range->first) % range->step != 0)
		return code;
	return code + range->offset;
}

KeyPart
key_part_upper(KeyPart part)
{
	const unsigned char *in = (const unsigned char *) part.data;
	unsigned char *result;
	unsigned char *out;

	if (part.len == 0)
		return part;

	/* At worst, a character of two bytes becomes one of three. */
	out = result = palloc((Size) part.len + part.len / 2);
	for (int i = 0; i < part.len;)
	{
		int len = IS_HIGHBIT_SET(in[i]) ? pg_utf_mblen(in + i) : 1;

		if (len > 1 && len <= part.len - i && pg_utf8_islegal(in + i, len))
		{
			unicode_to_utf8(upper_code_point(utf8_to_unicode(in + i)), out);
			out += pg_utf_mblen(out);
			i += len;
		}
		else
		{
			/* ASCII, or a stray byte of a SQL_ASCII database, which stays. */
			*out++ = in[i] >= 'a' && in[i] <= 'z' ? in[i] - ('a' - 'A') : in[i];
			i++;
		}
	}
	return (KeyPart){(const char *) result, (int) (out - result)};
}
