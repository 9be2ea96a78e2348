#include "heap/span.h"

#include "heap/size_class.h"

_Static_assert(sizeof(struct span) == CACHE_LINE, "a descriptor costs one cache miss");

struct run span_run(const struct span *span)
{
    size_t pages =
        span->class_id ? size_classes[span->class_id].block_bytes / PAGE_BYTES : span->large_pages;
    return (struct run){span->start, pages};
}

static size_t units_with_role(const struct span *span)
{
    return span->class_id ? size_classes[span->class_id].block_bytes / UNIT_BYTES : 1;
}

static _Atomic uint8_t *roles_of(const struct span *span)
{
    return &range_of(span->start)->roles[unit_number(span->start)];
}

void span_enter(struct span *span)
{
    _Atomic uint8_t *roles = roles_of(span);
    size_t first_role = span->class_id ? ROLE_FIRST_OF_BLOCK : ROLE_LARGE;
    /* Release, pairs with role_of(): whoever sees a role sees the descriptor. */
    for (size_t i = 0, units = units_with_role(span); i < units; i++)
        atomic_store_explicit(&roles[i], first_role + i, memory_order_release);
}

void span_leave(struct span *span)
{
    _Atomic uint8_t *roles = roles_of(span);
    for (size_t i = 0, units = units_with_role(span); i < units; i++)
        atomic_store_explicit(&roles[i], ROLE_NONE, memory_order_relaxed);
}

/* The last span that starts in one of a range's first `units` units, and not above `address`. */
static struct span *last_span_from(const struct range *range, size_t units, const char *address)
{
    while (units-- > 0) {
        size_t role = role_of(range, units);
        if (role == ROLE_NONE)
            continue;
        if (role != ROLE_LARGE)
            return &range->table->spans[units + ROLE_FIRST_OF_BLOCK - role];
        if (range->table->spans[units].start <= address)
            return &range->table->spans[units];
    }
    return NULL;
}

struct span *span_find(const void *address)
{
    uintptr_t probe = (uintptr_t)address;
    /* The walk back is bounded by the longest span. */
    for (size_t step = 0; step <= SPAN_MAX / RANGE_BYTES; step++) {
        const struct range *range = range_find((void *)probe);
        if (!range)
            return NULL;
        struct span *span = last_span_from(range, unit_number((void *)probe) + 1, address);
        if (span)
            return (const char *)address < run_end(span_run(span)) ? span : NULL;
        probe = align_down(probe, RANGE_BYTES) - 1;
    }
    return NULL;
}
