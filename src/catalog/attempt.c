/*
 * attempt.c
 *		Calling server code that can say no only by an error.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "catalog/attempt.h"

bool
attempt(void (*function)(void *), void *argument, bool (*is_expected)(int sqlstate))
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		function(argument);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		/* Whoever catches the error next would end this subtransaction instead of its own. */
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && !is_expected(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}
