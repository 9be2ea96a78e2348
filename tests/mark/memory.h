/*
 * Stands in for os/memory.c. It counts, it can be made to fail, and it goes through libc, so that
 * TSan knows when one marker's addresses pass to another.
 */
#ifndef TESTS_MARK_MEMORY_H
#define TESTS_MARK_MEMORY_H

#include "os/memory.h"

/* Set only while no marker runs. */
extern bool memory_is_out;

size_t memory_mapped_bytes(void);

#endif
