#include "mark/rounds.h"

#include "mark/chain.h"

/* Below this many bytes, setting the sifter up costs more than it saves. */
enum { FEWEST_SIFTED = 4 * SIFT_STEP };

/* A row's last object starts within this, so the row is less than a page. */
#define ROW_REACH (READER_PAGE / 2)

/* An unaligned word that lies across two objects of a row is no pointer. */
static void scan_row(struct marker *marker, struct work row,
                     void (*scan)(struct marker *, struct extent))
{
    for (uintptr_t at = row.start, end; at < row.start + row.bytes; at = end) {
        end = at + map_nearest(&marker->index, at)->object_bytes;
        scan(marker, (struct extent){at, end});
    }
}

static void offer_if_wanted(struct marker *marker)
{
    if (marker->shares && !work_list_has_offer(&marker->list))
        work_list_offer(&marker->list);
}

/* For the words of a round, with no check on the way. */
static ALWAYS_INLINE bool has_room(const struct work_list *list, const struct work *top)
{
    return list->limit - top > ROUND_WORDS;
}

static COLD void park(struct marker *marker)
{
    struct work_list *list = &marker->list;
    while (list->top > list->bottom && marker->parked_count < NARROW_ENTRIES)
        marker->parked[marker->parked_count++] = *--list->top;
    marker->patience = SIZE_MAX;
}

/* Keeps the word if the map spans it, as an offset into that. */
static ALWAYS_INLINE size_t pick(const struct map_index *index, size_t *words, size_t count,
                                 uintptr_t word)
{
    size_t offset = (word & index->mask) - index->lowest;
    words[count] = offset;
    return count + (offset < index->span);
}

static ALWAYS_INLINE size_t pick_pair(const struct map_index *index, size_t *words, size_t count,
                                      const char *pair)
{
    count = pick(index, words, count, word_at(pair));
    return pick(index, words, count, word_at(pair + WORD_BYTES));
}

/* What the sifter takes of so many bytes. */
static ALWAYS_INLINE size_t sifted_bytes(const struct marker *marker, size_t bytes)
{
    return bytes >= FEWEST_SIFTED && marker->sifter ? align_down(bytes - SIFT_OVERREACH, SIFT_STEP)
                                                    : 0;
}

static NEVER_INLINE size_t pick_from_part(struct marker *marker, struct work work, size_t count)
{
    const struct map_index index = marker->index;
    struct extent memory = marker_open_long(marker, work);
    size_t sifted = sifted_bytes(marker, extent_bytes(memory));
    struct siftings found = {0};
    if (sifted > 0)
        found = marker->sifter(&marker->sift, (const char *)memory.start, sifted,
                               marker->round.words + count);
    count += found.count;
    marker_scan_odd(marker,
                    (struct extent){memory.start + (found.passes ? 0 : sifted), memory.end});
    for (uintptr_t at = memory.start + sifted; at + sizeof at <= memory.end; at += sizeof at)
        count = pick(&index, marker->round.words, count, word_at((const void *)at));
    return count;
}

/* Step 1. It stops after a page of memory, so that the words of the last object still fit. */
static NEVER_INLINE size_t take_objects(struct marker *marker, size_t most)
{
    struct work_list *list = &marker->list;
    const struct work *top = list->top;
    size_t count = 0;
    most = min_size(top - list->bottom, most);
    for (size_t bytes = 0; count < most && bytes < READER_PAGE; count++) {
        struct work work = *--top;
        marker->round.objects[count] = work;
        bytes += work.bytes;
        __builtin_prefetch((const void *)work.start);
    }
    list->top -= count;
    return count;
}

/* How many words in turn are `step` apart, and below the limit. */
static NEVER_INLINE size_t row_length(const size_t *words, size_t count, size_t step, size_t limit)
{
    size_t length = 1;
    for (size_t next = words[0] + step; length < count && next < limit && words[length] == next;
         next += step)
        length++;
    return length;
}

/* Step 2. */
static NEVER_INLINE size_t look_up_words(struct marker *marker, size_t count)
{
    const struct map_index index = marker->index;
    const struct region *region = index.regions;
    struct sighting *next = marker->round.sightings;
    for (const size_t *word = marker->round.words, *end = word + count; word < end; word++) {
        uintptr_t address = index.lowest + *word;
        if (!region_holds(region, address) &&
            unlikely(!region_holds(region = map_nearest(&index, address), address)))
            continue;
        size_t number = region_index(region, address);
        colour_cell *colour = &region->colours[number];
        __builtin_prefetch((const void *)colour);
        __builtin_prefetch((const void *)address);
        *next =
            (struct sighting){colour, 1, {region_object(region, number), region->scanned_bytes}};
        if (unlikely(word[1] - word[0] == region->object_bytes)) {
            uintptr_t limit = min_size(region->start + region->bytes, next->work.start + ROW_REACH);
            next->objects =
                row_length(word, end - word, region->object_bytes, limit - index.lowest);
            word += next->objects - 1;
            for (size_t at = CACHE_LINE; at < next->objects * region->scanned_bytes;
                 at += CACHE_LINE)
                __builtin_prefetch((const void *)(address + at));
        }
        next++;
    }
    return next - marker->round.sightings;
}

