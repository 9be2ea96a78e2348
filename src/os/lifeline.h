/*
 * Tells whether a thread has died, with no system call and no help from that thread.
 *
 * It is a robust mutex that nobody ever waits for: the kernel marks it when its holder exits.
 * The caller keeps calls on one lifeline from overlapping.
 */
#ifndef OS_LIFELINE_H
#define OS_LIFELINE_H

#include <pthread.h>
#include <stdbool.h>

struct lifeline {
    pthread_mutex_t mutex;
};

/* Ties the lifeline to this thread. Nobody holds it, except perhaps in the parent of a fork. */
void lifeline_hold(struct lifeline *lifeline);
void lifeline_let_go(struct lifeline *lifeline);

/* True once, if the holder exited without letting go. */
bool lifeline_holder_died(struct lifeline *lifeline);

/* The holder's kernel thread id. */
int lifeline_holder(const struct lifeline *lifeline);

#endif
