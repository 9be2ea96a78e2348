#include "gc/core/leak_search.h"

#include "gc/base/collector_lock.h"
#include "gc/core/heap_map.h"
#include "heap/cache/takeover.h"
#include "mark/sieve.h"
#include "os/table.h"
#include "profile/samples.h"

/* Its key is the holder's above the held site's. */
struct link {
    uintptr_t key;
    uintptr_t next; /* the next link into the same site */
    bool is_listed;
};

enum { SITE_KEY_BITS = 32 };

static struct table sites = {.entry_bytes = sizeof(struct leak_site)};
static struct table links = {.entry_bytes = sizeof(struct link)};

/* Leaked blocks are WHITE, and become GREY when another is found to point to them. */
struct search {
    const struct mark_map *map;
    const struct reader *reader;
    struct smm_gc_leaks totals;
    struct object holder;
    void (*on_pointer)(struct search *search, struct object held);
    bool is_short;
    struct reader_buffer buffer;
};

static bool is_leaked(struct object object)
{
    return object.region && colour_of(object.colour) != BLACK &&
           region_kind(object.region) == KIND_MALLOC;
}

static void each_leak(struct search *search, void (*visit)(struct search *search))
{
    for (size_t i = 1; i < search->map->count; i++) {
        const struct region *region = &search->map->index.regions[i];
        for (size_t index = 0; index < region->objects; index++) {
            struct object object = {region, region_object(region, index), &region->colours[index]};
            if (likely(!is_leaked(object)))
                continue;
            search->holder = object;
            visit(search);
        }
    }
}

static inline void follow(uintptr_t word, void *context)
{
    struct search *search = context;
    struct object held = map_find(&search->map->index, word);
    if (is_leaked(held) && held.start != search->holder.start)
        search->on_pointer(search, held);
}

static void scan_part(struct extent rest, void *context)
{
    struct search *search = context;
    while (rest.start < rest.end)
        sieve_each_and_aligned(&search->map->index, search->reader,
                               reader_take(search->reader, &rest, &search->buffer), follow, search);
}

static void scan_holder(struct search *search)
{
    struct extent memory =
        extent_at((const void *)search->holder.start, search->holder.region->object_bytes);
    if (extent_bytes(memory) < SMALLEST_SPARSE_OBJECT)
        scan_part(memory, search);
    else
        search->reader->each_written(memory, scan_part, search);
}

static void make_indirect(struct search *search, struct object held)
{
    (void)search;
    colour_set(held.colour, GREY);
}

static bool is_inherited(struct sample sample)
{
    return sample.stack && sample.generation != ledger_generation;
}

static uintptr_t site_key(struct object object)
{
    struct sample sample = samples_find(object.start);
    return 4 * (uintptr_t)sample.stack + 2 * (uintptr_t)is_inherited(sample) +
           (colour_of(object.colour) == GREY) + 1;
}

static void count_holder(struct search *search)
{
    struct object object = search->holder;
    struct sample sample = samples_find(object.start);
    size_t bytes = object.region->object_bytes - heap_padding();
    struct leak_site *site = table_add(&sites, site_key(object));
    search->is_short |= !site;
    if (!site)
        return;
    site->stack = sample.stack;
    site->is_indirect = colour_of(object.colour) == GREY;
    double weight = sample.stack ? sample_weight(&sample) : 0;
    site->is_inherited = is_inherited(sample);
    site->estimated_blocks += weight;
    site->estimated_bytes += weight * (double)bytes;
    site->blocks++;
    site->bytes += bytes;
    site->requested_bytes += sample.stack ? sample.size : bytes;
    search->totals.blocks++;
    search->totals.bytes += bytes;
    search->totals.direct_blocks += !site->is_indirect;
    search->totals.direct_bytes += site->is_indirect ? 0 : bytes;
}

static void link_sites(struct search *search, struct object held)
{
    uintptr_t held_key = site_key(held);
    struct link *link = table_add(&links, site_key(search->holder) << SITE_KEY_BITS | held_key);
    search->is_short |= !link;
    if (!link || link->is_listed)
        return;
    struct leak_site *site = table_find(&sites, held_key);
    link->next = site->first_link;
    link->is_listed = true;
    site->first_link = link->key;
}

struct keeping {
    const struct mark_map *map;
    bool has_kept;
};

static void keep(uintptr_t block, void *context)
{
    struct keeping *keeping = context;
    struct object object = map_find(&keeping->map->index, block);
    if (is_white(object)) {
        colour_set(object.colour, GREY);
        keeping->has_kept = true;
    }
}

bool leak_search_keep_ignored(const struct mark_map *map)
{
    struct keeping keeping = {map, false};
    samples_each_ignored(keep, &keeping);
    return keeping.has_kept;
}

bool leak_search(const struct mark_map *map, const struct reader *reader,
                 struct smm_gc_leaks *totals)
{
    ASSERT(all_locks_are_held());
    struct search search = {.map = map, .reader = reader, .on_pointer = make_indirect};
    table_clear(&sites);
    table_clear(&links);
    each_leak(&search, scan_holder);
    each_leak(&search, count_holder);
    search.on_pointer = link_sites;
    if (!search.is_short && search.totals.direct_blocks < search.totals.blocks)
        each_leak(&search, scan_holder);
    size_t cursor = 0;
    size_t position = 0;
    for (struct leak_site *site; (site = table_next(&sites, &cursor));)
        site->position = position++;
    *totals = search.totals;
    return !search.is_short;
}

const struct leak_site *leak_sites_next(size_t *cursor)
{
    ASSERT(lock_is_held(&collector_lock));
    return table_next(&sites, cursor);
}

const struct leak_site *leak_holders_next(const struct leak_site *site, uintptr_t *cursor)
{
    *cursor = *cursor ? ((const struct link *)table_find(&links, *cursor))->next : site->first_link;
    return *cursor ? table_find(&sites, *cursor >> SITE_KEY_BITS) : NULL;
}
