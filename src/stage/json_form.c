/*
 * json_form.c
 *		The written form of json and jsonb.
 *
 * The server's parser reports bad syntax without raising an error.  What it or jsonb would raise
 * one for is ruled out first, token by token.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"

#include "stage/value_form.h"

/* Within the least max_stack_depth, and within jsonb's size however the text expands. */
#define MAX_DEPTH 200
#define MAX_MEGABYTES 16

typedef struct JsonForm
{
	ValueForm base;
	const ValueForm *number; /* jsonb keeps its numbers as numeric */
} JsonForm;

/* Outside UTF-8, an escape that the database's encoding lacks would raise an error. */
static bool
escapes_are_safe(TextCursor token)
{
	if (GetDatabaseEncoding() == PG_UTF8)
		return true;
	while (!cursor_done(token))
	{
		if (cursor_take_string(&token, "\\u"))
		{
			if (!cursor_take_string(&token, "00") || *token.at > '7')
				return false;
		}
		else if (!cursor_take_string(&token, "\\\\"))
			token.at++;
	}
	return true;
}

static JsonLexContext *
start_lexer(StringInfo json, bool read_escapes)
{
	return makeJsonLexContextCstringLen(json->data, json->len, GetDatabaseEncoding(), read_escapes);
}

static bool
tokens_are_safe(const JsonForm *form, StringInfo json)
{
	JsonLexContext *lexer = start_lexer(json, false);
	StringInfoData number;
	int depth = 0;
	bool safe = true;

	initStringInfo(&number);
	while (safe && json_lex(lexer) == JSON_SUCCESS && lexer->token_type != JSON_TOKEN_END)
	{
		TextCursor token = {lexer->token_start, lexer->token_terminator};

		switch (lexer->token_type)
		{
			case JSON_TOKEN_OBJECT_START:
			case JSON_TOKEN_ARRAY_START:
				safe = ++depth <= MAX_DEPTH;
				break;
			case JSON_TOKEN_OBJECT_END:
			case JSON_TOKEN_ARRAY_END:
				depth--;
				break;
			case JSON_TOKEN_NUMBER:
				resetStringInfo(&number);
				safe = form->number->canonicalize(form->number, token, &number);
				break;
			case JSON_TOKEN_STRING:
				safe = escapes_are_safe(token);
				break;
			default:
				break;
		}
	}
	pfree(number.data);
	return safe && lexer->token_type == JSON_TOKEN_END;
}

static bool
canonicalize_json(const ValueForm *base, TextCursor input, StringInfo canonical)
{
	if (cursor_length(input) > MAX_MEGABYTES * 1024 * 1024)
		return false;
	appendBinaryStringInfo(canonical, input.at, cursor_length(input));
	return tokens_are_safe((const JsonForm *) base, canonical) &&
		   pg_parse_json(start_lexer(canonical, true), &nullSemAction) == JSON_SUCCESS;
}

ValueForm *
json_form_create(const TypeForm *declared, const char *noun)
{
	const TypeForm number = {.type = NUMERICOID, .decimal_mark = "."};
	JsonForm *form = palloc(sizeof(JsonForm));

	form->number = number_form_create(&number, "a number");
	form->base.canonicalize = canonicalize_json;
	form->base.description =
		psprintf("%s of at most %d MB and %d levels", noun, MAX_MEGABYTES, MAX_DEPTH);
	return &form->base;
}
