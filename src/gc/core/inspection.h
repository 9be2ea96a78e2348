/* Markings that reclaim nothing. Each is called with no lock held, and keeps errno. */
#ifndef GC_CORE_INSPECTION_H
#define GC_CORE_INSPECTION_H

#include <scalemm/gc.h>
#include <ucontext.h>

#include "os/extent.h"

bool inspect_graph(struct smm_gc_graph *graph);

/* For work of the caller's own. False if it failed, or could not be run. */
struct cycle;
bool inspect_with(struct cycle *cycle);

/* The sites are in leak_search.h. */
struct leak_verdict {
    const char *failure; /* NULL, or why no search was made */
    struct smm_gc_leaks totals;
};

/*
 * A caller that knows where the program's own frames end gives that address, and the registers that
 * they rely on; else 0 and nothing.
 */
struct leak_verdict inspect_leaks(uintptr_t lowest_live, struct extent registers);

/* The program's part of a thread that has left its stack for one of ours. */
struct caller {
    uintptr_t lowest_live;
    const ucontext_t *context; /* if it is in a signal handler; else NULL */
};

struct leak_verdict inspect_leaks_of(struct caller caller);

/*
 * Stops the threads only for a fork, and searches in the copy, which keeps one descriptor. Returns
 * there too, with 0 and the verdict. In the caller it returns the copy's id, to be reaped with
 * __WALL, or -1 and the verdict if there is no copy.
 */
int inspect_leaks_in_copy(struct caller caller, int kept_fd, struct leak_verdict *verdict);

/*
 * Lets another process read the heap while `await_reader` runs: in a copy, or else here with all
 * threads stopped. It does not run if that cannot be had. Returns the copy's id, or -1.
 */
int inspect_from_outside(struct caller caller, bool wants_copy, void (*await_reader)(void));

#endif
