/*
 * datavault.h
 *		The module's settings.
 */
#ifndef DATAVAULT_H
#define DATAVAULT_H

extern bool enable_shortcuts;

#endif
