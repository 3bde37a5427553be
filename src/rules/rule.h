/*
 * rule.h
 *		The business vault: sources whose snapshots are the results of a function.
 */
#ifndef DV_RULE_H
#define DV_RULE_H

#include "catalog/model.h"
#include "flow/derived.h"
#include "model/names.h"
#include "pit/schedule.h"

#define RULE_KIND "rule"

/* function.c */

/* Finds the function by its name, and checks that it can be a rule's. */
extern Oid rule_function(NewName name);

/* Of StageColumn. */
extern List *rule_function_columns(Oid function);

/* The tables whose _as_of functions it calls, as far as the server knows. */
extern List *rule_function_inputs(Oid function);

/* Changes when it is replaced, or a function that it is known to call. */
extern QueryArg rule_function_digest(Oid function);

/* rule.c */
extern void rule_register(Oid rule, const List *inputs);

/* Decides whether a hub or link that a source is to be mapped to is raw or derived. */
extern void rule_check_mapping(const Source *source, const Target *target);

/* deliveries.c; both read under the refresh's snapshot. */
extern Times source_deliveries(const Refresh *refresh, Oid source);
extern Times input_deliveries(const Refresh *refresh);

/* evaluate.c */
extern void rule_refresh(Oid rule, NullableDatum until);

#endif
