#include "heap/slab/attributes.h"

#include "os/memory.h"
#include "os/process.h"

/* glibc copies a smaller block. */
#define SMALLEST_REMAPPED (128 * KIB)

_Atomic bool attributes_are_in_use;

void attributes_note(const void *start, size_t bytes, unsigned given, unsigned taken)
{
    if (bytes == 0 ||
        !(given || atomic_load_explicit(&attributes_are_in_use, memory_order_relaxed)))
        return;
    alterations_change((const void *)((uintptr_t)start + bytes - 1), 0, taken & ~given);
    struct run block = alterations_change(start, 0, taken & ~given);
    /* We do not know the size that was asked for, but growth leaves at most a third as room. */
    if (!given || !block.start || (uintptr_t)start - (uintptr_t)block.start >= os_page_size() ||
        bytes < SMALLEST_REMAPPED || bytes + os_page_size() < run_bytes(block) / 3 * 2)
        return;
    atomic_store_explicit(&attributes_are_in_use, true, memory_order_relaxed);
    alterations_change(start, given, taken | ALTERATION_REACHES_END);
}

/* munlock, munlockall and fork all end a lock, so the kernel has the last word. */
struct altered_block attributes_of(const void *block)
{
    struct altered_block old = alterations_find(block);
    old.set &= ATTRIBUTES;
    if (old.set & LOCKS &&
        !os_is_locked((void *)align_up((uintptr_t)old.run.start, os_page_size())))
        old.set &= ~LOCKS;
    return old;
}

void attributes_pass_on(const struct altered_block *old, const void *block)
{
    struct altered_block now = alterations_find(block);
    struct run run = now.run;
    if (!run.start)
        return;
    /* So that growing in small steps is not quadratic. */
    if (run.start == old->run.start && now.set & ALTERATION_REACHES_END)
        run = (struct run){run_end(old->run), excess(run.pages, old->run.pages)};
    now.set = (now.set & ~ATTRIBUTES) | old->set | ALTERATION_OTHER | ALTERATION_REACHES_END;
    alterations_set(now);
    if (run.pages == 0)
        return;
    /* The kernel's pages may be larger than ours. A neighbour that shares one takes no harm. */
    char *start = (char *)align_down((uintptr_t)run.start, os_page_size());
    size_t bytes = align_up(run_end(run) - start, os_page_size());
    if (old->set & ALTERATION_EXECUTABLE)
        os_make_executable(start, bytes);
    if (old->set & LOCKS)
        os_lock(start, bytes, old->set & ALTERATION_LOCKED_ON_FAULT);
}
