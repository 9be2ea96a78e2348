/* For a public struct to which later releases append fields. */
#ifndef PRELOAD_GROWING_STRUCT_H
#define PRELOAD_GROWING_STRUCT_H

#include <string.h>

#include "os/compiler.h"

/* Fills all of the caller's; fields that we do not know become 0. */
static inline void copy_growing_struct(void *theirs, size_t their_size, const void *ours,
                                       size_t our_size)
{
    if (their_size == 0)
        return;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, min_size(their_size, our_size));
}

#endif
