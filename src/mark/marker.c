#include "mark/marker.h"

enum {
    /* So many objects in chains earn a round that is one chain, with all its misses in turn. */
    ORDERLY_ROUND_COST = 64,
    MOST_CREDIT = 64 * ORDERLY_ROUND_COST,
    /* That leaves room for the words of one more object. */
    MOST_WORDS_IN_CHAIN = ROUND_WORDS / 2,
    STEPS_PREFETCHED = 32,
};

#define PAIR_BYTES (2 * WORD_BYTES)

/* Longer parts are halved, so that other markers can help. */
#define LONGEST_UNSPLIT (64 * KIB)

static ALWAYS_INLINE bool claim(colour_cell *colour)
{
    if (colour_of(colour) != WHITE)
        return false;
    colour_set(colour, BLACK);
    return true;
}

static ALWAYS_INLINE void shade(struct marker *marker, colour_cell *colour, struct work work)
{
    if (claim(colour) && work.bytes > 0 && !work_list_push(&marker->list, work)) {
        colour_set(colour, GREY);
        marker->left_grey = true;
    }
}

static void shade_named(uintptr_t word, void *context)
{
    struct marker *marker = context;
    struct object object = map_find(&marker->index, word);
    if (object.region)
        shade(marker, object.colour, (struct work){object.start, object.region->scanned_bytes});
}

/* The way for any memory and any state of the work list, with no queue. */
static void scan_slowly(struct marker *marker, struct extent memory)
{
    sieve_each_and_aligned(&marker->index, marker->marking->reader, memory, shade_named, marker);
}

static void scan_odd(struct marker *marker, struct extent memory)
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
        scan_slowly(marker, reader_take(reader, &part, &marker->buffer));
}

/* Returns the first page of a long piece of work, to be scanned, and queues the rest. */
static NEVER_INLINE struct extent open_long(struct marker *marker, struct work work)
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

/* Returns what is left to scan: whole pairs of aligned words. */
static NEVER_INLINE struct extent open_part(struct marker *marker, struct work work)
{
    struct extent memory = open_long(marker, work);
    scan_odd(marker, memory);
    size_t pairs = align_down(extent_bytes(memory), PAIR_BYTES);
    for (uintptr_t at = memory.start + pairs; at + sizeof at <= memory.end; at += sizeof at)
        shade_named(word_at((const void *)at), marker);
    return (struct extent){memory.start, memory.start + pairs};
}

static COLD void park(struct marker *marker)
{
    struct work_list *list = &marker->list;
    while (list->top > list->bottom && marker->parked_count < NARROW_ENTRIES)
        marker->parked[marker->parked_count++] = *--list->top;
    marker->patience = SIZE_MAX;
}

/* Keeps the word if the map spans it. */
static ALWAYS_INLINE size_t pick(const struct map_index *index, uintptr_t *words, size_t count,
                                 uintptr_t word)
{
    words[count] = word & index->mask;
    return count + map_spans(index, word & index->mask);
}

static ALWAYS_INLINE size_t pick_pair(const struct map_index *index, uintptr_t *words, size_t count,
                                      const char *pair)
{
    count = pick(index, words, count, word_at(pair));
    return pick(index, words, count, word_at(pair + WORD_BYTES));
}

