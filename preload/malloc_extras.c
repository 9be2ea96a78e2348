/* glibc's calls for tuning and inspecting its heap, answered for ours as one arena. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "heap/api/stats.h"
#include "heap/api/trim.h"
#include "heap/page/retention.h"
#include "preload/libc_names.h"
#include "report/stats_table.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* mallinfo */

EXPORTED int malloc_trim(size_t pad)
{
    (void)pad;
    return heap_trim() > 0;
}

EXPORTED int mallopt(int parameter, int value)
{
    if (parameter == M_TRIM_THRESHOLD)
        retention_keep_all(value < 0);
    return 1;
}

static struct mallinfo2 summarize(const struct heap_stats *stats)
{
    size_t arena = stats->totals.resident_bytes - stats->mapping_bytes;
    size_t in_use = stats->totals.live_bytes - stats->mapping_bytes;
    return (struct mallinfo2){
        .arena = arena,
        .hblks = stats->mappings,
        .hblkhd = stats->mapping_bytes,
        .uordblks = in_use,
        .fordblks = arena - in_use,
        .keepcost = stats->free_page_bytes,
    };
}

static struct mallinfo2 read_summary(void)
{
    struct heap_stats stats;
    heap_stats_read(&stats);
    return summarize(&stats);
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    return read_summary();
}

/* The fields wrap as glibc's do, which keeps differences between two readings right. */
EXPORTED struct mallinfo mallinfo(void)
{
    struct mallinfo2 wide = read_summary();
    return (struct mallinfo){
        .arena = (int)wide.arena,
        .hblks = (int)wide.hblks,
        .hblkhd = (int)wide.hblkhd,
        .uordblks = (int)wide.uordblks,
        .fordblks = (int)wide.fordblks,
        .keepcost = (int)wide.keepcost,
    };
}

EXPORTED void malloc_stats(void)
{
    struct heap_stats stats;
    stats_table_write(STDERR_FILENO, &stats);
}

static void write_free_sizes(FILE *stream, const struct heap_stats *stats)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct usage usage = stats->classes[class_id];
        size_t size = class_size(class_id);
        size_t count = (usage.resident_bytes - usage.live_bytes) / size;
        if (count > 0)
            fprintf(stream, "  <size from=\"%zu\" to=\"%zu\" total=\"%zu\" count=\"%zu\"/>\n",
                    class_size(class_id - 1) + 1, size, count * size, count);
    }
}

static void write_totals(FILE *stream, struct mallinfo2 summary, size_t address_bytes)
{
    fprintf(stream,
            "<total type=\"fast\" count=\"0\" size=\"0\"/>\n"
            "<total type=\"rest\" count=\"0\" size=\"%zu\"/>\n"
            "<system type=\"current\" size=\"%zu\"/>\n"
            "<aspace type=\"total\" size=\"%zu\"/>\n"
            "<aspace type=\"mprotect\" size=\"%zu\"/>\n",
            summary.fordblks, summary.arena, address_bytes, address_bytes);
}

EXPORTED int malloc_info(int options, FILE *stream)
{
    if (options != 0) {
        errno = EINVAL;
        return EINVAL; /* what glibc returns, though its manual says -1 */
    }
    struct heap_stats stats;
    heap_stats_read(&stats);
    struct mallinfo2 summary = summarize(&stats);
    size_t address_bytes = stats.totals.mapped_bytes - stats.mapping_bytes;
    fputs("<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n", stream);
    write_free_sizes(stream, &stats);
    fputs("</sizes>\n", stream);
    write_totals(stream, summary, address_bytes);
    fprintf(stream, "</heap>\n<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n", summary.hblks,
            summary.hblkhd);
    write_totals(stream, summary, address_bytes);
    fputs("</malloc>\n", stream);
    return 0;
}

EXPORT_ALIAS(__libc_mallinfo, mallinfo);
EXPORT_ALIAS(__libc_mallopt, mallopt);
