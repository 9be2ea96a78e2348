/*
 * How many bytes a thread may keep to itself beyond its bins' base sizes. A thread earns room by
 * freeing and then needing the same memory again. The first megabyte is always granted; more comes
 * from a pool, so that a crowd of threads that were busy once cannot each sit on the maximum.
 *
 * Under the thread's manager's lock.
 */
#ifndef HEAP_ALLOWANCE_H
#define HEAP_ALLOWANCE_H

#include "os/compiler.h"

struct allowance {
    size_t bytes;
};

bool allowance_take(struct allowance *allowance, size_t bytes);
void allowance_return(struct allowance *allowance, size_t bytes);

#endif
