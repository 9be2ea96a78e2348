#include "cli/heap/explanation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/heap/core_file.h"
#include "cli/heap/ends.h"
#include "cli/heap/holders.h"
#include "cli/heap/process_image.h"
#include "cli/heap/roots.h"
#include "cli/heap/unreached.h"
#include "cli/progress.h"
#include "cli/support.h"

static const char *const lists[] = {"holders", "types", "unreached"};

static json_t *contents_of(const struct type *type)
{
    char text[4 * TYPE_HEAD_BYTES + 1], *end = text;
    for (size_t i = 0; i < type->example_bytes; i++) {
        unsigned char byte = type->example[i];
        end += snprintf(end, 5, isprint(byte) && byte != '\\' ? "%c" : "\\x%02x", byte);
    }
    return json_stringn(text, end - text);
}

static json_t *types_as_json(const struct graph *graph, bool shows_contents)
{
    struct {
        json_int_t bytes, blocks;
    } *sums = allocate(graph->types.count, sizeof *sums);
    json_t *types = json_array();
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        sums[graph->block_types[block]].bytes += (json_int_t)bytes_of(graph, block);
        sums[graph->block_types[block]].blocks++;
    }
    for (size_t i = 0; i < graph->types.count; i++)
        if (sums[i].blocks > 0)
            json_array_append_new(
                types, json_pack("{ss sI sI so*}", "name", graph->types.all[i].name, "bytes",
                                 sums[i].bytes, "blocks", sums[i].blocks, "contents",
                                 shows_contents ? contents_of(&graph->types.all[i]) : NULL));
    free(sums);
    return types;
}

static int largest_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    return compare_numbers(count_at(b, "bytes"), count_at(a, "bytes"))
               ?: strcmp(string_at(a, "name"), string_at(b, "name"));
}

/* NOLINTNEXTLINE(misc-no-recursion): groups.c bounds the depth */
static void sort_tree(json_t *list)
{
    size_t count = json_array_size(list);
    json_t **rows = allocate(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sort_tree(json_object_get(rows[i] = json_incref(json_array_get(list, i)), "holds"));
    qsort(rows, count, sizeof(json_t *), largest_first);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, rows[i]);
    free(rows);
}

static void sort_lists(json_t *explanation)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        sort_tree(json_object_get(explanation, lists[i]));
}

/* The process may go on as soon as the graph has been read. */
json_t *explanation_make(const struct arguments *arguments)
{
    static struct process_image process;
    static struct image image;
    if (arguments->core)
        core_file_open(arguments->core, &image);
    else
        process_image_open(arguments, &process, &image);
    struct loaded_files files = loaded_files_find(&image);
    struct graph graph = {.types.files = &files};
    graph_read_blocks(&graph, &image);
    size_t mapped_bytes = graph_read_roots(&graph, &files);
    if (!arguments->core)
        process_image_close(&process, &image);

    if (strcmp(image.remote.descriptor.mode, "plain") == 0)
        ends_remove(&graph);
    struct dominators dominators = dominators_find(&graph);
    progress_show("summing up");
    json_t *explanation = json_pack(
        "{si ss si ss ss sI sb so so so}", "format", 1, "version", PACKAGE_VERSION, "pid",
        image.remote.pid, "program", as_utf8(image.program), "mode",
        as_utf8(image.remote.descriptor.mode), "pause_ns", (json_int_t)process.pause, "damaged",
        graph.blocks.is_damaged, "holders", holders_as_json(&graph, &dominators), "types",
        types_as_json(&graph, arguments->shows_contents), "unreached",
        unreached_as_json(&graph, &dominators));
    if (!arguments->core) /* which stores untouched pages too */
        json_object_set_new(explanation, "outside_bytes", json_integer((json_int_t)mapped_bytes));
    sort_lists(explanation);
    progress_end();
    return explanation;
}

static char *key_of(const json_t *row)
{
    return formatted("%d %d %s %s", json_is_true(json_object_get(row, "shared")),
                     json_is_true(json_object_get(row, "cycle")), string_at(row, "root"),
                     string_at(row, "name"));
}

static json_t *index_by_key(const json_t *list)
{
    json_t *by_key = json_object(), *row;
    size_t i;
    json_array_foreach (list, i, row) {
        char *key = key_of(row);
        json_object_set(by_key, key, row);
        free(key);
    }
    return by_key;
}

/* Down the largest branch, for as long as that has most of the bytes. */
static const char *chief_type_of(const json_t *holder)
{
    const json_t *row = json_array_get(json_object_get(holder, "holds"), 0), *below;
    while ((below = json_array_get(json_object_get(row, "holds"), 0)) &&
           count_at(below, "bytes") > count_at(row, "bytes") / 2)
        row = below;
    return string_at(row, "name");
}

/*
 * A holder's name can change while its blocks stay, as when it comes to share them. So one that is
 * new is given the largest that has gone and held mostly the same type.
 */
static void add_renamed_holders(json_t *by_key, const json_t *list, const json_t *base)
{
    json_t *present = index_by_key(list), *gone = json_object(), *row;
    for (size_t i = json_array_size(base); i-- > 0;) {
        char *key = key_of(row = json_array_get(base, i));
        if (json_object_get(row, "root") && !json_object_get(present, key))
            json_object_set(gone, chief_type_of(row), row);
        free(key);
    }
    for (size_t i = 0; (row = json_array_get(list, i)); i++) {
        char *key = key_of(row);
        json_t *before = json_object_get(gone, chief_type_of(row));
        if (before && !json_object_get(by_key, key)) {
            json_object_set(by_key, key, before);
            json_object_del(gone, chief_type_of(row));
        }
        free(key);
    }
    json_decref(present);
    json_decref(gone);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth */
static void subtract_tree(json_t *list, const json_t *base)
{
    static const char *const figures[] = {"bytes", "blocks", "count"};
    json_t *by_key = index_by_key(base), *rows = json_copy(list), *row;
    size_t i;
    char *key;
    add_renamed_holders(by_key, list, base);
    json_array_clear(list);
    json_array_foreach (rows, i, row) {
        const json_t *before = json_object_get(by_key, key = key_of(row));
        free(key);
        for (size_t j = 0; j < COUNT_OF(figures); j++)
            json_integer_set(
                json_object_get(row, figures[j]),
                (json_int_t)excess(count_at(row, figures[j]), count_at(before, figures[j])));
        subtract_tree(json_object_get(row, "holds"), json_object_get(before, "holds"));
        if (count_at(row, "bytes") > 0)
            json_array_append(list, row);
    }
    json_decref(rows);
    json_decref(by_key);
}

void explanation_keep_growth(json_t *explanation, const json_t *base)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        subtract_tree(json_object_get(explanation, lists[i]), json_object_get(base, lists[i]));
    json_integer_set(json_object_get(explanation, "outside_bytes"),
                     (json_int_t)excess(count_at(explanation, "outside_bytes"),
                                        count_at(base, "outside_bytes")));
    json_object_set_new(explanation, "growth", json_true());
    sort_lists(explanation);
}
