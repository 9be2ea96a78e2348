/*
 * One pause of the collector, from stopping the threads to letting them go.
 *
 * It runs under collector_lock, with the heap frozen and all signals blocked. When anything is in
 * doubt, it reclaims nothing.
 */
#ifndef GC_CORE_CYCLE_H
#define GC_CORE_CYCLE_H

#include <scalemm/gc.h>
#include <ucontext.h>

#include "gc/base/failures.h"
#include "gc/core/sweep.h"
#include "mark/marking.h"

struct cycle {
    /* Runs once the threads are stopped and the roots are found. Returns NULL, or a failure. */
    const char *(*work)(struct cycle *cycle);
    void (*await_reader)(void);        /* instead, if another process does the work */
    bool skips_dead_stack, wants_copy; /* only for work that reclaims nothing */
    bool finds_own_roots;              /* the work does, but for roots_words() */
    struct kind_sets kinds;
    const void *caller_stack;  /* which may itself be in a block */
    uintptr_t lowest_live;     /* on the caller's stack */
    struct extent registers;   /* further roots */
    const ucontext_t *context; /* of the signal handler that is the caller, or NULL */
    int kept_fd;               /* by the copy */

    /*
     * For work that reclaims, or NULL. It may take a snapshot once the threads are stopped, and
     * returns as fork does. The work then runs in the copy, which ends after it.
     */
    int (*split)(struct cycle *cycle);
    bool is_in_snapshot; /* the work is to list what is dead in the verdict, and free nothing */

    struct marking *marking; /* for the work */
    uint64_t start_time;

    const char *failure; /* NULL, or what to tell the user */
    bool used_signals;
    size_t markers, root_bytes, marked_objects;
    struct tally tally;
    struct mark_counts counts;
    struct smm_gc_graph graph;
    struct smm_gc_leaks leaks;
    struct {
        struct amount kept;
        size_t freed_bytes, resident_bytes;
    } release;
    int copy; /* see world_copy() */
};

void cycle_run(struct cycle *cycle);

/* Of the two that reclaim: the policy's release, and not a collection. */
bool cycle_is_release(const struct cycle *cycle);

/* For the work. The first two return false if a marker was lost. */
bool cycle_paint(struct cycle *cycle);
bool cycle_paint_and_mark(struct cycle *cycle);

/* NULL if the marking can be trusted, or else a failure. */
const char *cycle_doubt(void);

#endif
