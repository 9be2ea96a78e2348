/*
 * What neither the kernel nor the registers tell of an interrupted call: when it began, for certain
 * which it is, and whether its descriptor was closed. A wrapper notes that in its own frame.
 */
#ifndef CALLS_NOTES_H
#define CALLS_NOTES_H

#include "calls/waits.h"

/* For a second argument that is not known. */
#define ANY 0xffffffff

/* All that are wrapped take integers and pointers, and return one. Only syscall takes the last. */
typedef long libc_function(long a, long b, long c, long d, long e, long f, long g);

/*
 * Calls `libc` with the seven arguments `in`. It makes the system call of that number, with these
 * first three arguments, of which the third counts only as a descriptor.
 */
long note_call(libc_function *libc, const long *in, long number, const long *arguments,
               uint64_t timeout);

/* As closings_foresee(). */
void note_closing(long number, long first, long second, long third);

/* Whether that thread makes that call under a note, which then completes both. */
bool note_recognize(uintptr_t thread_pointer, struct system_call *call,
                    struct call_history *history);

#endif
