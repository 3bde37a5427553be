/*
 * datavault.c
 *		The module's entry point and settings.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "datavault.h"

PG_MODULE_MAGIC;

void _PG_init(void);

bool enable_shortcuts = true;

void
_PG_init(void)
{
	DefineCustomBoolVariable("dv.enable_shortcuts",
							 "Lets loads skip work that cannot change their result.",
							 "Tests turn this off to compare the shortcuts with the general way.",
							 &enable_shortcuts, true, PGC_USERSET, 0, NULL, NULL, NULL);
}
