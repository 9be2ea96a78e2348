/* When the free pages within a manager's blocks are purged. All calls are under its lock. */
#ifndef HEAP_SLACK_H
#define HEAP_SLACK_H

#include "heap/manager.h"

/* Free bytes for each used one at which holes are made. */
enum sparseness {
    SPARSE = 2,
    /* Scattered frees may be tearing the heap down, and holes would be wasted on it. */
    SPARSE_AFTER_SCATTERED_FREES = 100,
};

/* After items of a class came back. */
void slack_note_frees(struct manager *manager, size_t class_id, enum sparseness sparse);

/* The heap is at a new height, so it is not being torn down: makes holes if much is free. */
void slack_note_rise(struct manager *manager);

/* Once in each period of decay: makes holes if it has stayed sparse, and gives up its runs. */
void slack_decay(struct manager *manager);

/* For a heap near its limits: makes holes if there is even a little to gain. */
void slack_squeeze(struct manager *manager);

#endif
