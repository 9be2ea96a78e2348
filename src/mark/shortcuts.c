#include "mark/shortcuts.h"

#include "os/memory.h"
#include "os/process.h"

enum {
    CELLS_PER_STATION = 512,
    WALKS_AT_ONCE = 32,
    REGIONS_PER_DEAL = 16,
    /* A walk that meets no station in so many steps is in a cycle, or on an orderly list. */
    LONGEST_WALK = 16 * CELLS_PER_STATION,
    /* A field that leads through so many WHITE objects is taken for a list's link. */
    TRIAL_STEPS = 64,
};

static size_t cell_number(const struct mark_map *map, const colour_cell *colour)
{
    return colour - (const colour_cell *)map->colour_memory.start;
}

static bool is_station(const struct mark_map *map, struct object object)
{
    return cell_number(map, object.colour) % CELLS_PER_STATION == 0;
}

static uintptr_t *next_after(const struct shortcuts *shortcuts, const colour_cell *station)
{
    return &shortcuts->next[cell_number(shortcuts->map, station) / CELLS_PER_STATION];
}

/* What the link of the object at `start` names, if that has the list's size. */
static ALWAYS_INLINE struct object step_from(const struct shortcuts *shortcuts, uintptr_t start)
{
    struct object next =
        map_find(&shortcuts->map->index, word_at((const char *)start + shortcuts->link_offset));
    return next.region && next.region->scanned_bytes == shortcuts->object_bytes
               ? next
               : (struct object){0};
}

static bool is_white(struct object object)
{
    return object.region && colour_of(object.colour) == WHITE;
}

static bool link_leads_far(const struct shortcuts *shortcuts, uintptr_t start)
{
    uintptr_t before = 0;
    for (size_t steps = 0; steps < TRIAL_STEPS; steps++) {
        struct object next = step_from(shortcuts, start);
        if (!is_white(next) || next.start == start || next.start == before)
            return false;
        before = start;
        start = next.start;
    }
    return true;
}

static bool find_link(struct shortcuts *shortcuts, struct work head)
{
    shortcuts->object_bytes = head.bytes;
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= head.bytes; offset += sizeof(uintptr_t)) {
        shortcuts->link_offset = offset;
        if (link_leads_far(shortcuts, head.start))
            return true;
    }
    return false;
}

struct walk {
    struct object at; /* its colour has not been read yet */
    uintptr_t *result;
    size_t steps;
};

/* Where a walker is among the regions that it was dealt. */
struct stations {
    size_t region, end, index;
};

static bool begin_walk(struct shortcuts *shortcuts, struct stations *from, struct walk *walk)
{
    for (;; from->region++, from->index = 0) {
        if (from->region >= from->end &&
            !dealer_deal(&shortcuts->stations, REGIONS_PER_DEAL, &from->region, &from->end))
            return false;
        const struct region *region = &shortcuts->map->index.regions[from->region];
        size_t first_cell = cell_number(shortcuts->map, region->colours);
        size_t index = align_up(first_cell + from->index, CELLS_PER_STATION) - first_cell;
        if (region->scanned_bytes != shortcuts->object_bytes || index >= region->objects)
            continue;
        struct object station = {region, region_object(region, index), &region->colours[index]};
        *walk = (struct walk){station, next_after(shortcuts, station.colour), 0};
        from->index = index + 1;
        return true;
    }
}

/* False when the walk is over. */
static ALWAYS_INLINE bool advance(const struct shortcuts *shortcuts, struct walk *walk)
{
    if (!is_white(walk->at) || ++walk->steps > LONGEST_WALK)
        return false;
    walk->at = step_from(shortcuts, walk->at.start);
    if (!walk->at.region)
        return false;
    if (is_station(shortcuts->map, walk->at)) {
        *walk->result = walk->at.start;
        return false;
    }
    __builtin_prefetch((const char *)walk->at.start + shortcuts->link_offset);
    __builtin_prefetch((const void *)walk->at.colour);
    return true;
}

static void walk_share(size_t worker, void *context)
{
    struct shortcuts *shortcuts = context;
    struct stations from = {0};
    struct walk walks[WALKS_AT_ONCE];
    size_t count = 0;
    (void)worker;
    while (count < WALKS_AT_ONCE && begin_walk(shortcuts, &from, &walks[count]))
        count++;
    while (count > 0)
        for (size_t i = 0; i < count; i++)
            if (!advance(shortcuts, &walks[i]) && !begin_walk(shortcuts, &from, &walks[i]))
                walks[i] = walks[--count];
}

static bool make_table(struct shortcuts *shortcuts)
{
    size_t stations = shortcuts->map->objects / CELLS_PER_STATION + 1;
    shortcuts->next_bytes = align_up(stations * sizeof *shortcuts->next, os_page_size());
    shortcuts->next = (uintptr_t *)os_map(NULL, shortcuts->next_bytes);
    shortcuts->stations = (struct dealer){1, shortcuts->map->count};
    return shortcuts->next;
}

static void hop_from(const struct shortcuts *shortcuts, struct marker *marker, uintptr_t start)
{
    struct object at = step_from(shortcuts, start);
    for (size_t steps = 0; is_white(at) && !is_station(shortcuts->map, at); steps++)
        at = steps < LONGEST_WALK ? step_from(shortcuts, at.start) : (struct object){0};
    while (is_white(at) &&
           work_list_push(&marker->list, (struct work){at.start, shortcuts->object_bytes})) {
        colour_set(at.colour, BLACK);
        marker->counts.shortcuts++;
        at = map_find(&shortcuts->map->index, *next_after(shortcuts, at.colour));
    }
}

bool shortcuts_take(struct shortcuts *shortcuts, struct marker *marker, struct work head)
{
    const struct marking *marking = marker->marking;
    shortcuts->map = marking->map;
    if (!shortcuts->next) {
        if (head.bytes >= READER_PAGE || !find_link(shortcuts, head) || !make_table(shortcuts))
            return true;
        if (!marking->workers->run(walk_share, shortcuts))
            return false;
    }
    if (head.bytes == shortcuts->object_bytes)
        hop_from(shortcuts, marker, head.start);
    return true;
}

void shortcuts_close(struct shortcuts *shortcuts)
{
    if (shortcuts->next)
        os_give_back(shortcuts->next, shortcuts->next_bytes);
}
