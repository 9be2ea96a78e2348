/*
 * The page heap: hands out runs of pages, dirty ones before clean ones, lowest address first.
 * Free neighbours are one run by nature, since the record is a bitmap.
 *
 * Taking may make system calls, so the caller holds its outer lock and no other. Giving makes none.
 */
#ifndef HEAP_PAGE_PAGES_H
#define HEAP_PAGE_PAGES_H

#include "heap/base/geometry.h"

enum filling {
    FILLING_SURE,    /* a slab, or a buffer that grows */
    FILLING_LITTLE,  /* a slab that may never get a second block, or a block that declines */
    FILLING_UNKNOWN, /* see density.h */
    FILLING_ZEROED,  /* the same, and the run must read as zero */
};

struct page_request {
    size_t pages;
    size_t alignment; /* in bytes, from a page to a segment; 0 for whole slices in one segment */
    size_t spare;     /* slices: so many more pages are welcome, if they are dirty */
    enum filling filling;
    bool only_if_dirty; /* fail rather than make more memory resident */
    bool populates;     /* if they are small and clean: one call costs less than a fault for each */
    struct arena *arena; /* a private one, or NULL */
};

/* The run has no start on failure. */
struct run pages_take(const struct page_request *request);

/* For FILLING_ZEROED, on a run that was kept elsewhere. */
void pages_clear(struct run run);

/* Takes the `more` pages that follow `run`, if they are free. */
bool pages_extend(struct run run, size_t more);

void pages_give(const struct run *runs, size_t count);

#endif
