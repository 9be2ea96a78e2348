#include "heap/page/run_index.h"

#include "heap/base/geometry.h"

enum { ROOT = 1, FIRST_LEAF = SET_SIZE, MOST_SETS_TRIED = 16, LENGTH_BITS = 19 };

_Static_assert(PAGES_PER_SEGMENT == SET_SIZE && SEGMENTS_PER_LEAF == SET_SIZE, "one set each");
_Static_assert(PAGES_PER_SLICE == 8, "a slice is one byte of a page set");

/* Lengths of runs. */
struct run_summary {
    size_t leading, trailing, longest;
    size_t slices; /* most consecutive whole slices within one set */
};

/* Bit-fields would be stored in parts, and reading the whole back would then stall the CPU. */
static uint64_t pack(struct run_summary summary)
{
    return summary.longest | summary.leading << LENGTH_BITS | summary.trailing << 2 * LENGTH_BITS |
           summary.slices << 3 * LENGTH_BITS;
}

static struct run_summary unpack(uint64_t node)
{
    uint64_t mask = bit_run(0, LENGTH_BITS);
    return (struct run_summary){.longest = node & mask,
                                .leading = node >> LENGTH_BITS & mask,
                                .trailing = node >> 2 * LENGTH_BITS & mask,
                                .slices = node >> 3 * LENGTH_BITS};
}

static const uint64_t *set_at(struct page_sets sets, size_t leaf)
{
    return (const uint64_t *)((const char *)sets.first + (leaf - FIRST_LEAF) * sets.stride);
}

/* A bit for each slice whose pages are all members. */
static uint64_t whole_slices(const uint64_t *set)
{
    uint64_t slices = 0;
    for (size_t i = 0; i < SET_WORDS; i++) {
        uint64_t word = set[i];
        word &= word >> 4;
        word &= word >> 2;
        word &= word >> 1;
        /* The product gathers the lowest bit of each byte in its top byte. */
        slices |= (word & 0x0101010101010101) * 0x0102040810204080 >> 56 << i * 8;
    }
    return slices;
}

static uint64_t summarize(const uint64_t *set)
{
    struct run_summary summary = {0};
    for (size_t first = bits_find(set, 0, SET_SIZE, true); first < SET_SIZE;) {
        size_t end = bits_find(set, first, SET_SIZE, false);
        if (first == 0)
            summary.leading = end;
        if (end == SET_SIZE)
            summary.trailing = end - first;
        summary.longest = max_size(summary.longest, end - first);
        summary.slices = max_size(summary.slices,
                                  excess(end / PAGES_PER_SLICE, divide_up(first, PAGES_PER_SLICE)));
        first = bits_find(set, end, SET_SIZE, true);
    }
    return pack(summary);
}

/* `half` is how many pages each child covers. */
static ALWAYS_INLINE uint64_t combine(uint64_t low_child, uint64_t high_child, size_t half)
{
    struct run_summary low = unpack(low_child), high = unpack(high_child);
    return pack((struct run_summary){
        .leading = low.leading == half ? half + high.leading : low.leading,
        .trailing = high.trailing == half ? half + low.trailing : high.trailing,
        .longest = max_size(max_size(low.longest, high.longest), low.trailing + high.leading),
        .slices = max_size(low.slices, high.slices),
    });
}

static void update(uint64_t *nodes, size_t node, uint64_t summary)
{
    for (size_t half = PAGES_PER_SEGMENT; nodes[node] != summary; half *= 2) {
        nodes[node] = summary;
        if (node == ROOT)
            break;
        node /= 2;
        summary = combine(nodes[2 * node], nodes[2 * node + 1], half);
    }
}

static void refresh(struct run_index *index, struct page_sets sets)
{
    for (size_t i = 0; i < SET_WORDS; i++) {
        for (uint64_t stale = index->stale[i]; stale; stale &= stale - 1) {
            size_t leaf = FIRST_LEAF + i * 64 + lowest_bit(stale);
            update(index->nodes, leaf, summarize(set_at(sets, leaf)));
        }
        index->stale[i] = 0;
    }
}

struct search {
    const uint64_t *nodes;
    struct page_sets sets;
    size_t pages, alignment, tries_left;
};

static size_t search_set(const struct search *search, const uint64_t *set)
{
    for (size_t first = 0; first + search->pages <= SET_SIZE;) {
        size_t found = bits_find_run(set, first, SET_SIZE, search->pages, true);
        if (found % search->alignment == 0 && found + search->pages <= SET_SIZE)
            return found;
        first = align_up(found + 1, search->alignment);
    }
    return RUN_NOT_FOUND;
}

/* The node covers twice `half` pages from `first` on. */
/* NOLINTNEXTLINE(misc-no-recursion): ten levels deep */
static size_t search_node(struct search *search, size_t node, size_t first, size_t half)
{
    if (unpack(search->nodes[node]).longest < search->pages || search->tries_left == 0)
        return RUN_NOT_FOUND;
    if (node >= FIRST_LEAF) {
        search->tries_left--;
        size_t found = search_set(search, set_at(search->sets, node));
        return found == RUN_NOT_FOUND ? found : first + found;
    }
    const uint64_t *children = &search->nodes[2 * node];
    size_t found = search_node(search, 2 * node, first, half / 2);
    if (found != RUN_NOT_FOUND)
        return found;
    size_t across = align_up(first + half - unpack(children[0]).trailing, search->alignment);
    if (across + search->pages <= first + half + unpack(children[1]).leading)
        return across;
    return search_node(search, 2 * node + 1, first + half, half / 2);
}

size_t run_index_find_pages(struct run_index *index, struct page_sets sets, size_t pages,
                            size_t alignment)
{
    ASSERT(pages > 0 && is_power_of_two(alignment) && alignment <= SET_SIZE);
    refresh(index, sets);
    struct search search = {index->nodes, sets, pages, alignment, MOST_SETS_TRIED};
    size_t found = search_node(&search, ROOT, 0, LEAF_BYTES / PAGE_BYTES / 2);
    if (found != RUN_NOT_FOUND || search.tries_left > 0)
        return found;
    search = (struct search){index->nodes, sets, pages + alignment - 1, 1, 1};
    found = search_node(&search, ROOT, 0, LEAF_BYTES / PAGE_BYTES / 2);
    return found == RUN_NOT_FOUND ? found : align_up(found, alignment);
}

size_t run_index_find_slices(struct run_index *index, struct page_sets sets, size_t slices)
{
    refresh(index, sets);
    if (unpack(index->nodes[ROOT]).slices < slices)
        return RUN_NOT_FOUND;
    size_t node = ROOT;
    while (node < FIRST_LEAF)
        node = 2 * node + (unpack(index->nodes[2 * node]).slices < slices);
    uint64_t starts = whole_slices(set_at(sets, node));
    for (size_t length = 1; length < slices; length++)
        starts &= starts >> 1;
    return (node - FIRST_LEAF) * PAGES_PER_SEGMENT + highest_bit(starts) * PAGES_PER_SLICE;
}

bool run_index_is_sound(struct run_index *index, struct page_sets sets)
{
    refresh(index, sets);
    for (size_t node = ROOT; node < COUNT_OF(index->nodes); node++) {
        uint64_t expected = node >= FIRST_LEAF
                                ? summarize(set_at(sets, node))
                                : combine(index->nodes[2 * node], index->nodes[2 * node + 1],
                                          LEAF_BYTES / PAGE_BYTES / 2 >> highest_bit(node));
        if (index->nodes[node] != expected)
            return false;
    }
    return true;
}