static size_t pick_from_part(struct marker *marker, struct work work, size_t count)
{
    const struct map_index index = marker->index;
    struct extent memory = open_part(marker, work);
    for (uintptr_t at = memory.start; at < memory.end; at += PAIR_BYTES)
        count = pick_pair(&index, marker->round.words, count, (const char *)at);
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

/* Step 2. */
static NEVER_INLINE size_t look_up_words(struct marker *marker, size_t count)
{
    const struct map_index index = marker->index;
    const struct region *region = index.regions;
    struct sighting *next = marker->round.sightings;
    for (const uintptr_t *word = marker->round.words, *end = word + count; word < end; word++) {
        uintptr_t address = *word;
        if (!region_holds(region, address) &&
            unlikely(!region_holds(region = map_nearest(&index, address), address)))
            continue;
        size_t number = region_index(region, address);
        colour_cell *colour = &region->colours[number];
        __builtin_prefetch((const void *)colour);
        __builtin_prefetch((const void *)address);
        *next++ = (struct sighting){colour, {region_object(region, number), region->scanned_bytes}};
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
    uintptr_t *words = marker->round.words;
    size_t count = 0;
    for (const struct work *work = marker->round.objects, *last = work + objects; work < last;
         work++) {
        if (unlikely(work->bytes >= READER_PAGE)) {
            count = pick_from_part(marker, *work, count);
            continue;
        }
        const char *at = (const char *)work->start, *end = at + work->bytes;
        lanes scores = sieve_score_pair(&sieve, at);
        count = pick_pair(&index, words, count, at);
        while ((at += PAIR_BYTES) < end) {
            scores = lanes_max(scores, sieve_score_after(&sieve, at - WORD_BYTES));
            if (word_at(at) | word_at(at + WORD_BYTES))
                count = pick_pair(&index, words, count, at);
        }
        if (unlikely(sieve_passes(&sieve, scores)))
            scan_odd(marker, (struct extent){work->start, work->start + work->bytes});
    }
    return count;
}

/* Step 4. Its branch measures faster than a store whose address depends on the colour. */
static NEVER_INLINE void shade_sightings(struct marker *marker, size_t count)
{
    for (const struct sighting *next = marker->round.sightings; count > 0; count--, next++)
        shade(marker, next->colour, next->work);
}

/* What a chain keeps in registers. `top` is the work list's, which is stale meanwhile. */
struct chain {
    struct map_index index;
    const struct region *region;
    struct work *top;
    uintptr_t next; /* 0, or the object in the region to scan next, which is on no list */
    uintptr_t *words;
    size_t count;
    const struct work *last; /* it ends when `top` gets here; NULL once the words are too many */
};

static ALWAYS_INLINE void follow(struct chain *chain, uintptr_t word, uintptr_t from)
{
    const struct region *region = chain->region;
    uintptr_t address = word & chain->index.mask;
    if (!region_holds(region, address)) {
        if (unlikely(map_spans(&chain->index, address))) {
            chain->words[chain->count++] = address;
            chain->last = chain->count > MOST_WORDS_IN_CHAIN ? NULL : chain->last;
        }
        return;
    }
    size_t index = region_index(region, address);
    if (!claim(&region->colours[index]))
        return;
    uintptr_t start = address;
    /* A branch, so that on a list the next load does not wait for the division. */
    __asm__("" : "+r"(start));
    if (unlikely(region_object(region, index) != address)) {
        start = region_object(region, index);
        __asm__ volatile("");
    }
    if (chain->next) {
        /* Or else they lie on either side, and both may be next in a sequence. */
        bool is_nearer = (start < chain->next) == (from < start);
        *chain->top++ = (struct work){is_nearer ? chain->next : start, region->scanned_bytes};
        start = is_nearer ? start : chain->next;
    }
    chain->next = start;
}

/* Returns whether the object may have odd pointers too. Many of its pairs of words are zero. */
static ALWAYS_INLINE bool follow_all(struct chain *chain, const struct sieve *sieve,
                                     uintptr_t start)
{
    const char *at = (const char *)start, *end = at + chain->region->scanned_bytes;
    lanes scores = sieve_score_pair(sieve, at);
    for (uintptr_t first = word_at(at), second = word_at(at + WORD_BYTES);;) {
        if (first)
            follow(chain, first, start);
        if (second)
            follow(chain, second, start);
        do {
            at += PAIR_BYTES;
            if (at >= end)
                return sieve_passes(sieve, scores);
            first = word_at(at);
            second = word_at(at + WORD_BYTES);
        } while (!(first | second | sieve_keys_before(at)));
        scores = lanes_max(scores, sieve_score_after(sieve, at - WORD_BYTES));
    }
}

/* The entries from `first` on are its own, and so in the region. */
static ALWAYS_INLINE bool goes_on(struct chain *chain, const struct work *first)
{
    if (unlikely((uintptr_t)chain->top >= (uintptr_t)chain->last))
        return false;
    if (!chain->next && chain->top > first)
        chain->next = (--chain->top)->start;
    return chain->next;
}

static ALWAYS_INLINE void prefetch_colours(const struct region *region)
{
    for (size_t i = 0; i < region->objects; i += CACHE_LINE)
        __builtin_prefetch((const void *)&region->colours[i]);
}

/*
 * Step 3 for the last object of a round, after `count` words. It follows pointers within the region
 * at once: depth first, and nearest object first. That takes a list, or a graph that lies in the
 * order of its allocation, through memory in sequence.
 */
static NEVER_INLINE size_t pick_along_chain(struct marker *marker, uintptr_t start, size_t count)
{
    const struct sieve sieve = marker->sieve;
    struct work_list *list = &marker->list;
    const struct region region = *map_nearest(&marker->index, start);
    struct chain chain = {marker->index,
                          &region,
                          list->top,
                          0,
                          marker->round.words,
                          count,
                          list->limit - ROUND_WORDS};
    const struct work *first = list->top;
    size_t length = 0;
    bool may_have_odd;
    if (marker->credit >= ORDERLY_ROUND_COST)
        prefetch_colours(&region);
    while (likely(!(may_have_odd = follow_all(&chain, &sieve, start))) && goes_on(&chain, first)) {
        __builtin_prefetch((const void *)(chain.next + (chain.next - start) * STEPS_PREFETCHED));
        start = chain.next;
        chain.next = 0;
        length++;
    }
    if (chain.next)
        *chain.top++ = (struct work){chain.next, region.scanned_bytes};
    list->top = chain.top;
    marker->credit = min_size(marker->credit + length, MOST_CREDIT);
    if (may_have_odd)
        scan_odd(marker, (struct extent){start, start + region.scanned_bytes});
    return chain.count;
}

static size_t pick_words(struct marker *marker, size_t objects)
{
    const struct work *last = marker->round.objects + objects;
    bool has_chain = objects > 0 && (--last)->bytes < READER_PAGE;
    size_t count = pick_from_objects(marker, objects - has_chain);
    if (has_chain && likely(has_room(&marker->list, marker->list.top)))
        return pick_along_chain(marker, last->start, count);
    if (has_chain)
        scan_slowly(marker, (struct extent){last->start, last->start + last->bytes});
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
    struct extent memory = work.bytes >= READER_PAGE
                               ? open_long(marker, work)
                               : (struct extent){work.start, work.start + work.bytes};
    scan_slowly(marker, memory);
    offer_if_wanted(marker);
}

void marker_drain(struct marker *marker)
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
