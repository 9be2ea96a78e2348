#include "report/stats_table.h"

#include <unistd.h>

#include "report/gc_sections.h"

static size_t in_kib(size_t bytes)
{
    return divide_up(bytes, KIB);
}

static void write_heading(struct text *text, const char *subject)
{
    text_format(text, "\n%-10s %14s %14s %14s %7s\n", subject, "live blocks", "live KiB",
                "resident KiB", "live");
}

static void write_usage(struct text *text, struct usage usage)
{
    text_format(text, " %14zu %14zu %14zu %6zu%%\n", usage.live_blocks, in_kib(usage.live_bytes),
                in_kib(usage.resident_bytes),
                100 * usage.live_bytes / max_size(usage.resident_bytes, 1));
}

static void write_tiers(struct text *text, const struct heap_stats *stats)
{
    const struct smm_stats *totals = &stats->totals;
    write_heading(text, "tier");
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        text_format(text, "%-10s", tier_name(tier));
        write_usage(text, stats->tiers[tier]);
    }
    text_format(text, "%-10s", "free pages");
    write_usage(text, (struct usage){.resident_bytes = stats->free_page_bytes});
    text_format(text, "%-10s", "total");
    write_usage(text,
                (struct usage){totals->live_blocks, totals->live_bytes, totals->resident_bytes});
}

static void write_classes(struct text *text, const struct heap_stats *stats)
{
    write_heading(text, "class");
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        if (stats->classes[class_id].resident_bytes == 0)
            continue;
        text_format(text, "%-10zu", class_size(class_id));
        write_usage(text, stats->classes[class_id]);
    }
}

static void write_thread(const struct thread_stats *thread, void *text)
{
    if (thread->id)
        text_format(text, "%-10d", thread->id);
    else
        text_format(text, "%-10s", "shared");
    text_format(text, " %14zu %14zu %14zu\n", in_kib(thread->cached_bytes),
                in_kib(thread->used_bytes), in_kib(thread->resident_bytes));
}

void stats_table_put(struct text *text, struct heap_stats *stats)
{
    heap_stats_read(stats);
    text_format(text,
                "scalemm " PACKAGE_VERSION ", process %d: %zu KiB cached, %zu KiB on huge pages, "
                "%zu KiB mapped\n",
                getpid(), in_kib(stats->totals.cached_bytes), in_kib(stats->totals.huge_page_bytes),
                in_kib(stats->totals.mapped_bytes));
    write_tiers(text, stats);
    write_classes(text, stats);
    text_format(text, "\n%-10s %14s %14s %14s\n", "thread", "cached KiB", "used KiB",
                "resident KiB");
    heap_stats_each_thread(write_thread, text);
    gc_totals_write(text);
}

void stats_table_write(int fd, struct heap_stats *stats)
{
    struct text text = {.fd = fd};
    stats_table_put(&text, stats);
    text_flush(&text);
}
