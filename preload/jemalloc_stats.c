#include "preload/jemalloc_stats.h"

#include <string.h>
#include <unistd.h>

#include "heap/api/private_contents.h"
#include "heap/api/stats.h"
#include "heap/base/meta.h"
#include "preload/jemalloc_arenas.h"
#include "report/stats_table.h"

/* Threads that begin epochs at once may mix their figures. None orders anything. */
struct figures {
    _Atomic size_t values[FIGURE_COUNT];
};

static struct figures totals, ordinary;
static _Atomic uint64_t epoch;

static void read_totals(size_t values[FIGURE_COUNT])
{
    struct heap_stats stats;
    heap_stats_read(&stats);
    values[FIGURE_ALLOCATED] = stats.totals.live_bytes;
    values[FIGURE_ACTIVE] = stats.totals.resident_bytes - stats.free_page_bytes;
    values[FIGURE_METADATA] = stats.bookkeeping_bytes;
    values[FIGURE_RESIDENT] = stats.totals.resident_bytes;
    values[FIGURE_MAPPED] = stats.totals.resident_bytes + stats.bookkeeping_bytes;
    values[FIGURE_RETAINED] = excess(stats.totals.mapped_bytes, values[FIGURE_MAPPED]);
    values[FIGURE_LARGE] = stats.tiers[TIER_LARGE].live_bytes;
    values[FIGURE_SMALL] = values[FIGURE_ALLOCATED] - values[FIGURE_LARGE];
    values[FIGURE_DIRTY] = stats.free_page_bytes;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        values[FIGURE_CLASS_BLOCKS + class_id] = stats.classes[class_id].live_blocks;
        values[FIGURE_CLASS_SLABS + class_id] = stats.slabs[class_id];
    }
}

static void read_heap(struct smm_heap *heap, size_t values[FIGURE_COUNT])
{
    struct private_usage usage = private_heap_usage(heap);
    values[FIGURE_ALLOCATED] = usage.small_bytes + usage.large_bytes;
    values[FIGURE_ACTIVE] = values[FIGURE_RESIDENT] = values[FIGURE_MAPPED] = usage.resident_bytes;
    values[FIGURE_SMALL] = usage.small_bytes;
    values[FIGURE_LARGE] = usage.large_bytes;
    memcpy(&values[FIGURE_CLASS_BLOCKS], usage.class_blocks, sizeof usage.class_blocks);
    memcpy(&values[FIGURE_CLASS_SLABS], usage.class_slabs, sizeof usage.class_slabs);
}

static void publish(struct figures *figures, const size_t values[FIGURE_COUNT])
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        atomic_store_explicit(&figures->values[i], values[i], memory_order_relaxed);
}

/* Takes the arena's figures from `rest`. */
static bool renew_created(size_t number, size_t rest[FIGURE_COUNT])
{
    struct smm_heap *heap = jemalloc_heap(number);
    _Atomic(struct figures *) *place = jemalloc_figures_of(number);
    size_t values[FIGURE_COUNT] = {0};
    if (heap && !*place)
        atomic_compare_exchange_strong(place, &(struct figures *){NULL},
                                       meta_allocate(sizeof(struct figures)));
    if (!*place)
        return !heap;
    if (heap)
        read_heap(heap, values);
    publish(*place, values);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        rest[i] = excess(rest[i], values[i]);
    return true;
}

uint64_t jemalloc_epoch(bool begins_next)
{
    if (!begins_next && epoch > 0)
        return epoch;
    size_t rest[FIGURE_COUNT] = {0};
    read_totals(rest);
    publish(&totals, rest);
    bool is_whole = true;
    for (size_t number = options.automatic_arenas; number < jemalloc_arena_limit(); number++)
        is_whole &= renew_created(number, rest);
    publish(&ordinary, rest);
    return is_whole ? ++epoch : 0;
}

size_t jemalloc_figure(size_t arena, enum figure figure)
{
    jemalloc_epoch(false);
    const struct figures *figures = arena == MALLCTL_ARENAS_ALL ? &totals
                                    : arena == 0                ? &ordinary
                                                                : *jemalloc_figures_of(arena);
    return figures ? relaxed_load(&figures->values[figure]) : 0;
}

void malloc_stats_print(void (*write)(void *context, const char *text), void *context,
                        const char *letters)
{
    static const char names[FIGURE_SMALL][12] = {"allocated", "active", "metadata",
                                                 "resident",  "mapped", "retained"};
    struct text text = {.fd = STDERR_FILENO, .sink = write, .sink_context = context};
    bool is_json = letters && strchr(letters, 'J');
    jemalloc_epoch(true);
    if (is_json)
        text_put(&text, "{\"jemalloc\": {\"version\": \"" JEMALLOC_VERSION "\", \"stats\": {");
    for (enum figure figure = 0; figure < FIGURE_SMALL; figure++)
        text_format(&text, is_json ? "%s\"%s\": %zu" : "%s%s: %zu", figure > 0 ? ", " : "",
                    names[figure], jemalloc_figure(MALLCTL_ARENAS_ALL, figure));
    text_put(&text, is_json ? "}}}\n" : "\n");
    if (!is_json)
        stats_table_put(&text, &(struct heap_stats){0});
    text_flush(&text);
}
