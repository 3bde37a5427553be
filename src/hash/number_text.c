/*
 * number_text.c
 *		The canonical text of numbers and booleans.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/pg_lsn.h"

#include "hash/codec.h"

/*
 * A stored numeric is a 16-bit header, in the long form a 16-bit weight, and
 * 16-bit digits of base 10000 without leading or trailing zero digits.  The
 * server keeps the layout private, but pg_upgrade relies on its never
 * changing.  Reading it here avoids numeric_out()'s three allocations.
 */
#define HEADER_FORM 0xC000
#define FORM_LONG_NEGATIVE 0x4000
#define FORM_SHORT 0x8000
#define FORM_SPECIAL 0xC000
#define SHORT_NEGATIVE 0x2000
#define SHORT_WEIGHT_NEGATIVE 0x0040
#define SHORT_WEIGHT 0x003F
#define SPECIAL_INFINITE 0x1000
#define SPECIAL_NEGATIVE 0x2000
#define DECIMALS_PER_DIGIT 4

typedef struct Decimal
{
	bool negative;
	int weight; /* the power of 10000 that the first digit stands for */
	int ndigits;
	const char *digits;
} Decimal;

KeyPart
write_bool(KeyCodec *codec, Datum value, char *buffer)
{
	return DatumGetBool(value) ? part_of_string("true") : part_of_string("false");
}

KeyPart
write_int2(KeyCodec *codec, Datum value, char *buffer)
{
	return (KeyPart){buffer, pg_ltoa(DatumGetInt16(value), buffer)};
}

KeyPart
write_int4(KeyCodec *codec, Datum value, char *buffer)
{
	return (KeyPart){buffer, pg_ltoa(DatumGetInt32(value), buffer)};
}

KeyPart
write_int8(KeyCodec *codec, Datum value, char *buffer)
{
	return (KeyPart){buffer, pg_lltoa(DatumGetInt64(value), buffer)};
}

KeyPart
write_lsn(KeyCodec *codec, Datum value, char *buffer)
{
	XLogRecPtr lsn = DatumGetLSN(value);

	return (KeyPart){buffer, snprintf(buffer, KEY_PART_BUFFER_SIZE, "%X/%X", LSN_FORMAT_ARGS(lsn))};
}

/* Behind a short varlena header the words are not aligned. */
static inline uint16
word_at(const char *words, int index)
{
	uint16 word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return word;
}

static inline Decimal
unpack_decimal(KeyPart stored, uint16 header)
{
	Decimal number;
	int header_words;

	if ((header & HEADER_FORM) == FORM_SHORT)
	{
		number.negative = (header & SHORT_NEGATIVE) != 0;
		number.weight = (header & SHORT_WEIGHT) - (header & SHORT_WEIGHT_NEGATIVE);
		header_words = 1;
	}
	else
	{
		number.negative = (header & HEADER_FORM) == FORM_LONG_NEGATIVE;
		number.weight = (int16) word_at(stored.data, 1);
		header_words = 2;
	}
	number.digits = stored.data + header_words * sizeof(uint16);
	number.ndigits = stored.len / (int) sizeof(uint16) - header_words;
	return number;
}

/* Writes the digit at a position, which is zero outside the stored ones. */
static inline char *
put_digit(char *out, const Decimal *number, int position)
{
	uint32 digit = 0;

	if (position >= 0 && position < number->ndigits)
		digit = word_at(number->digits, position);
	out[0] = (char) ('0' + digit / 1000);
	out[1] = (char) ('0' + digit / 100 % 10);
	out[2] = (char) ('0' + digit / 10 % 10);
	out[3] = (char) ('0' + digit % 10);
	return out + DECIMALS_PER_DIGIT;
}

static inline KeyPart
write_decimal(const Decimal *number, char *buffer)
{
	int whole_digits = number->weight + 1;
	int printed_digits = Max(whole_digits, 1) + Max(number->ndigits - whole_digits, 0);
	Size size = (Size) printed_digits * DECIMALS_PER_DIGIT + sizeof("-.");
	char *out;

	if (number->ndigits == 0)
		return part_of_string("0");
	if (size > KEY_PART_BUFFER_SIZE)
		buffer = palloc(size);

	out = buffer;
	if (number->negative)
		*out++ = '-';
	out += pg_ultoa_n(whole_digits > 0 ? word_at(number->digits, 0) : 0, out);
	for (int i = 1; i < whole_digits; i++)
		out = put_digit(out, number, i);

	if (number->ndigits > whole_digits)
	{
		*out++ = '.';
		for (int i = whole_digits; i < number->ndigits; i++)
			out = put_digit(out, number, i);
		while (out[-1] == '0')
			out--;
	}
	return part_between(buffer, out);
}

KeyPart
write_numeric(KeyCodec *codec, Datum value, char *buffer)
{
	KeyPart stored = varlena_bytes(value);
	uint16 header = word_at(stored.data, 0);
	Decimal number;

	if (unlikely((header & HEADER_FORM) == FORM_SPECIAL))
	{
		if (!(header & SPECIAL_INFINITE))
			return part_of_string("NaN");
		return part_of_string((header & SPECIAL_NEGATIVE) ? "-Infinity" : "Infinity");
	}
	number = unpack_decimal(stored, header);
	return write_decimal(&number, buffer);
}

static KeyPart
write_double(double number, char *buffer)
{
	/* Zero and NaN each have several bit patterns. */
	if (isnan(number))
		return part_of_string("NaN");
	if (number == 0)
		return part_of_string("0");
	return (KeyPart){buffer, double_to_shortest_decimal_bufn(number, buffer)};
}

/* As the double that it widens to, which is seldom what the server shows for a real. */
KeyPart
write_float4(KeyCodec *codec, Datum value, char *buffer)
{
	return write_double(DatumGetFloat4(value), buffer);
}

KeyPart
write_float8(KeyCodec *codec, Datum value, char *buffer)
{
	return write_double(DatumGetFloat8(value), buffer);
}
