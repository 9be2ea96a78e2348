#include "report/heap_section.h"

#include "heap/api/stats.h"

static void write_usage(struct text *text, struct usage usage)
{
    text_format(text, "\"live_blocks\": %zu, \"live_bytes\": %zu, \"resident_bytes\": %zu}",
                usage.live_blocks, usage.live_bytes, usage.resident_bytes);
}

static void write_tiers(struct text *text, const struct heap_stats *stats)
{
    text_put(text, "    \"tiers\": {");
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        text_format(text, "%s\n      \"%s\": {", tier > 0 ? "," : "", tier_name(tier));
        write_usage(text, stats->tiers[tier]);
    }
    text_put(text, "\n    },\n");
}

static void write_classes(struct text *text, const struct heap_stats *stats)
{
    const char *separator = "";
    text_put(text, "    \"classes\": [");
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        if (stats->classes[class_id].resident_bytes == 0)
            continue;
        text_format(text, "%s\n      {\"size\": %zu, \"tier\": \"%s\", ", separator,
                    class_size(class_id), tier_name(tier_of_class(class_id)));
        write_usage(text, stats->classes[class_id]);
        separator = ",";
    }
    text_put(text, "\n    ],\n");
}

static void write_thread(const struct thread_stats *thread, void *text)
{
    bool is_last = thread->id == 0;
    text_format(text,
                "      {\"id\": %d, \"used_bytes\": %zu, \"resident_bytes\": %zu, "
                "\"cached_bytes\": %zu}%s\n",
                thread->id, thread->used_bytes, thread->resident_bytes, thread->cached_bytes,
                is_last ? "" : ",");
}

void heap_section_write(struct text *text)
{
    static struct heap_stats stats; /* the exiting thread's stack may be small */
    heap_stats_read(&stats);
    const struct smm_stats *totals = &stats.totals;
    text_format(text,
                "{\n    \"live_blocks\": %zu,\n    \"live_bytes\": %zu,\n"
                "    \"resident_bytes\": %zu,\n    \"cached_bytes\": %zu,\n"
                "    \"huge_page_bytes\": %zu,\n    \"mapped_bytes\": %zu,\n",
                totals->live_blocks, totals->live_bytes, totals->resident_bytes,
                totals->cached_bytes, totals->huge_page_bytes, totals->mapped_bytes);
    write_tiers(text, &stats);
    write_classes(text, &stats);
    text_put(text, "    \"threads\": [\n");
    heap_stats_each_thread(write_thread, text);
    text_put(text, "    ]\n  }");
}
