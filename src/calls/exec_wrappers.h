/*
 * Wrappers of libc's exec functions, bound as those of wrappers.h are. A child of ours would pass
 * to the new program, and send it SIGCHLD, so whoever has one must end it first. If it shared the
 * descriptors, the program would also lose its locks on files.
 */
#ifndef CALLS_EXEC_WRAPPERS_H
#define CALLS_EXEC_WRAPPERS_H

#include "os/compiler.h"

/* Either may run in a signal handler, or in a child of vfork. */
struct exec_watcher {
    bool (*before)(void);
    void (*after_failure)(void); /* only if the first returned true */
};

/* Once. */
void exec_wrappers_tell(const struct exec_watcher *watcher);

/* For wrappers.c: libc's definitions, and what stands for each. */
void exec_wrappers_learn(const char *name, uintptr_t address);
uintptr_t exec_wrapper_for(uintptr_t address);

#endif
