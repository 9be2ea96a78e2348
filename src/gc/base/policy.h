/* What a mode changes in the collector. With all of it zero, malloc's blocks are left alone. */
#ifndef GC_BASE_POLICY_H
#define GC_BASE_POLICY_H

#include "os/compiler.h"

struct cycle;
struct mark_map;

struct gc_policy {
    bool judges_malloc_blocks; /* it acts on, or reports, those that it finds no pointer to */
    bool reclaims_malloc_blocks;
    void (*on_new_block)(void *block); /* of malloc's, with no lock held; NULL for a failure */
    void (*after_painting)(const struct mark_map *map);
    void (*judge)(const struct mark_map *map); /* sees what would be reclaimed, as WHITE */

    /* A further cycle with its own pacing. A forced collection includes it. */
    bool (*release_is_due)(void);
    const char *(*release)(struct cycle *cycle);
    void (*on_failure)(void); /* of either cycle */

    /* Both cycles may then run in a snapshot. These two act on what a release has found there. */
    bool may_mark_in_copy;
    void (*plan_release)(const struct cycle *cycle);
    void (*on_late_release)(char *start, size_t bytes, bool is_a_mapping); /* of blocks in a row */
};

/* A collection with its own pacing, roots and marking, in the place of the ordinary one. */
struct guest_collection {
    bool (*is_due)(void);
    void (*begin)(struct cycle *cycle); /* sets its work, while the threads still run */
};

/* NULL until the stand-in for libgc starts, which is only in `plain`. Under collector_lock. */
extern INTERNAL const struct guest_collection *guest_collection;

/* Constant once the heap has started. */
extern INTERNAL struct gc_policy gc_policy;

#endif
