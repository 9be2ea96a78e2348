/*
 * Random calls on an allocator, each checked against a list of the blocks that must be live:
 * blocks are aligned, never overlap, keep their contents, and come zeroed from calloc.
 */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include "tests/support/blocks.h"
#include "tests/support/random.h"

struct allocator {
    void *(*allocate)(size_t size);
    void *(*allocate_zeroed)(size_t count, size_t size);
    void *(*allocate_aligned)(size_t alignment, size_t size);
    void *(*resize)(void *block, size_t size);
    void (*release)(void *block);
    size_t (*usable_size)(const void *block);
    size_t (*trim)(void);
};

struct model_block {
    unsigned char *start;
    size_t usable;
    unsigned char key;
};

enum { MODEL_CAPACITY = 3000 };

struct model {
    const struct allocator *allocator;
    size_t (*choose_size)(struct random *random);
    struct random random;
    size_t steps;
    size_t favourite_size; /* asked for in bursts, so that its class gets hot */
    size_t goal;           /* the count towards which the heap is growing or shrinking */
    size_t live_bytes;
    size_t count;
    struct model_block blocks[MODEL_CAPACITY]; /* by address */
};

void model_start(struct model *model, const struct allocator *allocator,
                 size_t (*choose_size)(struct random *random), uint64_t stream);

/* A fault ends the program, naming the step. */
void model_run(struct model *model, size_t steps);
void model_free_all(struct model *model);

#endif
