#include "store/fork_guard.h"

#include <stdlib.h>

struct fork_guard marking_guard = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* In the order of locking. The first covers the links. */
static struct fork_guard list = {PTHREAD_MUTEX_INITIALIZER, &marking_guard};

void fork_guard_add(struct fork_guard *guard)
{
    pthread_mutex_lock(&list.mutex);
    *guard = (struct fork_guard){PTHREAD_MUTEX_INITIALIZER, list.next};
    list.next = guard;
    pthread_mutex_unlock(&list.mutex);
}

void fork_guard_remove(struct fork_guard *guard)
{
    pthread_mutex_lock(&list.mutex);
    struct fork_guard *before = &list;
    while (before->next != guard)
        before = before->next;
    before->next = guard->next;
    pthread_mutex_unlock(&list.mutex);
}

static void lock_all(void)
{
    for (struct fork_guard *guard = &list; guard; guard = guard->next)
        pthread_mutex_lock(&guard->mutex);
}

static void unlock_all(void)
{
    for (struct fork_guard *guard = list.next; guard; guard = guard->next)
        pthread_mutex_unlock(&guard->mutex);
    pthread_mutex_unlock(&list.mutex);
}

/*
 * A fork must lock the program's mutexes, then ours, and then malloc's, and it starts with the last
 * handler to be registered. Some mallocs register theirs in their first call.
 */
static __attribute__((constructor)) void watch_forks(void)
{
    void *volatile block = malloc(1);
    free(block);
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
