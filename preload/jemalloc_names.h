/* The part of jemalloc 5.3's interface that goes beyond libc's. */
#ifndef PRELOAD_JEMALLOC_NAMES_H
#define PRELOAD_JEMALLOC_NAMES_H

#include "preload/libc_names.h"

/* The other bits of `flags` choose an arena and a thread cache. */
enum { MALLOCX_ALIGNMENT_BITS = 0x3f, MALLOCX_ZERO = 0x40 };

EXPORTED void *mallocx(size_t size, int flags);
EXPORTED void *rallocx(void *block, size_t size, int flags);
EXPORTED size_t xallocx(void *block, size_t size, size_t extra, int flags);
EXPORTED size_t sallocx(const void *block, int flags);
EXPORTED size_t nallocx(size_t size, int flags);
EXPORTED void dallocx(void *block, int flags);
EXPORTED void sdallocx(void *block, size_t size, int flags);

EXPORTED int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size);
EXPORTED int mallctlnametomib(const char *name, size_t *mib, size_t *depth);
EXPORTED int mallctlbymib(const size_t *mib, size_t depth, void *old, size_t *old_size, void *new,
                          size_t new_size);
EXPORTED void malloc_stats_print(void (*write)(void *context, const char *text), void *context,
                                 const char *letters);

#endif
