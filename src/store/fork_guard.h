/*
 * Mutexes that a fork waits for, so that its child inherits none of them locked, and nothing that
 * they cover half changed: above all, no descriptor with a writer's lock that it cannot close.
 */
#ifndef STORE_FORK_GUARD_H
#define STORE_FORK_GUARD_H

#include <pthread.h>

struct fork_guard {
    pthread_mutex_t mutex;
    struct fork_guard *next;
};

/* Always listed. It is the only one that may be taken while another is held. */
extern struct fork_guard marking_guard;

/* While holding none. */
void fork_guard_add(struct fork_guard *guard);
void fork_guard_remove(struct fork_guard *guard);

#endif
