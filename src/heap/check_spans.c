#include "heap/bitmap_lines.h"
#include "heap/check_parts.h"
#include "heap/free_pages.h"
#include "heap/holes.h"
#include "heap/item_table.h"

size_t check_weigh(const void *manager, size_t class_id, size_t blocks, size_t used, size_t holes)
{
    size_t weight = ((uintptr_t)manager * CLASS_COUNT + class_id) * 0x9e3779b97f4a7c15;
    weight = (weight ^ weight >> 29) | 1;
    return weight * (blocks + used * 0xbf58476d1ce4e5b9 + holes * 0x94d049bb133111eb);
}

static bool bitmap_agrees(const struct span *block)
{
    size_t capacity = size_classes[block->class_id].capacity;
    size_t free = 0;
    uint32_t words_with_free = 0;
    for (size_t word = 0; word * 64 < capacity; word++) {
        uint64_t bits = block->free_bits[word];
        if (bits & ~bit_run(0, min_size(capacity - word * 64, 64)))
            return false;
        free += count_bits(bits);
        words_with_free |= (uint32_t)(bits != 0) << word;
    }
    return block->used == capacity - free && block->words_with_free == words_with_free;
}

static bool has_its_units(const struct range *range, const struct span *block, size_t unit)
{
    size_t units = size_classes[block->class_id].block_bytes / UNIT_BYTES;
    if (!is_aligned(block->start, UNIT_BYTES) || unit + units > UNITS_PER_RANGE)
        return false;
    for (size_t i = 0; i < units; i++)
        if (role_of(range, unit + i) != ROLE_FIRST_OF_BLOCK + i)
            return false;
    return block->free_bits == &block->only_word ||
           bitmap_lines_are_taken(range, block->free_bits, bitmap_words(block->class_id));
}

static void check_block(struct check *check, const struct span *block)
{
    uint64_t holes = block_holes(block);
    check_that(check, bitmap_agrees(block), "B2: a block's bitmap and counts differ", block->start);
    check_that(check, block->used > 0, "M1: an empty block is kept", block->start);
    check_that(check, holes == 0 || (holes & ~holes_possible(block)) == 0,
               "B4: a used item lies in a hole", block->start);

    struct span_totals *totals = &check->spans;
    totals->partial_blocks += block_free_count(block) > 0;
    totals->block_pages += span_run(block).pages;
    totals->hole_pages += count_bits(holes);
    totals->weighted +=
        check_weigh(block_owner(block), block->class_id, 1, block->used, count_bits(holes));
}

/* Returns where the span ends. */
static char *check_span(struct check *check, const struct range *range, char *unit_start,
                        char *previous_end)
{
    size_t unit = unit_number(unit_start);
    const struct span *span = &range->table->spans[unit];
    bool is_large = role_of(range, unit) == ROLE_LARGE;
    if (!check_that(check,
                    (uintptr_t)span->start - (uintptr_t)unit_start < UNIT_BYTES &&
                        span->class_id < CLASS_COUNT && is_large == (span->class_id == 0) &&
                        span->kind <= KIND_LEAF,
                    "S1: a descriptor is not its unit's", unit_start))
        return previous_end;
    struct run run = span_run(span);
    check_that(check, span->start >= previous_end && check_is_taken(run),
               "S4: a span overlaps other memory", span->start);
    if (is_large) {
        check_that(check,
                   is_aligned(run.start, PAGE_BYTES) && run.pages >= PAGES_PER_UNIT &&
                       run_bytes(run) <= SPAN_MAX,
                   "S3: a large span has an impossible extent", span->start);
        check->spans.large_spans++;
        check->spans.large_pages += run.pages;
    } else if (check_that(check, has_its_units(range, span, unit), "S2: a block's units are wrong",
                          span->start)) {
        check_block(check, span);
    }
    return run_end(run);
}

static void check_zone(struct check *check, const struct zone *zone)
{
    char *previous_end = zone->start;
    for (size_t number = 0; number < RANGES_PER_ZONE; number++) {
        const struct range *range = &zone->ranges[number];
        for (size_t unit = 0; range_is_mapped(range) && unit < UNITS_PER_RANGE; unit++) {
            char *start = range_start(zone, number) + unit * UNIT_BYTES;
            size_t role = role_of(range, unit);
            if (role == ROLE_FIRST_OF_BLOCK || role == ROLE_LARGE)
                previous_end = check_span(check, range, start, previous_end);
            else if (role != ROLE_NONE)
                check_that(check, start < previous_end, "S2: a unit has no block", start);
        }
    }
}

/* Whether a block that has this unit's slot accounts for the entry. */
static bool entry_has_block(uint64_t entry, size_t slot)
{
    size_t slots_per_zone = ZONE_BYTES / UNIT_BYTES;
    for (const struct zone *zone = zones.first; zone; zone = zone->next) {
        const char *unit = (char *)((uintptr_t)zone->start + slot % slots_per_zone * UNIT_BYTES);
        const struct span *block =
            item_slot(unit) == &item_table[slot] && range_find(unit) ? block_of(unit) : NULL;
        if (block && block->class_id < CLASS_COUNT && item_table_entry_for(block) == entry)
            return block_holes(block) == 0 && block->kind == KIND_MALLOC;
    }
    return false;
}

static void check_item_table(struct check *check, const struct zone *zone)
{
    for (size_t number = 0; number < RANGES_PER_ZONE; number++) {
        for (size_t unit = 0; zone->ranges[number].table && unit < UNITS_PER_RANGE; unit++) {
            const char *start = range_start(zone, number) + unit * UNIT_BYTES;
            uint64_t entry = item_entry(start);
            check_that(check, entry == 0 || entry_has_block(entry, item_slot(start) - item_table),
                       "B4: the item table has a stale entry", start);
        }
    }
}

void check_spans(struct check *check)
{
    for (const struct zone *zone = zones.first; zone; zone = zone->next) {
        check_zone(check, zone);
        check_item_table(check, zone);
    }
    check_that(check,
               check->spans.hole_pages ==
                   atomic_load_explicit(&page_counts.holes, memory_order_relaxed),
               "F3: the count of holes is wrong", NULL);
}
