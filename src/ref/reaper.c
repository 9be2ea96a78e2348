#include "ref/reaper.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <urcu/urcu-bp.h>

#include "ref/ordering.h"

const char grace_periods;

static struct reaper {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct smm_slot_node *waiting;
    uint64_t batches_begun, batches_done; /* one runs at a time */
    bool has_thread;
} reaper = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* Within a batch, the list for what its deleters retire. That is part of the batch. */
static _Thread_local struct smm_slot_node **nested;

static void release_all(struct smm_slot_node *nodes)
{
    nested = &nodes;
    while (nodes) {
        struct smm_slot_node *node = nodes;
        nodes = NULL;
        urcu_bp_synchronize_rcu();
        note_acquire(&grace_periods);
        for (struct smm_slot_node *next; node; node = next) {
            next = node->next;
            note_release(node->ref.control);
            smm_ref_reset(&node->ref);
            free(node);
        }
    }
    nested = NULL;
}

/* With the mutex. False if there is none, or one is running. */
static bool run_batch(void)
{
    struct smm_slot_node *nodes = reaper.waiting;
    if (!nodes || reaper.batches_begun != reaper.batches_done)
        return false;
    reaper.waiting = NULL;
    uint64_t batch = ++reaper.batches_begun;
    pthread_mutex_unlock(&reaper.mutex);
    release_all(nodes);
    pthread_mutex_lock(&reaper.mutex);
    reaper.batches_begun = reaper.batches_done = batch;
    pthread_cond_broadcast(&reaper.changed);
    return true;
}

/* It leaves after an idle second, so that a process can end with its own last thread. */
static void *reap(void *unused)
{
    pthread_mutex_lock(&reaper.mutex);
    for (int result = 0; result != ETIMEDOUT || reaper.waiting;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        result =
            run_batch() ? 0 : pthread_cond_timedwait(&reaper.changed, &reaper.mutex, &deadline);
    }
    reaper.has_thread = false;
    pthread_mutex_unlock(&reaper.mutex);
    return unused;
}

/* It takes none of the program's signals. */
static bool start_thread(void)
{
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_started = pthread_create(&thread, NULL, reap, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (is_started)
        pthread_detach(thread);
    return is_started;
}

void reaper_retire(struct smm_slot_node *node)
{
    if (!node)
        return;
    note_acquire(node);
    if (nested) {
        node->next = *nested;
        *nested = node;
        return;
    }
    pthread_mutex_lock(&reaper.mutex);
    node->next = reaper.waiting;
    reaper.waiting = node;
    reaper.has_thread = reaper.has_thread || start_thread();
    pthread_cond_broadcast(&reaper.changed);
    pthread_mutex_unlock(&reaper.mutex);
}

/* It does the work itself if no thread could be started. */
bool smm_slot_drain(void)
{
    int cancellation;
    if (nested || urcu_bp_read_ongoing())
        return errno = EDEADLK, false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&reaper.mutex);
    for (uint64_t last = reaper.batches_begun + (reaper.waiting != NULL);
         reaper.batches_done < last;)
        if (reaper.has_thread || !run_batch())
            pthread_cond_wait(&reaper.changed, &reaper.mutex);
    pthread_mutex_unlock(&reaper.mutex);
    pthread_setcancelstate(cancellation, NULL);
    return true;
}

/* What was waiting is the parent's to release. */
static void in_child(void)
{
    urcu_bp_after_fork_child();
    reaper =
        (struct reaper){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, in_child);
}
