/*
 * The kernel's limits count all that is mapped, our free pages too. libc maps stacks and libraries
 * without our hearing of it, so under such a limit few free pages may stay mapped. Needs no lock.
 */
#ifndef HEAP_PAGE_ADDRESS_LIMITS_H
#define HEAP_PAGE_ADDRESS_LIMITS_H

#include <stdbool.h>
#include <stddef.h>

/* At start-up, and after the program has set a limit. */
void address_limits_read(void);

/* After mlockall, munlockall or fork. MCL_FUTURE makes RLIMIT_MEMLOCK such a limit. */
void address_limits_note_locking(bool locks_new_mappings);

/* How many free pages may stay mapped: at least two segments, and SIZE_MAX without a limit. */
size_t spare_pages_allowed(void);

#endif
