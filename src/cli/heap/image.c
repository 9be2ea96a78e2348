#include "cli/heap/image.h"

#include <string.h>

#include "cli/support.h"

void image_require_readable_mode(const struct remote *remote)
{
    if (strcmp(remote->descriptor.mode, "check") == 0)
        fail("process %d is in mode check, which holds freed blocks back and puts red zones before "
             "the others: `scalemm heap` reads any other mode",
             remote->pid);
}

void image_add_thread(struct image *image, int id, const void *registers)
{
    *APPEND(image->threads, image->thread_count) = (struct stopped_thread){
        id, registers_lowest_live(registers), registers_thread_pointer(registers)};
}

void image_add_registers(struct image *image, const void *start, size_t bytes)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= bytes; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, (const char *)start + at, sizeof word);
        if (word)
            *APPEND(image->registers, image->register_count) = word;
    }
}

const struct area *image_area_at(const struct image *image, uintptr_t address)
{
    return element_around(image->areas, image->area_count, sizeof *image->areas, address);
}

void image_each_written(const struct image *image, struct extent extent, extent_visitor *visit,
                        void *context)
{
    const struct extents *written = &image->written;
    for (size_t i = first_ending_above(written->items, written->count, sizeof extent, extent.start);
         i < written->count && written->items[i].start < extent.end; i++)
        visit((struct extent){max_size(extent.start, written->items[i].start),
                              min_size(extent.end, written->items[i].end)},
              context);
}
