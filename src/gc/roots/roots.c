#include "gc/roots/roots.h"

#include <string.h>
#include <sys/sysinfo.h>

#include "gc/base/failures.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/mincore.h"
#include "gc/roots/pagemap.h"
#include "gc/roots/user_roots.h"
#include "heap/api/heap_walk.h"
#include "os/cpu.h"

enum { MOST_LISTINGS = 64 };

/* Reading shared memory makes its untouched pages resident. */
#define MOST_SHARED_READ_BLINDLY (64 * MIB)

static struct {
    struct scratch memory;
    size_t bytes;
    bool is_short;
} words;

static struct extent_list roots, excluded;
static size_t shared_bytes;               /* of the last listing */
static bool has_shared_memory;            /* of the last listing, POSIX memory included */
static const struct reader *stack_reader; /* NULL if dead stack is scanned too */

void roots_clear(void)
{
    words.bytes = 0;
    words.is_short = false;
}

void roots_add_words(const void *start, size_t bytes)
{
    words.is_short |= !scratch_reserve(&words.memory, words.bytes + bytes);
    if (words.is_short)
        return;
    memcpy((char *)words.memory.start + words.bytes, start, bytes);
    words.bytes += align_down(bytes, sizeof(uintptr_t));
}

struct extent roots_words(void)
{
    return extent_at(words.memory.start, words.bytes);
}

bool roots_words_are_whole(void)
{
    return !words.is_short;
}

void roots_add_word(uintptr_t word)
{
    roots_add_words(&word, sizeof word);
}

static void add_private(struct extent extent, void *list)
{
    pagemap_each_private(extent, extent_list_add, list);
}

/* For anonymous memory. To ask whose a page is costs the kernel a cache miss for each. */
static void add_written(struct extent extent, void *list)
{
    pagemap_each_written(extent, extent_list_add, list);
}

static void add_in_core(struct extent extent, void *list)
{
    pagemap_each_in_core(extent, extent_list_add, list);
}

/* Without mincore, what this process has touched must do: the object may be vast, and others'. */
static void add_posix_memory(struct extent extent, void *list)
{
    (mincore_is_allowed() ? pagemap_each_in_core : pagemap_each_written)(extent, extent_list_add,
                                                                         list);
}

/*
 * A block whose pages the program has protected or replaced could not be handed out again. The
 * kernel may have joined them to a vast mapping on either side, so look inwards from both ends.
 */
static void pin_blocks_in(struct extent rest)
{
    for (; rest.start < rest.end && segment_find((void *)rest.start); rest.start += PAGE_BYTES)
        roots_add_word(rest.start);
    for (; rest.start < rest.end && segment_find((void *)(rest.end - 1)); rest.end -= PAGE_BYTES)
        roots_add_word(rest.end - 1);
}

static void count_shared(struct extent extent, void *unused)
{
    (void)unused;
    shared_bytes += extent_bytes(extent);
}

static void add_area(const struct area *area)
{
    if (!area->is_ordinary)
        pin_blocks_in(area->extent);
    if (area->kind == AREA_SHARED_MEMORY)
        extent_each_outside(area->extent, &excluded, count_shared, NULL);
    has_shared_memory |= area->kind == AREA_SHARED_MEMORY || area->kind == AREA_POSIX_MEMORY;
    if (area->kind == AREA_SHARED_MEMORY)
        extent_each_outside(area->extent, &excluded,
                            area->has_swapped_pages ? extent_list_add : add_in_core, &roots);
    else if (area->kind == AREA_POSIX_MEMORY && area->is_writable)
        extent_each_outside(area->extent, &excluded,
                            area->has_swapped_pages ? extent_list_add : add_posix_memory, &roots);
    else if (area->kind == AREA_PRIVATE && (area->is_writable || !area->has_no_private_pages))
        extent_each_outside(stack_reader ? dead_stacks_clip(area->extent, stack_reader)
                                         : area->extent,
                            &excluded, area->is_ordinary ? add_written : add_private, &roots);
}

static bool needs_details(void)
{
    struct sysinfo system = {0};
    return !pagemap_is_quick() || (has_shared_memory && (OS_CALL(sysinfo, &system) != 0 ||
                                                         system.freeswap < system.totalswap));
}

static void list_excluded(void)
{
    extent_list_clear(&excluded);
    heap_walk_each_area(extent_list_add, &excluded);
    extent_list_add_scratch(&excluded);
    user_roots_each(ROOTS_EXCLUDED, extent_list_add, &excluded);
    if (stack_reader)
        dead_stacks_each(stack_reader, extent_list_add, &excluded);
    extent_list_merge(&excluded);
}

static void begin_listing(void)
{
    list_excluded();
    extent_list_clear(&roots);
    shared_bytes = 0;
    has_shared_memory = false;
}

static bool has_too_much_shared(void)
{
    return shared_bytes > MOST_SHARED_READ_BLINDLY && !mincore_is_allowed();
}

static bool list_roots(bool with_details)
{
    begin_listing();
    bool is_whole = areas_each(with_details, add_area);
    heap_walk_each_transit(extent_list_add, &roots);
    user_roots_each(ROOTS_ADDED, extent_list_add, &roots);
    extent_list_add(roots_words(), &roots);
    /* An unaligned pointer may lie across two mappings. */
    extent_list_merge(&roots);
    return is_whole;
}

/* A list that moves while it is being made leaves the listing out of date. */
const char *roots_find(const struct reader *without_dead_stacks)
{
    stack_reader = without_dead_stacks;
    size_t word_bytes = words.bytes;
    for (size_t tries = 0; tries < MOST_LISTINGS; tries++) {
        size_t changes = scratch_changes();
        bool with_details = needs_details();
        words.bytes = word_bytes;
        if (!list_roots(with_details))
            return "the mappings in /proc cannot be read";
        if (has_too_much_shared())
            return "searching this much shared memory needs mincore, which seccomp forbids";
        if (roots.is_short || excluded.is_short || words.is_short)
            break;
        if (changes == scratch_changes() && (with_details || !needs_details()))
            return NULL;
    }
    return LACK_OF_MEMORY;
}

static bool (*is_accepted)(const struct area *area);

static void add_if_accepted(const struct area *area)
{
    if (is_accepted(area))
        add_area(area);
}

bool roots_find_within(bool (*accepts)(const struct area *area))
{
    stack_reader = NULL;
    is_accepted = accepts;
    begin_listing();
    return areas_each(true, add_if_accepted) && !has_too_much_shared() && !roots.is_short &&
           !excluded.is_short;
}

const struct extent *roots_array(void)
{
    return extent_list_array(&roots);
}

size_t roots_count(void)
{
    return roots.count;
}

size_t roots_bytes(void)
{
    size_t bytes = 0;
    for (size_t i = 0; i < roots.count; i++)
        bytes += extent_bytes(roots_array()[i]);
    return bytes;
}
