#include "profile/sample_store.h"

#include "heap/base/geometry.h"
#include "heap/base/meta.h"
#include "heap/base/options.h"
#include "os/memory.h"
#include "os/table.h"

union word {
    uint64_t bits; /* 0 for none */
    struct {
        uint64_t stack : 29, is_ignored : 1, size : 16, generation : GENERATION_BITS;
    };
};

/* An array fills a huge page. */
enum {
    ARRAY_WORDS = SEGMENT_BYTES / sizeof(union word),
    ARRAY_COVERS = ARRAY_WORDS * MIN_ALIGNMENT
};

struct array {
    uintptr_t key; /* one more than its first address / ARRAY_COVERS */
    union word *words;
};

static struct table sparse = {.entry_bytes = sizeof(struct sample)};
static struct table arrays = {.entry_bytes = sizeof(struct array)};

/* Where blocks are small, their array is dense, and is read in no order. */
static union word *new_words(const struct sample *first)
{
    union word *words = meta_allocate_pages(SEGMENT_BYTES);
    if (words && first->size <= SMALL_MAX && options.huge_pages != HUGE_PAGES_NEVER)
        os_use_huge_pages(words, SEGMENT_BYTES, true);
    return words;
}

/* It adds an array only for a `newcomer`. */
static ALWAYS_INLINE union word *word_for(uintptr_t block, const struct sample *newcomer)
{
    static struct array recent[64];
    uintptr_t key = block / ARRAY_COVERS + 1;
    struct array *known = &recent[key % COUNT_OF(recent)];
    if (unlikely(known->key != key)) {
        struct array *array = newcomer ? table_add(&arrays, key) : table_find(&arrays, key);
        if (array && !array->words && newcomer)
            array->words = new_words(newcomer);
        if (!array || !array->words)
            return NULL;
        *known = *array;
    }
    return &known->words[block / MIN_ALIGNMENT % ARRAY_WORDS];
}

static struct sample unpacked(uintptr_t block, union word word)
{
    return (struct sample){block, word.size, 0, word.stack, word.generation, word.is_ignored};
}

static ALWAYS_INLINE struct sample find(uintptr_t block, bool removes)
{
    union word *word = word_for(block, NULL);
    if (word && word->bits) {
        struct sample found = unpacked(block, *word);
        if (removes)
            word->bits = 0;
        return found;
    }
    struct sample *entry = table_find(&sparse, block), found = entry ? *entry : (struct sample){0};
    if (entry && removes)
        table_remove(&sparse, entry);
    return found;
}

struct sample samples_find(uintptr_t block)
{
    return find(block, false);
}

struct sample sample_store_take(uintptr_t block)
{
    return find(block, true);
}

bool sample_store_put(const struct sample *sample, bool is_one_of_all)
{
    union word *word =
        is_one_of_all && sample->size <= MEDIUM_MAX ? word_for(sample->block, sample) : NULL;
    struct sample *entry = word ? NULL : table_add(&sparse, sample->block);
    if (word)
        *word = (union word){.stack = sample->stack,
                             .is_ignored = sample->is_ignored,
                             .size = sample->size,
                             .generation = sample->generation};
    if (entry)
        *entry = *sample;
    return word || entry;
}

struct filter {
    bool (*keep)(struct sample sample, void *context);
    void *context;
};

static bool keeps_entry(void *entry, void *context)
{
    const struct filter *filter = context;
    return filter->keep(*(const struct sample *)entry, filter->context);
}

void sample_store_filter(bool (*keep)(struct sample sample, void *context), void *context)
{
    table_filter(&sparse, keeps_entry, &(struct filter){keep, context});
    size_t cursor = 0;
    for (const struct array *array; (array = table_next(&arrays, &cursor));) {
        uintptr_t start = (array->key - 1) * ARRAY_COVERS;
        for (size_t i = 0; array->words && i < ARRAY_WORDS; i++)
            if (array->words[i].bits &&
                !keep(unpacked(start + i * MIN_ALIGNMENT, array->words[i]), context))
                array->words[i].bits = 0;
    }
}