/*
 * Step 3, for objects that are read directly. Signatures at their very ends are not scored, but a
 * jmp_buf has its stack pointer further in.
 */
static NEVER_INLINE size_t pick_from_objects(struct marker *marker, size_t objects)
{
    const struct map_index index = marker->index;
    const struct sieve sieve = marker->sieve;
    size_t *words = marker->round.words;
    size_t count = 0;
    for (const struct work *work = marker->round.objects, *last = work + objects; work < last;
         work++) {
        if (unlikely(work->bytes >= READER_PAGE)) {
            count = pick_from_part(marker, *work, count);
            continue;
        }
        const char *at = (const char *)work->start, *end = at + work->bytes;
        size_t sifted = sifted_bytes(marker, work->bytes);
        lanes scores;
        if (unlikely(sifted > 0)) {
            struct siftings found = marker->sifter(&marker->sift, at, sifted, words + count);
            scores = (lanes){found.passes ? HIGHEST_KEY : 0};
            count += found.count;
            at += sifted;
        } else {
            scores = sieve_score_pair(&sieve, at);
            count = pick_pair(&index, words, count, at);
            at += PAIR_BYTES;
        }
        for (; at < end; at += PAIR_BYTES) {
            scores = lanes_max(scores, sieve_score_after(&sieve, at - WORD_BYTES));
            if (word_at(at) | word_at(at + WORD_BYTES))
                count = pick_pair(&index, words, count, at);
        }
        if (unlikely(sieve_passes(&sieve, scores)))
            scan_row(marker, *work, marker_scan_odd);
    }
    return count;
}

static NEVER_INLINE void shade_row(struct marker *marker, struct sighting row)
{
    size_t step = row.work.bytes;
    for (size_t first = 0, end; first < row.objects; first = end + 1) {
        for (end = first; end < row.objects && colour_claim(&row.colour[end]);)
            end++;
        marker_queue(marker, &row.colour[first], end - first,
                     (struct work){row.work.start + first * step, (end - first) * step});
    }
}

/* Step 4. Its branch measures faster than a store whose address depends on the colour. */
static NEVER_INLINE void shade_sightings(struct marker *marker, size_t count)
{
    for (const struct sighting *next = marker->round.sightings; count > 0; count--, next++)
        if (unlikely(next->objects > 1))
            shade_row(marker, *next);
        else if (colour_claim(next->colour))
            marker_queue(marker, next->colour, 1, next->work);
}

static size_t pick_words(struct marker *marker, size_t objects)
{
    const struct work *last = marker->round.objects + objects;
    bool has_chain = objects > 0 && (--last)->bytes < READER_PAGE &&
                     last->bytes == map_nearest(&marker->index, last->start)->object_bytes;
    size_t count = pick_from_objects(marker, objects - has_chain);
    if (has_chain && likely(has_room(&marker->list, marker->list.top)))
        return chain_follow(marker, last->start, count);
    if (has_chain)
        marker_scan_slowly(marker, (struct extent){last->start, last->start + last->bytes});
    return count;
}

/* Each round takes the words of the last, and returns its own. */
static size_t orderly_round(struct marker *marker, size_t words)
{
    marker->credit -= ORDERLY_ROUND_COST;
    shade_sightings(marker, look_up_words(marker, words));
    return pick_words(marker, take_objects(marker, 1));
}

static size_t wide_round(struct marker *marker, size_t words, size_t *narrow_steps)
{
    size_t objects = take_objects(marker, ROUND_OBJECTS);
    size_t sightings = look_up_words(marker, words);
    bool is_narrow =
        objects + sightings <= NARROW_ENTRIES && marker->list.top == marker->list.bottom;
    *narrow_steps = is_narrow ? *narrow_steps + sightings : 0;
    words = pick_words(marker, objects);
    shade_sightings(marker, sightings);
    return words;
}

/* Returns when there is no work, or the stack is too full for pushes that are not checked. */
static void drain_quickly(struct marker *marker)
{
    struct work_list *list = &marker->list;
    size_t words = 0, narrow_steps = 0;
    while ((words > 0 || list->top > list->bottom) && likely(has_room(list, list->top)) &&
           likely(narrow_steps < marker->patience)) {
        words = marker->credit >= ORDERLY_ROUND_COST ? orderly_round(marker, words)
                                                     : wide_round(marker, words, &narrow_steps);
        offer_if_wanted(marker);
    }
    shade_sightings(marker, look_up_words(marker, words));
    if (narrow_steps >= marker->patience)
        park(marker);
}

static void step_slowly(struct marker *marker)
{
    struct work work = *--marker->list.top;
    if (work.bytes >= READER_PAGE)
        marker_scan_slowly(marker, marker_open_long(marker, work));
    else
        scan_row(marker, work, marker_scan_slowly);
    offer_if_wanted(marker);
}

void rounds_drain(struct marker *marker)
{
    struct work_list *list = &marker->list;
    while (list->top > list->bottom) {
        if (has_room(list, list->top) || (work_list_make_room(list) && has_room(list, list->top)))
            drain_quickly(marker);
        else
            step_slowly(marker);
    }
    list->top = list->bottom = list->base;
}
