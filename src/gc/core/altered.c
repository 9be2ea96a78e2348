#include "gc/core/altered.h"

#include <string.h>

#include "gc/core/heap_map.h"
#include "gc/roots/areas.h"
#include "gc/roots/pagemap.h"
#include "heap/page/page_map.h"
#include "mark/reader.h"
#include "os/registers.h"

static struct {
    const struct mark_map *map;
    bool (*is_wanted)(const struct region *region);
    bool needs_details;
} search;

/* A smaller block has no page to itself, and a direct mapping is unmapped. */
static bool is_at_risk(const struct region *region)
{
    return region && region->object_bytes >= READER_PAGE && region_span(region) &&
           search.is_wanted(region);
}

static struct object dead_at(uintptr_t address)
{
    struct object object = map_find(&search.map->index, address);
    return is_at_risk(object.region) && colour_of(object.colour) == WHITE ? object
                                                                          : (struct object){0};
}

static void keep_at(uintptr_t page)
{
    struct object object = dead_at(page);
    if (object.region)
        colour_set(object.colour, BLACK);
}

static void keep_if_guarded(struct extent pages, void *unused)
{
    (void)unused;
    for (uintptr_t at = align_up(pages.start, READER_PAGE); at < pages.end; at += READER_PAGE)
        if (dead_at(at).region && os_probe((const void *)at) != PROBE_READ)
            keep_at(at);
}

static void keep_all(struct extent pages, void *unused)
{
    (void)unused;
    for (uintptr_t at = align_up(pages.start, READER_PAGE); at < pages.end;) {
        keep_at(at);
        at = segment_find((void *)at) ? at + READER_PAGE : align_up(at + 1, SEGMENT_BYTES);
    }
}

/* Joins regions that are near, to save system calls. False if no block is at risk. */
static bool each_stretch_at_risk(extent_visitor *visit)
{
    struct extent stretch = {0};
    for (size_t i = 1; i < search.map->count; i++) {
        const struct region *region = &search.map->index.regions[i];
        if (!is_at_risk(region) || !memchr((const void *)region->colours, WHITE, region->objects))
            continue;
        if (!stretch.end || region->start - stretch.end > SEGMENT_BYTES) {
            visit(stretch, NULL);
            stretch.start = region->start;
        }
        stretch.end = region->start + region->bytes;
    }
    visit(stretch, NULL);
    return stretch.end > 0;
}

static void seek_guards(struct extent stretch, void *unused)
{
    pagemap_each_possible_guard(stretch, keep_if_guarded, unused);
}

/*
 * Keys and advice split a mapping. The heap splits its own only between segments, so an edge there
 * can be the program's only in a block that fills a segment.
 */
static void note_edge(const struct area *area)
{
    uintptr_t edge = area->extent.start;
    const struct region *region = dead_at(edge).region;
    search.needs_details |= edge % SEGMENT_BYTES != 0
                                ? segment_find((void *)edge) != NULL
                                : region && region->object_bytes >= SEGMENT_BYTES;
}

static void keep_if_special(const struct area *area)
{
    if (area->has_key || area->is_lost_in_fork || area->faults_to_program)
        keep_all(area->extent, NULL);
}

void altered_keep(const struct mark_map *map, bool (*is_wanted)(const struct region *region))
{
    search.map = map;
    search.is_wanted = is_wanted;
    search.needs_details = false;
    if (!each_stretch_at_risk(seek_guards))
        return;
    if (!areas_each(false, note_edge) ||
        (search.needs_details && !areas_each(true, keep_if_special)))
        each_stretch_at_risk(keep_all);
}
