#include "mark/marker.h"

enum {
    /* Cache misses that are under way at once. */
    QUEUE_ENTRIES = 32,
    STEPS_BETWEEN_OFFERS = 64,
};

/* Longer parts are halved, so that other markers can help. */
#define LONGEST_UNSPLIT (64 * KIB)

/* An object in another region, whose colour and first words are on their way into the cache. */
struct sighting {
    colour_cell *colour;
    struct work work;
};

/* What the loop keeps in registers. `top` is the work list's, which is stale meanwhile. */
struct pass {
    struct marker *marker;
    struct map_index index;
    struct work *top;
    const struct region *near; /* that of the object being scanned */
    struct sighting *queue;
    size_t first, end; /* of the queue, without wrapping */
};

static COLD struct work *make_room(struct marker *marker, struct work *top)
{
    marker->list.top = top;
    return work_list_make_room(&marker->list) ? marker->list.top : NULL;
}

static ALWAYS_INLINE void shade(struct pass *pass, colour_cell *colour, struct work work)
{
    if (colour_of(colour) != WHITE)
        return;
    colour_set(colour, BLACK);
    if (unlikely(pass->top == pass->marker->list.limit)) {
        struct work *top = make_room(pass->marker, pass->top);
        if (!top) {
            colour_set(colour, GREY);
            pass->marker->left_grey = true;
            return;
        }
        pass->top = top;
    }
    *pass->top++ = work;
}

static ALWAYS_INLINE void shade_oldest_sighting(struct pass *pass)
{
    const struct sighting *oldest = &pass->queue[pass->first++ % QUEUE_ENTRIES];
    shade(pass, oldest->colour, oldest->work);
}

static ALWAYS_INLINE void sight(struct pass *pass, const struct region *region, uintptr_t address)
{
    size_t index = region_index(region, address);
    colour_cell *colour = &region->colours[index];
    if (region->scanned_bytes == 0) {
        colour_set(colour, BLACK);
        return;
    }
    struct work work = {region_object(region, index), region->scanned_bytes};
    __builtin_prefetch((const void *)work.start);
    __builtin_prefetch((const void *)colour, 1);
    if (pass->end - pass->first == QUEUE_ENTRIES)
        shade_oldest_sighting(pass);
    pass->queue[pass->end++ % QUEUE_ENTRIES] = (struct sighting){colour, work};
}

/* A pointer into the same region skips the lookup and the queue: its target is probably at hand. */
static ALWAYS_INLINE void follow(struct pass *pass, uintptr_t word)
{
    uintptr_t address = word & pass->index.mask;
    const struct region *region = pass->near;
    if (region_holds(region, address)) {
        size_t index = region_index(region, address);
        shade(pass, &region->colours[index],
              (struct work){region_object(region, index), region->scanned_bytes});
    } else if (map_spans(&pass->index, address)) {
        region = map_nearest(&pass->index, address);
        if (region_holds(region, address))
            sight(pass, region, address);
    }
}

static ALWAYS_INLINE void scan(struct pass *pass, struct extent memory, size_t stride)
{
    for (uintptr_t at = memory.start; at + sizeof(uintptr_t) <= memory.end; at += stride)
        follow(pass, word_at((const void *)at));
}

static struct work work_for(struct extent part)
{
    return (struct work){part.start, extent_bytes(part) | WORK_IS_PART};
}

static ALWAYS_INLINE struct pass begin_pass(struct marker *marker, struct sighting *queue)
{
    struct map_index index = marker->marking->map->index;
    return (struct pass){marker, index, marker->list.top, index.regions, queue, 0, 0};
}

static ALWAYS_INLINE void end_pass(struct pass *pass)
{
    while (pass->first != pass->end)
        shade_oldest_sighting(pass);
    pass->marker->list.top = pass->top;
}

static COLD void scan_at_once(struct marker *marker, struct extent rest)
{
    const struct reader *reader = marker->marking->reader;
    struct sighting queue[QUEUE_ENTRIES];
    struct pass pass = begin_pass(marker, queue);
    while (rest.start < rest.end)
        scan(&pass, reader_take(reader, &rest, &marker->buffer), reader_stride(reader));
    end_pass(&pass);
}

void marker_add_part(struct extent part, void *marker)
{
    if (!work_list_push(&((struct marker *)marker)->list, work_for(part)))
        scan_at_once(marker, part);
}

/* Returns the first page of a long piece of work, to be scanned, and queues the rest. */
static NEVER_INLINE struct extent open_long(struct marker *marker, struct work work)
{
    const struct reader *reader = marker->marking->reader;
    struct extent rest = {work.start, work.start + (work.bytes & ~WORK_IS_PART)};
    if (!(work.bytes & WORK_IS_PART) && work.bytes >= SMALLEST_SPARSE_OBJECT) {
        reader->each_written(rest, marker_add_part, marker);
        return (struct extent){0};
    }
    while (extent_bytes(rest) > LONGEST_UNSPLIT) {
        uintptr_t middle = align_down(rest.start + extent_bytes(rest) / 2, READER_PAGE);
        marker_add_part((struct extent){middle, rest.end}, marker);
        rest.end = middle + sizeof(uintptr_t) - reader_stride(reader);
    }
    uintptr_t second_page = align_down(rest.start, READER_PAGE) + READER_PAGE;
    if (second_page < rest.end)
        marker_add_part((struct extent){second_page, rest.end}, marker);
    /* Last, since a part that finds no room is scanned through the same buffer. */
    return reader_take(reader, &rest, &marker->buffer);
}

static COLD void park(struct marker *marker)
{
    struct work_list *list = &marker->list;
    while (list->top > list->bottom && marker->parked_count < NARROW_ENTRIES)
        marker->parked[marker->parked_count++] = *--list->top;
    marker->patience = SIZE_MAX;
}

static ALWAYS_INLINE void drain(struct marker *marker, size_t stride)
{
    struct work_list *list = &marker->list;
    struct sighting queue[QUEUE_ENTRIES];
    struct pass pass = begin_pass(marker, queue);
    size_t narrow_steps = 0;
    for (size_t steps = 1;; steps++) {
        if (pass.top == list->bottom) {
            if (pass.first == pass.end)
                break;
            narrow_steps = pass.end - pass.first <= NARROW_ENTRIES ? narrow_steps + 1 : 0;
            if (likely(narrow_steps < marker->patience)) {
                shade_oldest_sighting(&pass);
                continue;
            }
            end_pass(&pass);
            park(marker);
            pass.top = list->top;
            continue;
        }
        struct work work = *--pass.top;
        struct extent memory = {work.start, work.start + work.bytes};
        if (unlikely(work.bytes >= READER_PAGE)) {
            list->top = pass.top;
            memory = open_long(marker, work);
            pass.top = list->top;
            steps = 0;
        } else if (!region_holds(pass.near, work.start)) {
            pass.near = map_nearest(&pass.index, work.start);
        }
        if (steps % STEPS_BETWEEN_OFFERS == 0 && marker->shares && !work_list_has_offer(list)) {
            list->top = pass.top;
            work_list_offer(list);
        }
        scan(&pass, memory, stride);
    }
    list->top = list->bottom = list->base;
}

void marker_drain(struct marker *marker)
{
    if (marker->marking->reader->is_unaligned)
        drain(marker, 1);
    else
        drain(marker, sizeof(uintptr_t));
}
