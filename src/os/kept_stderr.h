/* A way to the process's first stderr at exit, by when many programs have closed theirs. */
#ifndef OS_KEPT_STDERR_H
#define OS_KEPT_STDERR_H

#include <stdbool.h>

/* At start-up. It costs a descriptor, closed on exec. */
void kept_stderr_open(void);

/* The copy, or else 2, if it is still that file; otherwise -1. */
int kept_stderr(void);

/* A thread with descriptors of its own must not hold a pipe, whose reader may wait for its end. */
bool kept_stderr_is_pipe(void);

/* For such a thread: a new descriptor for the pipe, or -1. */
int kept_stderr_reopen(void);

#endif
