#include "heap/inventory.h"

#include "heap/kinds.h"
#include "heap/mappings.h"
#include "heap/meta.h"
#include "heap/threads.h"

/* The linker's names for the ends of NOT_A_ROOT's section. */
extern INTERNAL char __start_smm_not_roots[], __stop_smm_not_roots[];

static void visit_spans_of(const struct range *range, void (*visit)(struct span *, void *),
                           void *context)
{
    for (size_t unit = 0; unit < UNITS_PER_RANGE; unit++) {
        size_t role = role_of(range, unit);
        if (role == ROLE_FIRST_OF_BLOCK || role == ROLE_LARGE)
            visit(&range->table->spans[unit], context);
    }
}

/* Asks the zone's summary first, so that the entries of unused ranges stay untouched. */
static bool is_mapped(const struct zone *zone, size_t number)
{
    return bitset_has(&zone->taken, number) && range_is_mapped(&zone->ranges[number]);
}

void inventory_each_span(void (*visit)(struct span *span, void *context), void *context)
{
    for (const struct zone *zone = zones.first; zone; zone = zone->next)
        for (size_t number = 0; number < RANGES_PER_ZONE; number++)
            if (is_mapped(zone, number) && !bitset_has(&zone->all_free, number))
                visit_spans_of(&zone->ranges[number], visit, context);
}

void inventory_each_cached(bool (*visit)(void *item, void *context), void *context)
{
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        for (enum block_kind kind = 0; kind < KIND_COUNT; kind++)
            for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
                bin_visit(cache_bin(cache, kind, class_id), visit, context);
}

void inventory_each_transit(extent_visitor *visit, void *context)
{
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        size_t count = atomic_load_explicit(&cache->flushing_count, memory_order_relaxed);
        visit(extent_at(cache->flushing, count * sizeof(void *)), context);
        outbox_each_load(&cache->outbox, visit, context);
    }
}

void inventory_each_area(extent_visitor *visit, void *context)
{
    for (const struct zone *zone = zones.first; zone; zone = zone->next)
        for (size_t number = 0; number < RANGES_PER_ZONE; number++)
            if (is_mapped(zone, number))
                visit(extent_at(range_start(zone, number), RANGE_BYTES), context);
    const struct mapping *mappings = mapping_table.array;
    for (size_t i = 0; i < mapping_table.count; i++)
        visit(extent_at(mappings[i].start, mappings[i].bytes), context);
    meta_each_area(visit, context);
    visit(extent_at(item_table, sizeof item_table), context);
    visit((struct extent){(uintptr_t)__start_smm_not_roots, (uintptr_t)__stop_smm_not_roots},
          context);
}
