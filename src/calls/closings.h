/*
 * Tells whether a descriptor was closed under a call.
 *
 * The kernel keeps a file for a call that is under way, and lets go of it when a stop cuts the
 * call. By then its number may be another file's, which the rest of the call must not touch.
 */
#ifndef CALLS_CLOSINGS_H
#define CALLS_CLOSINGS_H

#include "calls/descriptors.h"
#include "os/compiler.h"

/* Once, before any of the rest. Without memory, no closing is noticed. */
void closings_start(void);

/* Around a system call. One that never leaves only makes the next closing a little slower. */
struct descriptors closings_enter(long number, const long *arguments);
void closings_leave(const struct descriptors *used);

/* Before a system call with these arguments. Returns whether it closes a descriptor that is in use.
 */
bool closings_foresee(long number, unsigned first, unsigned second, unsigned third);

bool closings_include(const struct descriptors *used_or_null);

#endif
