/*
 * A manager's door to the page heap. It keeps a few freed runs, so that a thread which frees and
 * allocates the same sizes does not take pages_lock. Under the manager's lock.
 *
 *   T1  `pages` is the sum of the runs, at most `limit`; `limit` is charged to the allowance.
 */
#ifndef HEAP_STASH_H
#define HEAP_STASH_H

#include "heap/allowance.h"
#include "heap/pages.h"

enum { STASH_RUNS = 32 };

struct stash {
    size_t count, pages, limit;
    size_t spilled; /* pages that went to the page heap for lack of room, and were not missed yet */
    size_t rise;    /* the sum of the grants', since the owner last looked */
    struct run runs[STASH_RUNS]; /* oldest first */
};

/* A large request may get a run that is up to an eighth longer; `*pages` says. */
struct page_grant stash_take(struct stash *stash, struct allowance *allowance,
                             struct page_request request, size_t *pages);

/* As pages_extend(), though runs kept here are in the way. */
bool stash_extend(struct stash *stash, struct run run, size_t more);

void stash_give(struct stash *stash, struct run run);

/* Gives every run to the page heap. Closing also gives up the room that the stash had earned. */
void stash_empty(struct stash *stash);
void stash_close(struct stash *stash, struct allowance *allowance);

#endif
