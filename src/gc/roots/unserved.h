/*
 * Pages that a program supplies through userfaultfd, and has yet to. Reading one would wait for a
 * thread that may be stopped.
 */
#ifndef GC_ROOTS_UNSERVED_H
#define GC_ROOTS_UNSERVED_H

#include "os/compiler.h"

/* After kernel_roots_add() and pagemap_open(). False if one may hold data, or is not listed. */
bool unserved_list(void);

/* Any marker may ask. */
bool unserved_include(uintptr_t address);

#endif
