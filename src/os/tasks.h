/*
 * Short-lived tasks that share the caller's memory and descriptors, but not its thread group: the
 * program stays single-threaded, and its wait calls never see them.
 *
 * A task has the caller's thread-local storage too, so it makes only raw system calls. It inherits
 * the caller's signal mask. If the caller dies, it ends with status 0: whoever adopts it may take a
 * child that was killed for a crash.
 */
#ifndef OS_TASKS_H
#define OS_TASKS_H

#include <stdatomic.h>

#include "os/clock.h"
#include "os/extent.h"
#include "os/signals.h"

struct task {
    void (*body)(struct task *task);
    int id;                            /* 0 once it has been reaped */
    int status;                        /* as wait gives it, if we were the ones to reap it */
    _Atomic uint32_t id_while_running; /* the kernel clears it, even if wait4 is refused */
};

/* The task gets a copy of the signal handlers as they are now. */
bool task_start(struct task *task, struct extent stack);

/*
 * In a task or a copy: handles SIGCONT, and has it sent whenever a thread that is our parent ends.
 * No other signal that can be handled would reach us while we are stopped.
 */
bool task_listen_to_parent(signal_handler *handler);

/* Reaps it if it has ended. */
bool task_has_ended(struct task *task);

void task_kill(struct task *task);
void task_join(struct task *task);

/* If not, a child of ours would be process 1, and its end would close that namespace. */
bool children_share_our_namespace(void);

/* A limit all the same, since the call that wakes can be refused. */
#define UNTIL_WOKEN (100 * MILLISECOND)

/* Returns when `*word` is not `seen`, after a signal, or after this time. */
void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t nanoseconds);
void os_wake_all(_Atomic uint32_t *word);

/* A signal ends it early. */
void os_sleep(uint64_t nanoseconds);

/* For a loop that waits for other CPUs: spins at first, later yields, and in the end sleeps. */
void os_back_off(size_t turn);

#endif
