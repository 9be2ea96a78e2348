#include "mark/marker.h"

/* Longer parts are halved, so that other markers can help. */
#define LONGEST_UNSPLIT (64 * KIB)

static void shade_named(uintptr_t word, void *context)
{
    struct marker *marker = context;
    struct object object = map_find(&marker->index, word);
    if (object.region && colour_claim(object.colour))
        marker_queue(marker, object.colour, 1,
                     (struct work){object.start, object.region->scanned_bytes});
}

void marker_scan_slowly(struct marker *marker, struct extent memory)
{
    sieve_each_and_aligned(&marker->index, marker->marking->reader, memory, shade_named, marker);
}

void marker_scan_odd(struct marker *marker, struct extent memory)
{
    sieve_each(&marker->index, marker->marking->reader, memory, shade_named, marker);
}

void marker_add_part(struct extent part, void *context)
{
    struct marker *marker = context;
    const struct reader *reader = marker->marking->reader;
    if (work_list_push(&marker->list, (struct work){part.start, extent_bytes(part) | WORK_IS_PART}))
        return;
    while (part.start < part.end)
        marker_scan_slowly(marker, reader_take(reader, &part, &marker->buffer));
}

struct extent marker_open_long(struct marker *marker, struct work work)
{
    const struct reader *reader = marker->marking->reader;
    struct extent rest = {work.start, work.start + (work.bytes & ~WORK_IS_PART)};
    if (!(work.bytes & WORK_IS_PART) && work.bytes >= SMALLEST_SPARSE_OBJECT) {
        reader->each_written(rest, marker_add_part, marker);
        return (struct extent){rest.start, rest.start};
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
