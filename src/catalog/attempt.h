/*
 * attempt.h
 *		Calling server code that can say no only by an error.
 */
#ifndef DV_ATTEMPT_H
#define DV_ATTEMPT_H

/*
 * Runs a function in a subtransaction, but in the current memory context.
 * Returns false after an error whose SQLSTATE is expected, and raises any other.
 */
extern bool attempt(void (*function)(void *), void *argument, bool (*is_expected)(int sqlstate));

#endif
