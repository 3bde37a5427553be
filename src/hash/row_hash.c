/*
 * row_hash.c
 *		The recipe of hash diffs.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bswap.h"
#include "utils/lsyscache.h"

#include "hash/codec.h"
#include "hash/digest.h"
#include "hash/fields.h"
#include "hash/row_hash.h"

void
row_hash(RowHasher *hasher, const Datum *values, const bool *nulls, pg_uuid_t *result)
{
	Digest digest;
	char buffer[KEY_PART_BUFFER_SIZE];

	digest_start(&digest);
	for (int i = 0; i < hasher->nfields; i++)
	{
		const Field *field = &hasher->fields[i];
		KeyPart value;
		uint32 len;

		if (nulls[field->index])
			continue;

		value = field->codec->write(field->codec, values[field->index], buffer);
		len = pg_hton32(value.len);
		digest_add(&digest, field->tag.data, field->tag.len);
		digest_add(&digest, (const char *) &len, sizeof(len));
		digest_add(&digest, value.data, value.len);
	}
	digest_finish(&digest, result);
}

static bool
scalar_widens_to(Oid from, Oid to)
{
	switch (from)
	{
		case INT2OID:
			return to == INT4OID || to == INT8OID || to == NUMERICOID;
		case INT4OID:
			return to == INT8OID || to == NUMERICOID;
		case INT8OID:
			return to == NUMERICOID;
		case FLOAT4OID:
			return to == FLOAT8OID;
		case BPCHAROID:
		case NAMEOID:
		case VARCHAROID:
		case TEXTOID:
			return to == TEXTOID || to == VARCHAROID;
		default:
			return false;
	}
}

/* Unlike get_element_type(), this does not take int2vector for an array of smallint. */
static Oid
array_element_type(Oid type)
{
	Oid element = get_element_type(type);

	return OidIsValid(element) && get_array_type(element) == type ? element : InvalidOid;
}

bool
type_widens_to(Oid from, Oid to)
{
	if (from == to)
		return false;
	return scalar_widens_to(from, to) ||
		   scalar_widens_to(array_element_type(from), array_element_type(to));
}
