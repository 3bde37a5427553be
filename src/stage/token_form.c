/*
 * token_form.c
 *		The written form of values that are one short token: booleans, UUIDs and LSNs.
 */
#include "postgres.h"

#include "stage/value_form.h"

#define UUID_DIGITS 32
#define LSN_HALF_DIGITS 8

typedef struct BooleanForm
{
	ValueForm base;
	List *words; /* pairs: a word for true, then one for false */
} BooleanForm;

static bool
canonicalize_boolean(const ValueForm *base, TextCursor input, StringInfo canonical)
{
	ListCell *cell;

	foreach(cell, ((const BooleanForm *) base)->words)
	{
		TextCursor rest = input;

		if (cursor_take_word(&rest, lfirst(cell)) && cursor_done(rest))
		{
			appendStringInfoChar(canonical, foreach_current_index(cell) % 2 == 0 ? 't' : 'f');
			return true;
		}
	}
	return false;
}

static char *
trimmed_copy(const char *start, size_t length)
{
	TextCursor word = cursor_trimmed(cursor_over(start, length));

	return pnstrdup(word.at, cursor_length(word));
}

static List *
declared_words(const char *format)
{
	const char *slash = strchr(format, '/');

	if (slash != NULL && strchr(slash + 1, '/') == NULL)
	{
		char *yes = trimmed_copy(format, slash - format);
		char *no = trimmed_copy(slash + 1, strlen(slash + 1));

		if (yes[0] != '\0' && no[0] != '\0' && pg_strcasecmp(yes, no) != 0)
			return list_make2(yes, no);
	}
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid format \"%s\" for type boolean", format),
					errhint("Give the word for true, a slash and the word for false: ja/nein.")));
}

ValueForm *
boolean_form_create(const TypeForm *declared, const char *noun)
{
	static const char *const usual[] = {"true/false", "t/f", "yes/no", "y/n", "on/off", "1/0"};
	const char *const *formats = declared->format != NULL ? &declared->format : usual;
	size_t format_count = declared->format != NULL ? 1 : lengthof(usual);
	BooleanForm *form = palloc0(sizeof(BooleanForm));
	StringInfoData description;

	initStringInfo(&description);
	appendStringInfo(&description, "%s written", noun);
	for (size_t i = 0; i < format_count; i++)
	{
		form->words = list_concat(form->words, declared_words(formats[i]));
		appendStringInfo(&description, "%s %s", i > 0 ? "," : "", formats[i]);
	}
	form->base.canonicalize = canonicalize_boolean;
	form->base.description = description.data;
	return &form->base;
}

static bool
take_hex_digits(TextCursor *input, int least, int most, StringInfo canonical)
{
	int count = 0;

	while (count < Min(most, cursor_length(*input)) &&
		   strchr("0123456789abcdefABCDEF", input->at[count]) != NULL)
		count++;
	appendBinaryStringInfo(canonical, input->at, count);
	input->at += count;
	return count >= least;
}

static bool
canonicalize_uuid(const ValueForm *form, TextCursor input, StringInfo canonical)
{
	static const int groups[] = {8, 4, 4, 4, 12};
	bool braced = cursor_take_char(&input, '{');
	bool hyphenated = cursor_length(input) > UUID_DIGITS + 1;

	for (size_t i = 0; i < lengthof(groups); i++)
	{
		if (i > 0 && hyphenated && !cursor_take_char(&input, '-'))
			return false;
		if (!take_hex_digits(&input, groups[i], groups[i], canonical))
			return false;
	}
	return braced == cursor_take_char(&input, '}') && cursor_done(input);
}

ValueForm *
uuid_form_create(const TypeForm *declared, const char *noun)
{
	ValueForm *form = palloc(sizeof(ValueForm));

	form->canonicalize = canonicalize_uuid;
	form->description = psprintf("%s of 32 hexadecimal digits, plain or grouped 8-4-4-4-12", noun);
	return form;
}

static bool
canonicalize_lsn(const ValueForm *form, TextCursor input, StringInfo canonical)
{
	if (!take_hex_digits(&input, 1, LSN_HALF_DIGITS, canonical) || !cursor_take_char(&input, '/'))
		return false;
	appendStringInfoChar(canonical, '/');
	return take_hex_digits(&input, 1, LSN_HALF_DIGITS, canonical) && cursor_done(input);
}

ValueForm *
lsn_form_create(const TypeForm *declared, const char *noun)
{
	ValueForm *form = palloc(sizeof(ValueForm));

	form->canonicalize = canonicalize_lsn;
	form->description = psprintf("%s written like 16/B374D848", noun);
	return form;
}
