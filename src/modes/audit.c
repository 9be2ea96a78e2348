/*
 * `audit`: tells whether `collect` would be safe. A malloc block that a marking cannot reach
 * becomes a suspect. If it is used again, the program had a pointer that the collector missed.
 */
#include <unistd.h>

#include "gc/core/collector.h"
#include "gc/core/heap_map.h"
#include "modes/mode.h"
#include "modes/shared_paths.h"
#include "os/json.h"
#include "os/table.h"

enum { FILTER_BITS = 1 << 18 };

struct suspect {
    uintptr_t block;
    size_t bytes;
};

static struct table suspects = {.entry_bytes = sizeof(struct suspect)};

/* Under collector_lock, as the suspects are. */
static struct findings {
    size_t missed, missed_bytes;
    size_t freed, resized, reached;        /* how the missed blocks were used */
    size_t unreachable, unreachable_bytes; /* the present suspects: leaks, for all we know */
} findings;

/* Has the bit of every block that ever was a suspect, so that most frees need no lock. */
static _Atomic uint8_t filter[FILTER_BITS / 8];

static size_t filter_bit(uintptr_t block)
{
    return block * 0x9e3779b97f4a7c15 >> 46;
}

static void acquit(const struct suspect *suspect, size_t *uses)
{
    ASSERT(lock_is_held(&collector_lock));
    ++*uses;
    findings.missed++;
    findings.missed_bytes += suspect->bytes;
    findings.unreachable--;
    findings.unreachable_bytes -= suspect->bytes;
}

static bool is_still_unreachable(void *entry, void *index)
{
    const struct suspect *suspect = entry;
    struct object object = map_find(index, suspect->block);
    if (object.region && colour_of(object.colour) == WHITE)
        return true;
    acquit(suspect, &findings.reached);
    return false;
}

static void suspect(struct object object, void *unused)
{
    struct suspect *suspect = table_add(&suspects, object.start);
    (void)unused;
    if (!suspect || suspect->bytes > 0)
        return;
    suspect->bytes = object.region->object_bytes - PADDING;
    findings.unreachable++;
    findings.unreachable_bytes += suspect->bytes;
    size_t bit = filter_bit(object.start);
    atomic_fetch_or_explicit(&filter[bit / 8], 1 << bit % 8, memory_order_relaxed);
}

static void judge(const struct mark_map *map)
{
    table_filter(&suspects, is_still_unreachable, (void *)&map->index);
    for (size_t i = 1; i < map->count; i++)
        if (region_kind(&map->index.regions[i]) == KIND_MALLOC)
            region_each_white(&map->index.regions[i], suspect, NULL);
}

static void note_use(const void *block, size_t *uses)
{
    size_t bit = filter_bit((uintptr_t)block);
    /* Relaxed: the bit was set while this thread was stopped. */
    if (!(atomic_load_explicit(&filter[bit / 8], memory_order_relaxed) >> bit % 8 & 1))
        return;
    lock_acquire(&collector_lock);
    struct suspect *suspect = table_find(&suspects, (uintptr_t)block);
    if (suspect) {
        acquit(suspect, uses);
        table_remove(&suspects, suspect);
    }
    lock_release(&collector_lock);
}

static void audit_free(void *block)
{
    note_use(block, &findings.freed);
    mode_free(block);
}

static void *audit_resize(void *block, size_t size, const void *caller)
{
    note_use(block, &findings.resized);
    return mode_resize(block, size, caller);
}

static const struct heap_mode paths = {mode_malloc_cleared, mode_allocate,    audit_free,
                                       audit_resize,        mode_usable_size, PADDING};

static struct findings findings_now(void)
{
    lock_acquire(&collector_lock);
    struct findings copy = findings;
    lock_release(&collector_lock);
    return copy;
}

static void write_section(struct text *text)
{
    struct findings now = findings_now();
    text_format(text, ",\n  \"audit\": {\n    \"missed\": %zu", now.missed);
    JSON_PUT_FIELD(text, now, missed_bytes);
    JSON_PUT_FIELD(text, now, freed);
    JSON_PUT_FIELD(text, now, resized);
    JSON_PUT_FIELD(text, now, reached);
    JSON_PUT_FIELD(text, now, unreachable);
    JSON_PUT_FIELD(text, now, unreachable_bytes);
    text_put(text, "\n  }");
}

static void write_findings(struct text *text)
{
    struct findings now = findings_now();
    text_format(
        text,
        "scalemm: audit of process %d, %zu marks: %zu blocks missed (%zu freed, %zu resized, "
        "%zu reached again); %zu blocks, %zu bytes, are unreachable\n",
        getpid(), collector_stats().collections, now.missed, now.freed, now.resized, now.reached,
        now.unreachable, now.unreachable_bytes);
}

const struct mode audit_mode = {
    .paths = &paths,
    .policy = {.judges_malloc_blocks = true, .judge = judge},
    .is_paced = true,
    .reports_collections = true,
    .marks_at_exit = true,
    .write_section = write_section,
    .write_findings = write_findings,
};
