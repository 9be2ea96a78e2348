/*
 * Records a sample with its stack. Without an unwinder, a stack is only malloc's caller.
 *
 * Unwinding takes locks that a fork would leave held, so a fork waits until no thread is at it.
 */
#ifndef REPORT_RECORDER_H
#define REPORT_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

/* With no lock held. It keeps errno. */
void recorder_record(void *block, size_t size, const void *caller);

/* Before collector_lock is taken for the fork, and after it is released. */
void recorder_before_fork(void);
void recorder_after_fork_in_parent(void);
void recorder_after_fork_in_child(void);

/*
 * Any of the program's threads may have left the loader's lock held in a child. This finds out, and
 * never returns if so; until it has returned, recording waits for a second at most.
 */
void recorder_try_loader(void);
bool recorder_may_unwind(void);

/* Around allocations that are the library's own. */
void recorder_pause(bool is_paused);

#endif
