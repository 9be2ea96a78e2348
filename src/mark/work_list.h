/*
 * A marker's objects that are yet to be scanned: a deque in two parts.
 *
 * The owner pushes and pops at the top of a private stack, with no atomic instruction. At times it
 * moves the oldest entries, which lead to the most, into its offer, where others steal them.
 *
 *   W1  Only the owner fills an offer, and only when it is empty.
 *   W2  A marker rests only when its stack and offer are empty, and stops resting before it steals.
 *       So when all rest, there is no work.
 */
#ifndef MARK_WORK_LIST_H
#define MARK_WORK_LIST_H

#include <stdatomic.h>

#include "os/extent.h"

/* Part of the roots, or of an object: it is read through the reader, whatever its length. */
#define WORK_IS_PART ((size_t)1 << 63)

/* An object, a row of neighbours of less than a page in all, or a part. */
struct work {
    uintptr_t start;
    size_t bytes; /* not 0 on a marker's list */
};

enum { OFFER_ENTRIES = 128, FIRST_STACK_ENTRIES = 4096 };

struct work_list {
    struct work *base, *bottom, *top, *limit; /* the entries are [bottom, top) */
    size_t most;
    bool is_moving; /* `base` and `limit` may not belong together */

    _Alignas(CACHE_LINE) _Atomic size_t offered; /* changes under the lock */
    atomic_flag offer_lock;
    struct work offer[OFFER_ENTRIES];

    struct work first_stack[FIRST_STACK_ENTRIES];
};

/* `most` is the limit on the stack's entries; with memory out, it is FIRST_STACK_ENTRIES. */
void work_list_open(struct work_list *list, size_t most);

/* Its owner may have been killed at any instruction. If the stack was moving, it is leaked. */
void work_list_close(struct work_list *list);

/* For a stack whose top is at or near its limit. */
bool work_list_make_room(struct work_list *list);

static inline bool work_list_push(struct work_list *list, struct work work)
{
    if (list->top == list->limit && !work_list_make_room(list))
        return false;
    *list->top++ = work;
    return true;
}

static inline bool work_list_has_offer(const struct work_list *list)
{
    return atomic_load_explicit(&list->offered, memory_order_relaxed) > 0;
}

/* By the owner, if it has no offer. */
void work_list_offer(struct work_list *list);

/* Moves half of an offer, which may be the thief's own, to an empty stack. False if it got none. */
bool work_list_steal(struct work_list *thief, struct work_list *victim);

#endif
