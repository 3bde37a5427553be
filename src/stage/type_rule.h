/*
 * type_rule.h
 *		Hard rules: reading text as a type, in one declared form.
 */
#ifndef DV_TYPE_RULE_H
#define DV_TYPE_RULE_H

#include "nodes/pg_list.h"

/* What the user declared.  NULL or NIL stands for the default. */
typedef struct TypeForm
{
	Oid type;
	const char *format;
	const char *decimal_mark;
	const char *thousands_mark;
	const char *time_zone;
	List *null_values; /* of C strings */
} TypeForm;

typedef struct TypeRule TypeRule;

/* Raises an error if the form is ambiguous or does not suit its type. */
extern TypeRule *type_rule_create(const TypeForm *form);

/*
 * Returns false if the text does not fit.  No text raises an error, since a
 * parallel scan could not catch one.
 */
extern bool type_rule_read(const TypeRule *rule, const text *input, Datum *value, bool *isnull);

/* The expected form as a noun phrase: "a date written DD.MM.YYYY". */
extern const char *type_rule_describe(const TypeRule *rule);

#endif
