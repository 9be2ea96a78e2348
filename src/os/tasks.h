/*
 * Short-lived tasks that share the caller's memory and descriptors, but not its thread group: the
 * program stays single-threaded, and its wait calls never see them.
 *
 * A task has the caller's thread-local storage too, so it makes only raw system calls. It inherits
 * the caller's signal mask, and is killed if the caller dies.
 */
#ifndef OS_TASKS_H
#define OS_TASKS_H

#include <stdatomic.h>

#include "os/clock.h"
#include "os/extent.h"

struct task {
    void (*body)(struct task *task);
    int id; /* 0 once it has been reaped */
    int parent;
    _Atomic uint32_t id_while_running; /* the kernel clears it, even if wait4 is refused */
};

/* The task gets a copy of the signal handlers as they are now. */
bool task_start(struct task *task, struct extent stack);

/* Reaps it if it has ended. */
bool task_has_ended(struct task *task);

void task_kill(struct task *task);
void task_join(struct task *task);

/* For a new task or copy. False if the process that made it has died already. */
bool os_die_with_parent(int parent);

/* For a child process that has no exit signal. Returns its wait status, or -1 if it was lost. */
int os_await_copy(int id);

/* A limit all the same, since the call that wakes can be refused. */
#define UNTIL_WOKEN (100 * MILLISECOND)

/* Returns when `*word` is not `seen`, after a signal, or after this time. */
void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t nanoseconds);
void os_wake_all(_Atomic uint32_t *word);

/* For a loop that waits for other CPUs: spins at first, later yields, and in the end sleeps. */
void os_back_off(size_t turn);

#endif
