/*
 * Reads the calling thread's stack with libunwind, which needs no frame pointers.
 *
 * libunwind allocates and takes the loader's lock, so the caller holds no lock of ours, and keeps
 * its allocations from coming back here.
 */
#ifndef REPORT_UNWINDER_H
#define REPORT_UNWINDER_H

#include "os/compiler.h"

/* The program's registers and stack as they were when it called a function that has not returned.
 */
struct caller_state {
    uintptr_t stack;
    uintptr_t registers[12];
};

struct unwinder {
    /*
     * Each writes return addresses, innermost first, and returns how many. The first keeps what it
     * has learnt of code in thread-local storage, for good.
     */
    size_t (*trace_quickly)(void **frames, size_t most);
    size_t (*trace_afresh)(void **frames, size_t most);
    bool (*find_caller_of)(uintptr_t function, struct caller_state *state);
};

/* NULL until a shared library's constructor has opened it, and if that failed. */
extern INTERNAL const struct unwinder *unwinder;

#endif
