/*
 * output_text.c
 *		The canonical text of the types that leave it to their output function.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/guc.h"

#include "hash/codec.h"

typedef struct Setting
{
	const char *name;
	const char *value; /* spelled as the server shows it */
} Setting;

/* What an output function may read, be it the server's or an extension's. */
static const Setting pinned_settings[] = {
	{"DateStyle", "ISO, MDY"},
	{"IntervalStyle", "postgres"},
	{"TimeZone", "UTC"},
	{"bytea_output", "hex"},
	{"extra_float_digits", "1"},
	{"lc_monetary", "C"},
	{"lc_numeric", "C"},
	{"lc_time", "C"},
	{"quote_all_identifiers", "off"},
	{"search_path", "pg_catalog, pg_temp"},
};

KeyPart
write_output(KeyCodec *codec, Datum value, char *buffer)
{
	return write_cstring(codec, FunctionCall1(&codec->output, value), buffer);
}

/*
 * This is what a function's SET clause does, so it is allowed in parallel
 * mode, and an error puts the settings back.
 */
KeyPart
write_pinned_output(KeyCodec *codec, Datum value, char *buffer)
{
	int nest_level = NewGUCNestLevel();
	KeyPart part;

	for (size_t i = 0; i < lengthof(pinned_settings); i++)
	{
		const Setting *setting = &pinned_settings[i];

		if (strcmp(GetConfigOption(setting->name, false, false), setting->value) != 0)
			(void) set_config_option(setting->name, setting->value, PGC_USERSET, PGC_S_SESSION,
									 GUC_ACTION_SAVE, true, 0, false);
	}
	part = write_output(codec, value, buffer);
	AtEOXact_GUC(true, nest_level);
	return part;
}

/*
 * xml_out() drops a declaration that says nothing, and one leading newline.
 * So each dump and restore loses another newline, and none of them may count.
 */
KeyPart
write_xml(KeyCodec *codec, Datum value, char *buffer)
{
	const char *document = DatumGetCString(DirectFunctionCall1(xml_out, value));

	return write_cstring(codec, CStringGetDatum(document + strspn(document, "\n")), buffer);
}
