/* Gives back all the memory that can be reached: everything but running threads' bins. */
#ifndef HEAP_API_TRIM_H
#define HEAP_API_TRIM_H

#include <stddef.h>

/* With no lock held. Returns the bytes purged. */
size_t heap_trim(void);

/* The same, and gives up free addresses too. For when the system has refused memory. */
void heap_make_way(void);

/* The same without the bins, so that a signal handler may have interrupted a fast path. */
void heap_unmap_free_pages(void);

/* Near the limits: takes every thread heap's runs, and purges its slabs if that is worth it. */
void heap_squeeze(void);

#endif
