#include "cli/heap/scan.h"

#include <string.h>

#include "cli/progress.h"

#define WORD sizeof(uintptr_t)
#define VECTOR_BYTES (3 * WORD)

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

/* The last three words that looked like a vector: its begin, its end, and the end of its room. */
struct vector {
    uintptr_t place;
    uint32_t block;
};

static bool is_vector_of(const struct blocks *blocks, const char *record, uint32_t block)
{
    uintptr_t begin = word_at(record), end = word_at(record + WORD),
              room = word_at(record + 2 * WORD);
    uint32_t last = NO_BLOCK;
    if (begin <= end && end <= room && begin < room)
        blocks_at(blocks, &(uintptr_t){room - 1}, 1, &last);
    return last == block;
}

/*
 * For the words that start before `end`. In an array of vectors, the ends of one and the begin of
 * the next look like a vector too, so they are told apart in order.
 */
static void scan_piece(const struct scan *scan, struct extent piece, const char *copy, size_t end,
                       struct vector *vector)
{
    for (size_t at = 0; at < end;) {
        uintptr_t places[LOOKUP_BATCH], words[LOOKUP_BATCH];
        uint32_t found[LOOKUP_BATCH];
        size_t count = 0;
        while (count < LOOKUP_BATCH &&
               (at = next_within(scan->blocks->reach, copy, at, end)) < end) {
            places[count] = piece.start + at;
            words[count++] = word_at(copy + at++);
        }
        blocks_at(scan->blocks, words, count, found);
        for (size_t i = 0; i < count; i++) {
            if (found[i] == NO_BLOCK)
                continue;
            bool is_in_vector = vector->place && places[i] - vector->place < VECTOR_BYTES;
            if (!is_in_vector && piece.end - places[i] >= VECTOR_BYTES &&
                is_vector_of(scan->blocks, copy + (places[i] - piece.start), found[i]))
                *vector = (struct vector){places[i], found[i]};
            scan->visit(places[i], found[i], is_in_vector && found[i] == vector->block + 1,
                        scan->context);
        }
    }
}

void scan_copy(const struct scan *scan, uintptr_t place, const char *copy, size_t bytes)
{
    scan_piece(scan, (struct extent){place, place + bytes}, copy, excess(bytes, WORD - 1),
               &(struct vector){0});
}

/* The pieces overlap by all but one byte of a vector. */
static void scan_written(struct extent extent, void *context)
{
    enum { STEP = 256 * KIB };
    static char copy[STEP + VECTOR_BYTES - 1];
    static size_t total;
    const struct scan *scan = context;
    struct vector vector = {0};
    for (size_t done = 0; done < extent_bytes(extent); done += STEP) {
        uintptr_t at = extent.start + done;
        size_t bytes = min_size(extent.end - at, sizeof copy);
        remote_read(&scan->image->remote, (void *)at, copy, bytes);
        scan_piece(scan, (struct extent){at, at + bytes}, copy,
                   min_size(STEP, excess(bytes, WORD - 1)), &vector);
        progress_show("searched %zu MiB of large blocks and roots", (total += bytes) / MIB);
    }
}

void scan_memory(struct extent extent, void *context)
{
    image_each_written(((const struct scan *)context)->image, extent, scan_written, context);
}
