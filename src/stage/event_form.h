/*
 * event_form.h
 *		Checking that an event's value has just one reading in its column's type.
 */
#ifndef DV_EVENT_FORM_H
#define DV_EVENT_FORM_H

#include "utils/jsonb.h"

/* A string as it is, any other value as JSON. */
extern char *json_text(JsonbValue *value);

extern bool is_datetime_type(Oid type);

/*
 * Returns NULL, or what the value lacks, as a clause that follows the type's
 * name.  Sets *needs_utc if a date in it stands for an instant.
 */
extern const char *event_form_fault(JsonbValue *value, Oid type, bool *needs_utc);

#endif
