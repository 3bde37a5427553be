/*
 * rights.h
 *		Who may change an object, and whose turn it is.
 */
#ifndef DV_RIGHTS_H
#define DV_RIGHTS_H

extern Oid relation_owner(Oid relation);
extern void require_owner(Oid relation);
extern void require_select(Oid relation);

/*
 * Waits for the turn to load or change a source, which lasts until the
 * transaction ends.  Readers and vacuum do not notice it.
 */
extern void wait_for_turn(Oid source);

/* Refuses a transaction in which a load could not see what others committed. */
extern void require_writable_transaction(void);

#endif
