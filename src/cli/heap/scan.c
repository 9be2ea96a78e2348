#include "cli/heap/scan.h"

#include <string.h>

#include "cli/progress.h"

static uintptr_t word_at(const char *copy)
{
    uintptr_t word;
    memcpy(&word, copy, sizeof word);
    return word;
}

/* The first offset from `at` on whose word lies within `reach`, or `end`. */
static size_t next_within(struct extent reach, const char *copy, size_t at, size_t end)
{
#pragma GCC unroll 4
    for (; at < end; at++)
        if (word_at(copy + at) - reach.start < extent_bytes(reach))
            return at;
    return end;
}

void scan_copy(const struct scan *scan, uintptr_t place, const char *copy, size_t bytes)
{
    for (size_t at = 0, end = excess(bytes, sizeof(uintptr_t) - 1); at < end;) {
        uintptr_t places[LOOKUP_BATCH], words[LOOKUP_BATCH];
        uint32_t found[LOOKUP_BATCH];
        size_t count = 0;
        while (count < LOOKUP_BATCH &&
               (at = next_within(scan->blocks->reach, copy, at, end)) < end) {
            places[count] = place + at;
            words[count++] = word_at(copy + at++);
        }
        blocks_at(scan->blocks, words, count, found);
        for (size_t i = 0; i < count; i++)
            if (found[i] != NO_BLOCK)
                scan->visit(places[i], found[i], scan->context);
    }
}

/* The pieces overlap by all but one byte of a word. */
static void scan_written(struct extent extent, void *context)
{
    enum { STEP = 256 * KIB };
    static char copy[STEP + sizeof(uintptr_t) - 1];
    static size_t total;
    const struct scan *scan = context;
    for (size_t done = 0; done < extent_bytes(extent); done += STEP) {
        size_t bytes = min_size(extent_bytes(extent) - done, sizeof copy);
        remote_read(&scan->image->remote, (void *)(extent.start + done), copy, bytes);
        scan_copy(scan, extent.start + done, copy, bytes);
        progress_show("searched %zu MiB of large blocks and roots", (total += bytes) / MIB);
    }
}

void scan_memory(struct extent extent, void *context)
{
    image_each_written(((const struct scan *)context)->image, extent, scan_written, context);
}
