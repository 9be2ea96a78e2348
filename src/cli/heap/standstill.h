/* Keeps all threads of a process stopped from outside, which needs none of its code to run. */
#ifndef CLI_HEAP_STANDSTILL_H
#define CLI_HEAP_STANDSTILL_H

#include "cli/heap/image.h"

/* A child of ours holds the threads. It lets go if we end or are stopped, and at the deadline. */
struct standstill {
    pid_t holder;
    int line; /* a socket to it */
};

/*
 * Adds the threads and their registers to the image. Fails if they cannot be traced, or if one
 * stays in a call that must not be cut.
 */
struct standstill standstill_begin(struct image *image, uint64_t deadline);

/* Returns whether they were held all the time. */
bool standstill_end(struct standstill standstill);

#endif
