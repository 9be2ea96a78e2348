/*
 * A store in memory: a private mapping of the image, then anonymous pages, then no access.
 *
 *   M1  A page that this process has no copy of is as committed, so only copies can be changes.
 *   M2  Every page that has a place in the log has a copy.
 */
#ifndef STORE_MAPPING_H
#define STORE_MAPPING_H

#include "store/journal.h"

struct mapping {
    char *base; /* NULL until the addresses are reserved */
    size_t reserve_pages;
    size_t file_pages, open_pages; /* where the first two parts end */
    const char *path;
    struct file pagemap; /* closed if it is denied, or does not describe us */
};

bool mapping_open(struct mapping *mapping, const struct journal *journal);
void mapping_close(struct mapping *mapping);

/* Replaces all of it with the journal's state. */
bool mapping_load(struct mapping *mapping, const struct journal *journal);

/* For a reader: takes in the log's pages from this block on. */
bool mapping_update(struct mapping *mapping, const struct journal *journal, size_t block);

/* For a writer: gives access to at least so many pages. */
bool mapping_grow(struct mapping *mapping, size_t pages);

/* Takes the pages from here on away. They are zero when they come back. */
bool mapping_cut(struct mapping *mapping, size_t pages);

/* Visits, in order, runs that hold every copy among the first `pages`. Stops at a false. */
typedef bool run_visitor(size_t first, size_t end, void *context);
bool mapping_each_copy(const struct mapping *mapping, size_t pages, run_visitor *visit,
                       void *context);

/* When the log is empty and nothing is changed: gives the copies' memory back. */
bool mapping_drop_copies(struct mapping *mapping, const struct journal *journal);

static inline char *mapping_page(const struct mapping *mapping, size_t page)
{
    return mapping->base + page * STORE_PAGE;
}

#endif
