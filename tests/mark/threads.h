/* Workers that are pthreads, made anew for each job. */
#ifndef TESTS_MARK_THREADS_H
#define TESTS_MARK_THREADS_H

#include "mark/marking.h"

enum { MOST_THREADS = 16 };

extern struct workers thread_workers;

/* A marking of the synthetic heap by `thread_workers`, with its counts at zero. */
struct marking *threads_marking(size_t count, size_t most_work);

#endif
