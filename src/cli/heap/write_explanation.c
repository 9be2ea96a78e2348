#include "cli/heap/write_explanation.h"

#include <inttypes.h>
#include <string.h>

#include "cli/amounts.h"
#include "cli/module_files.h"
#include "cli/page.h"
#include "cli/support.h"

/* Text shows a holder's parts down to this depth, if they are at least this part of it. */
enum { DEEPEST = 6, SMALLEST_PART = 10 };

struct text {
    FILE *out;
    const char *sign;
    size_t top;
};

static uint64_t sum_at(const json_t *list, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += count_at(json_array_get(list, i), key);
    return sum;
}

static void put_row(const struct text *text, const json_t *row, int depth, const char *before,
                    const char *after)
{
    struct words size = size_in_words(count_at(row, "bytes"));
    fprintf(text->out, "%*s%s %12" PRIu64 "  %*s%s", (int)excess(12, strlen(size.text)), text->sign,
            size.text, count_at(row, "blocks"), 2 * depth, "", before);
    put_name(text->out, string_at(row, "name"), "");
    fprintf(text->out, "%s\n", after);
    if (*string_at(row, "contents")) {
        fprintf(text->out, "%29s", "");
        put_name(text->out, string_at(row, "contents"), "");
        fputc('\n', text->out);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST */
static void put_parts(const struct text *text, const json_t *row, int depth, uint64_t least_bytes)
{
    const json_t *parts = json_object_get(row, "holds");
    for (size_t i = 0; depth <= DEEPEST && i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        struct words times = {""};
        if (count_at(part, "count") > 0)
            snprintf(times.text, sizeof times.text, "%s%" PRIu64 " x ", text->sign,
                     count_at(part, "count"));
        if (count_at(part, "bytes") >= least_bytes) {
            put_row(text, part, depth, times.text, "");
            put_parts(text, part, depth + 1, least_bytes);
        }
    }
}

static void put_top_row(const struct text *text, const json_t *row)
{
    const json_t *cycle = json_object_get(row, "cycle");
    uint64_t count = count_at(row, "count");
    struct words before = {""};
    if (cycle)
        snprintf(before.text, sizeof before.text, "%s%" PRIu64 " %s", text->sign, count,
                 !json_is_true(cycle) ? "x "
                 : count == 1         ? "cycle of "
                                      : "cycles of ");
    put_row(text, row, 0, before.text,
            json_is_true(json_object_get(row, "shared")) ? ", shared with other roots" : "");
    /* What is not on a cycle is its own only part. */
    put_parts(text, json_is_false(cycle) ? json_array_get(json_object_get(row, "holds"), 0) : row,
              1, count_at(row, "bytes") / SMALLEST_PART);
}

static void put_list(const struct text *text, const json_t *list, const char *title,
                     const char *column)
{
    size_t count = json_array_size(list);
    fprintf(text->out, "\n%s: %s%s\n", title, text->sign,
            amount_in_words(sum_at(list, "bytes"), sum_at(list, "blocks")).text);
    if (count > 0)
        fprintf(text->out, "%12s %12s  %s\n", "Bytes", "Blocks", column);
    for (size_t i = 0; i < count && i < text->top; i++)
        put_top_row(text, json_array_get(list, i));
    if (count > text->top)
        fprintf(text->out, "Smaller ones left out: %zu. --top shows more.\n", count - text->top);
}

static void put_remarks(const struct text *text, const json_t *explanation)
{
    const json_t *first_holder = json_array_get(json_object_get(explanation, "holders"), 0);
    uint64_t outside = count_at(explanation, "outside_bytes");
    if (outside > MIB + sum_at(json_object_get(explanation, "types"), "bytes"))
        fprintf(text->out,
                "\nMore lies outside the heap: %s%s that the program mapped itself, as Python and "
                "PHP do for small objects.\n",
                text->sign, size_in_words(outside).text);
    if (strstr(string_at(first_holder, "name"), "+0x") && !module_files_are_fetched())
        fputs(
            "\nThe first holder has no name: install its debugging symbols, or add --debuginfod.\n",
            text->out);
}

static void put_text(FILE *out, const json_t *explanation, size_t top)
{
    bool is_growth = json_is_true(json_object_get(explanation, "growth"));
    const struct text text = {out, is_growth ? "+" : "", top};
    fprintf(out, "== %s of process %" PRIu64 " (", is_growth ? "Growth" : "Heap",
            count_at(explanation, "pid"));
    put_name(out, string_at(explanation, "program"), "");
    fputc(')', out);
    if (count_at(explanation, "pause_ns") > 0)
        fprintf(out, ", which paused for %.1f ms", (double)count_at(explanation, "pause_ns") / 1e6);
    fputc('\n', out);
    put_list(&text, json_object_get(explanation, "holders"), "Held", "Holder, and what it holds");
    put_list(&text, json_object_get(explanation, "unreached"), "Reached by nothing",
             "Lost blocks, and what they hold");
    if (strcmp(string_at(explanation, "mode"), "plain") == 0)
        fputs("That is the least: in mode plain, stale words can keep most or all leaks among the "
              "held blocks.\n",
              out);
    put_list(&text, json_object_get(explanation, "types"), "All blocks", "Type");
    put_remarks(&text, explanation);
}

void write_explanation(FILE *out, const json_t *explanation, const struct arguments *arguments)
{
    if (json_is_true(json_object_get(explanation, "damaged")))
        tell("the heap's own tables are damaged, so some blocks are left out and others may seem "
             "lost");
    if (arguments->format->needs_profile)
        fail("what `scalemm heap` finds can be written as text, html or json");
    if (arguments->format->write == write_text) {
        put_text(out, explanation, arguments->view.top);
    } else if (arguments->format->write == write_html) {
        put_page(out, explanation, (const unsigned char *[]){page_explanation_js, NULL});
    } else {
        json_dumpf(explanation, out, JSON_INDENT(1));
        fputc('\n', out);
    }
}
