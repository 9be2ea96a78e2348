/* Finds the pointers to blocks in an image. They may lie at any byte, as in a packed record. */
#ifndef CLI_HEAP_SCAN_H
#define CLI_HEAP_SCAN_H

#include "cli/heap/blocks.h"

struct scan {
    const struct image *image;
    const struct blocks *blocks;
    /* `may_be_end` is as in ends.h. */
    void (*visit)(uintptr_t place, uint32_t block, bool may_be_end, void *context);
    void *context;
};

/* A visitor for the scan in `context`. It reads only what was written. */
void scan_memory(struct extent extent, void *context);

/* For a copy of the memory at `place`. */
void scan_copy(const struct scan *scan, uintptr_t place, const char *copy, size_t bytes);

#endif
