#include "mark/chain.h"

enum {
    MOST_CREDIT = 64 * ORDERLY_ROUND_COST,
    /* That leaves room for the words of one more object. */
    MOST_WORDS_IN_CHAIN = ROUND_WORDS / 2,
    STEPS_PREFETCHED = 32,
};

/* What a chain keeps in registers. `top` is the work list's, which is stale meanwhile. */
struct chain {
    struct map_index index;
    const struct region *region;
    struct work *top;
    uintptr_t next; /* 0, or the object in the region to scan next, which is on no list */
    size_t *words;
    size_t count;
    const struct work *last; /* it ends when `top` gets here; NULL once the words are too many */
};

static ALWAYS_INLINE void follow(struct chain *chain, uintptr_t word, uintptr_t from)
{
    const struct region *region = chain->region;
    uintptr_t address = word & chain->index.mask;
    if (!region_holds(region, address)) {
        if (unlikely(map_spans(&chain->index, address))) {
            chain->words[chain->count++] = address - chain->index.lowest;
            chain->last = chain->count > MOST_WORDS_IN_CHAIN ? NULL : chain->last;
        }
        return;
    }
    size_t index = region_index(region, address);
    if (!colour_claim(&region->colours[index]))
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

size_t chain_follow(struct marker *marker, uintptr_t start, size_t count)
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
        marker_scan_odd(marker, (struct extent){start, start + region.scanned_bytes});
    return chain.count;
}
