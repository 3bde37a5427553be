/*
 * value_form.h
 *		What each family of types contributes to a hard rule.
 */
#ifndef DV_VALUE_FORM_H
#define DV_VALUE_FORM_H

#include "lib/stringinfo.h"

#include "stage/text_cursor.h"
#include "stage/type_rule.h"

/* A family's own struct starts with this one. */
typedef struct ValueForm ValueForm;

struct ValueForm
{
	/*
	 * If the input, which is trimmed and not empty, fits, appends text that the type's input
	 * function accepts, and reads alike, under any settings.  Never raises an error.
	 */
	bool (*canonicalize)(const ValueForm *form, TextCursor input, StringInfo canonical);
	const char *description;
};

/* "noun" names the type in the description: "a date". */
typedef ValueForm *(*ValueFormMaker)(const TypeForm *declared, const char *noun);

extern ValueForm *number_form_create(const TypeForm *declared, const char *noun);
extern ValueForm *datetime_form_create(const TypeForm *declared, const char *noun);
extern ValueForm *json_form_create(const TypeForm *declared, const char *noun);
extern ValueForm *boolean_form_create(const TypeForm *declared, const char *noun);
extern ValueForm *uuid_form_create(const TypeForm *declared, const char *noun);
extern ValueForm *lsn_form_create(const TypeForm *declared, const char *noun);

#endif
