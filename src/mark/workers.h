/* The threads or tasks on which marking runs, as its host provides them. */
#ifndef MARK_WORKERS_H
#define MARK_WORKERS_H

#include "mark/map.h"

typedef void worker_job(size_t worker, void *context);

struct workers {
    size_t count;
    /*
     * Runs the job on all of them, on the caller as number 0. False if one was lost: the others
     * have then been ended wherever they were, and `count` may have fallen.
     */
    bool (*run)(worker_job *job, void *context);
    /* For worker 0, while it waits for the others within a job. */
    bool (*are_alive)(void);
};

/* Hands out the numbers below `count`, a few at a time. */
struct dealer {
    _Alignas(CACHE_LINE) _Atomic size_t next;
    size_t count;
};

static inline bool dealer_deal(struct dealer *dealer, size_t most, size_t *first, size_t *end)
{
    if (atomic_load_explicit(&dealer->next, memory_order_relaxed) >= dealer->count)
        return false;
    *first = atomic_fetch_add_explicit(&dealer->next, most, memory_order_relaxed);
    *end = min_size(*first + most, dealer->count);
    return *first < *end;
}

/* Visits each region once, on whichever worker comes first. */
bool workers_visit_regions(const struct workers *workers, const struct mark_map *map,
                           void (*visit)(const struct region *region, void *context),
                           void *context);

#endif
