#include "heap/page/free_pages.h"

#include "heap/page/footprint.h"

/* Breaking up a huge page costs time for as long as it is in use, so it has to gain this much. */
#define WORTH_A_SPLIT (PAGES_PER_SEGMENT / 4)

void free_pages_grade(struct leaf *leaf, size_t number)
{
    const struct segment *segment = &leaf->segments[number];
    /* A huge page that is about to be asked for would bring purged pages back. */
    size_t dirty = segment_awaits_request(segment) ? 0 : segment->dirty_count;
    bool is_empty = segment->free_count == PAGES_PER_SEGMENT;
    bool is_worth_it =
        dirty >= (segment_is_huge(segment) ? WORTH_A_SPLIT : 1) && segment != leaf->arena->frontier;
    bits_put(leaf->grades[GRADE_FULL_OF_DIRTY], number, dirty == PAGES_PER_SEGMENT);
    bits_put(leaf->grades[GRADE_EMPTY_DIRTY], number, is_empty && dirty > 0);
    bits_put(leaf->grades[GRADE_WORTH_PURGING], number, is_worth_it);
    bits_put(leaf->grades[GRADE_DIRTY], number, dirty > 0);
    if (is_empty == bits_have(leaf->grades[GRADE_EMPTY], number))
        return;
    bits_put(leaf->grades[GRADE_EMPTY], number, is_empty);
    relaxed_add(&page_counts.empty, is_empty ? PAGES_PER_SEGMENT : -PAGES_PER_SEGMENT);
}

static void note_change(struct leaf *leaf, size_t number, bool dirty_changed)
{
    free_pages_grade(leaf, number);
    run_index_touch(&leaf->free_index, number);
    if (dirty_changed)
        run_index_touch(&leaf->dirty_index, number);
}

void free_pages_add(struct run run, bool are_dirty)
{
    ASSERT(lock_is_held(&leaf_of(run.start)->arena->lock));
    struct leaf *leaf = leaf_of(run.start);
    size_t first = page_number(run.start);
    for (size_t number = segment_number(run.start), left = run.pages; left > 0; number++) {
        struct segment *segment = &leaf->segments[number];
        size_t count = min_size(left, PAGES_PER_SEGMENT - first);
        bits_fill(segment->free, first, first + count, true);
        segment->free_count += count;
        if (are_dirty) {
            bits_fill(segment->dirty, first, first + count, true);
            segment->dirty_count += count;
        }
        note_change(leaf, number, are_dirty);
        left -= count;
        first = 0;
    }
    relaxed_add(&page_counts.dirty, are_dirty ? run.pages : 0);
}

size_t free_pages_remove(struct run run)
{
    ASSERT(lock_is_held(&leaf_of(run.start)->arena->lock));
    ASSERT(free_pages_at(run.start, PAGES_FREE, run.pages) == run.pages);
    struct leaf *leaf = leaf_of(run.start);
    size_t first = page_number(run.start);
    size_t all_dirty = 0;
    for (size_t number = segment_number(run.start), left = run.pages; left > 0; number++) {
        struct segment *segment = &leaf->segments[number];
        size_t count = min_size(left, PAGES_PER_SEGMENT - first);
        size_t dirty = bits_count(segment->dirty, first, first + count);
        bits_fill(segment->free, first, first + count, false);
        bits_fill(segment->dirty, first, first + count, false);
        segment->free_count -= count;
        segment->dirty_count -= dirty;
        note_change(leaf, number, dirty > 0);
        all_dirty += dirty;
        left -= count;
        first = 0;
    }
    relaxed_add(&page_counts.dirty, -all_dirty);
    return all_dirty;
}

static const uint64_t *set_of(const struct segment *segment, enum page_state state)
{
    return state == PAGES_DIRTY ? segment->dirty : segment->free;
}

size_t free_pages_at(const char *start, enum page_state state, size_t most)
{
    const struct leaf *leaf = leaf_of(start);
    size_t first = page_number(start);
    size_t count = 0;
    for (size_t number = segment_number(start); number < SEGMENTS_PER_LEAF && count < most;
         number++) {
        size_t end = bits_find(set_of(&leaf->segments[number], state), first, SET_SIZE, false);
        count += end - first;
        if (end < PAGES_PER_SEGMENT)
            break;
        first = 0;
    }
    return min_size(count, most);
}

struct run free_pages_dirty_part(struct run run)
{
    struct run part = {run.start, 0};
    for (char *at = run.start; at < run_end(run);) {
        const uint64_t *written = segment_of(at)->dirty;
        size_t first = page_number(at);
        size_t end = min_size(first + (run_end(run) - at) / PAGE_BYTES, PAGES_PER_SEGMENT);
        char *base = at - first * PAGE_BYTES;
        size_t first_written = bits_find(written, first, SET_SIZE, true);
        if (first_written < end) {
            if (part.pages == 0)
                part.start = base + first_written * PAGE_BYTES;
            char *written_end = base + bits_find_back(written, end, true) * PAGE_BYTES;
            part.pages = (written_end - part.start) / PAGE_BYTES;
        }
        at = base + end * PAGE_BYTES;
    }
    return part;
}

static struct run_index *index_of(struct leaf *leaf, enum page_state state)
{
    return state == PAGES_DIRTY ? &leaf->dirty_index : &leaf->free_index;
}

static struct page_sets sets_of(const struct leaf *leaf, enum page_state state)
{
    return (struct page_sets){set_of(leaf->segments, state), sizeof leaf->segments[0]};
}

char *free_pages_find(const struct arena *arena, enum page_state state, size_t pages,
                      size_t alignment)
{
    ASSERT(lock_is_held(&arena->lock));
    for (struct leaf *leaf = arena->first_leaf; leaf; leaf = leaf->next_in_arena) {
        struct run_index *index = index_of(leaf, state);
        size_t page =
            alignment
                ? run_index_find_pages(index, sets_of(leaf, state), pages, alignment / PAGE_BYTES)
                : run_index_find_slices(index, sets_of(leaf, state), pages / PAGES_PER_SLICE);
        if (page != RUN_NOT_FOUND)
            return (char *)((uintptr_t)leaf->start + page * PAGE_BYTES);
    }
    return NULL;
}

bool free_pages_index_is_sound(struct leaf *leaf)
{
    return run_index_is_sound(&leaf->free_index, sets_of(leaf, PAGES_FREE)) &&
           run_index_is_sound(&leaf->dirty_index, sets_of(leaf, PAGES_DIRTY));
}
