/*
 * geometry_text.c
 *		The canonical text of the geometric types: a list of their coordinates.
 *
 * Their output functions round by extra_float_digits and tell -0 from 0.
 */
#include "postgres.h"

#include "utils/geo_decls.h"

#include "hash/codec.h"

static KeyPart
write_coordinates(const void *shape, Size size, bool open, char *buffer)
{
	const float8 *coordinates = shape;
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoChar(&out, open ? '[' : '(');
	for (Size i = 0; i < size / sizeof(float8); i++)
	{
		KeyPart number = write_float8(NULL, Float8GetDatum(coordinates[i]), buffer);

		if (i > 0)
			appendStringInfoChar(&out, ',');
		appendBinaryStringInfo(&out, number.data, number.len);
	}
	appendStringInfoChar(&out, open ? ']' : ')');
	return (KeyPart){out.data, out.len};
}

/* A point, lseg, box, line or circle is stored as nothing but its coordinates. */
KeyPart
write_fixed_shape(KeyCodec *codec, Datum value, char *buffer)
{
	return write_coordinates(DatumGetPointer(value), codec->type->typlen, false, buffer);
}

KeyPart
write_path(KeyCodec *codec, Datum value, char *buffer)
{
	const PATH *path = DatumGetPathP(value);

	return write_coordinates(path->p, path->npts * sizeof(Point), !path->closed, buffer);
}

KeyPart
write_polygon(KeyCodec *codec, Datum value, char *buffer)
{
	const POLYGON *polygon = DatumGetPolygonP(value);

	return write_coordinates(polygon->p, polygon->npts * sizeof(Point), false, buffer);
}
