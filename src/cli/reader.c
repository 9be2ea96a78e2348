#include "cli/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support.h"

/* Jansson needs up to twenty times a file's size in memory. */
enum { LARGEST_REPORT_MIB = 256, FORMAT = 1, MOST_FRAMES = 1024, MOST_PLACES = 1024 };

#define NOT_A_REPORT                                                                               \
    "not a scalemm report: `scalemm run --report FILE` or `--format json` makes one"

/* After a fault, reading goes on with harmless values, and the result is thrown away. */
struct reader {
    const char *fault; /* the first */
    struct module **modules;
    size_t module_count;
};

static bool expect(struct reader *reader, bool holds, const char *key, const char *what)
{
    if (!holds && !reader->fault)
        reader->fault = formatted("damaged report: \"%s\" should be %s", key, what);
    return holds;
}

static bool is_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static uint64_t read_count(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return expect(reader, !value || is_count(value), key, "a count") ? count_at(object, key) : 0;
}

static const char *read_string(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    expect(reader, !value || json_is_string(value), key, "a string");
    return string_at(object, key);
}

static json_t *read_object(struct reader *reader, const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return expect(reader, !value || json_is_object(value), key, "an object") ? value : NULL;
}

static json_t *read_array(struct reader *reader, const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return expect(reader, !value || json_is_array(value), key, "a list") ? value : NULL;
}

static json_t *read_rows(struct reader *reader, const json_t *object, const char *key)
{
    json_t *rows = read_array(reader, object, key);
    for (size_t i = 0; i < json_array_size(rows); i++)
        expect(reader, json_is_object(json_array_get(rows, i)), key, "a list of objects");
    return rows;
}

/* `keys` is a list of words. One that ends in $ names a string, and the others counts. */
static void check_keys(struct reader *reader, const json_t *object, const char *keys)
{
    char *words = formatted("%s", keys), *rest = words;
    for (char *key; (key = strsep(&rest, " "));) {
        char *mark = strchr(key, '$');
        if (mark) {
            *mark = '\0';
            read_string(reader, object, key);
        } else {
            read_count(reader, object, key);
        }
    }
    free(words);
}

static json_t *check_rows(struct reader *reader, const json_t *object, const char *key,
                          const char *keys)
{
    json_t *rows = read_rows(reader, object, key);
    for (size_t i = 0; i < json_array_size(rows); i++)
        check_keys(reader, json_array_get(rows, i), keys);
    return rows;
}

static json_t *check_object(struct reader *reader, const json_t *object, const char *key,
                            const char *keys)
{
    json_t *inner = read_object(reader, object, key);
    check_keys(reader, inner, keys);
    return inner;
}

static void check_graph(struct reader *reader, const json_t *process)
{
    json_t *graph =
        check_object(reader, process, "graph", "samples objects depth predicted_pause_ns");
    json_t *value = json_object_get(graph, "relative_depth");
    expect(reader, !value || json_is_number(value), "relative_depth", "a number");
    json_t *speedup = read_object(reader, graph, "speedup");
    const char *cpus;
    json_object_foreach (speedup, cpus, value)
        expect(reader, json_is_number(value) && strtol(cpus, NULL, 10) > 0, "speedup",
               "numbers by number of CPUs");
}

static void check_summaries(struct reader *reader, const json_t *process)
{
    check_keys(reader, process, "pid program$ mode$ ending$");
    json_t *heap =
        check_object(reader, process, "heap", "live_blocks live_bytes resident_bytes cached_bytes");
    check_rows(reader, heap, "classes", "size tier$ live_blocks live_bytes resident_bytes");
    check_object(reader, read_object(reader, heap, "tiers"), "large",
                 "live_blocks live_bytes resident_bytes");
    json_t *gc = check_object(reader, process, "gc",
                              "collections skipped reclaimed_bytes total_pause_ns max_pause_ns");
    check_rows(reader, gc, "history", "time_ns pause_ns live_bytes reclaimed_bytes");
    check_object(reader, process, "audit", "missed missed_bytes unreachable unreachable_bytes");
    check_object(reader, process, "quarantine", "blocks bytes");
    check_graph(reader, process);
}

static const char *copy_or_null(const char *text)
{
    return text[0] ? as_utf8(text) : NULL;
}

static void read_places(struct reader *reader, struct frame *frame, const json_t *places)
{
    expect(reader, json_array_size(places) <= MOST_PLACES, "names", "shorter");
    if (frame->place_count > 0)
        return;
    for (size_t i = 0; i < json_array_size(places); i++) {
        const json_t *place = json_array_get(places, i);
        *APPEND(frame->places, frame->place_count) = (struct place){
            .function = copy_or_null(read_string(reader, place, "function")),
            .file = copy_or_null(read_string(reader, place, "file")),
            .line = read_count(reader, place, "line"),
        };
    }
}

static struct module *read_module(struct reader *reader, const json_t *json)
{
    const char *id = read_string(reader, json, "build_id");
    expect(reader, !id[strspn(id, "0123456789abcdef")], "build_id", "hexadecimal");
    struct module *module = module_get(read_string(reader, json, "path"), id);
    json_t *names = read_object(reader, json, "names"), *places;
    const char *offset;
    json_object_foreach (names, offset, places)
        read_places(reader, frame_get(module, strtoull(offset, NULL, 10)),
                    read_rows(reader, names, offset));
    return module;
}

static struct frame *read_frame(struct reader *reader, const json_t *pair)
{
    const json_t *module = json_array_get(pair, 0), *offset = json_array_get(pair, 1);
    size_t position = json_integer_value(module);
    bool is_listed = is_count(module) && position < reader->module_count;
    expect(reader, (is_listed || json_is_null(module)) && json_is_integer(offset), "frames",
           "pairs of a listed module and an offset");
    return frame_get(is_listed ? reader->modules[position] : NULL, json_integer_value(offset));
}

static struct stack read_stack(struct reader *reader, const json_t *site)
{
    const json_t *frames = read_array(reader, site, "frames");
    size_t depth = json_array_size(frames);
    expect(reader, depth <= MOST_FRAMES, "frames", "shorter");
    struct stack stack = {allocate(depth, sizeof(struct frame *)), depth};
    for (size_t i = 0; i < depth; i++)
        stack.frames[i] = read_frame(reader, json_array_get(frames, i));
    return stack;
}

static void read_figures(struct reader *reader, const json_t *json, const char *const *keys,
                         uint64_t *figures)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        figures[i] = keys[i] ? read_count(reader, json, keys[i]) : 0;
}

static void read_leak(struct reader *reader, const json_t *json, struct site *site, size_t sites)
{
    const char *kind = read_string(reader, json, "kind");
    site->is_indirect = strcmp(kind, "indirect") == 0;
    expect(reader, site->is_indirect || strcmp(kind, "direct") == 0, "kind", "direct or indirect");
    site->allocator = formatted("%s", read_string(reader, json, "allocator"));
    site->is_inherited = json_is_true(json_object_get(json, "inherited"));
    if (site->stack.depth > 0 && !json_object_get(json, leak_keys[ESTIMATED_BYTES])) {
        site->figures[ESTIMATED_BLOCKS] = site->figures[BLOCKS];
        site->figures[ESTIMATED_BYTES] = site->figures[BYTES];
    }
    const json_t *holders = read_array(reader, json, "held_by");
    for (size_t i = 0; i < json_array_size(holders); i++) {
        const json_t *holder = json_array_get(holders, i);
        size_t position = json_integer_value(holder);
        expect(reader, is_count(holder) && position < sites, "held_by", "positions of sites");
        *APPEND(site->held_by, site->holder_count) = position;
    }
}

static struct section read_section(struct reader *reader, const json_t *process, const char *name,
                                   const char *const *keys)
{
    struct section section = {
        .json = check_object(reader, process, name,
                             "sample_bytes failure$ suppressions$ peak_time_ns timeline_step_ns")};
    const json_t *timeline = read_array(reader, section.json, "timeline");
    for (size_t i = 0; i < json_array_size(timeline); i++)
        expect(reader, is_count(json_array_get(timeline, i)), "timeline", "a list of counts");
    const json_t *complete = json_object_get(section.json, "complete");
    expect(reader, !complete || json_is_boolean(complete), "complete", "true or false");
    read_figures(reader, section.json, keys, section.figures);
    const json_t *sites = read_rows(reader, section.json, "sites");
    section.site_count = json_array_size(sites);
    section.sites = allocate(section.site_count, sizeof *section.sites);
    for (size_t i = 0; i < section.site_count && !reader->fault; i++) {
        const json_t *site = json_array_get(sites, i);
        section.sites[i].stack = read_stack(reader, site);
        read_figures(reader, site, keys, section.sites[i].figures);
        if (keys == leak_keys)
            read_leak(reader, site, &section.sites[i], section.site_count);
    }
    json_object_del(section.json, "sites");
    return section;
}

static void read_error(struct reader *reader, struct process *process)
{
    static const char *const lists[] = {"stacks", "pointers"};
    check_object(reader, process->json, "guard", "guarded_blocks missed_blocks");
    const json_t *error = check_object(reader, process->json, "error",
                                       "kind$ summary$ found_by$ access$ thread pointer_count");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        size_t position;
        json_t *row, *rows = check_rows(reader, error, lists[i],
                                        "role$ place$ name$ address thread size offset");
        json_array_foreach (rows, position, row)
            *APPEND(process->error_rows, process->error_row_count) =
                (struct error_row){row, read_stack(reader, row)};
    }
}

static void read_process(struct reader *reader, json_t *json, struct findings *findings)
{
    check_summaries(reader, json);
    *APPEND(findings->processes, findings->process_count) = (struct process){
        .json = json,
        .leaks = read_section(reader, json, "leaks", leak_keys),
        .profile = read_section(reader, json, "profile", profile_keys),
    };
    read_error(reader, &findings->processes[findings->process_count - 1]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth */
static void check_tree(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *rows =
        check_rows(reader, object, key, "name$ root$ contents$ bytes blocks count");
    for (size_t i = 0; i < json_array_size(rows); i++)
        check_tree(reader, json_array_get(rows, i), "holds");
}

static const char *read_explanation(json_t *root, struct findings *findings)
{
    struct reader reader = {0};
    check_keys(&reader, root, "pid program$ mode$ pause_ns");
    check_tree(&reader, root, "holders");
    check_tree(&reader, root, "types");
    check_tree(&reader, root, "unreached");
    findings->explanation = reader.fault ? NULL : root;
    findings->is_growth = json_is_true(json_object_get(root, "growth"));
    return reader.fault;
}

static const char *read_findings(json_t *root, struct findings *findings)
{
    struct reader reader = {0};
    const json_t *modules = read_rows(&reader, root, "modules");
    for (size_t i = 0; i < json_array_size(modules); i++)
        *APPEND(reader.modules, reader.module_count) =
            read_module(&reader, json_array_get(modules, i));
    json_t *unchecked = check_rows(&reader, root, "unchecked", "pid program$ reason$");
    json_t *suppressed = check_rows(&reader, root, "suppressed", "pattern$ blocks bytes");
    const json_t *processes = read_rows(&reader, root, "processes");
    size_t count_before = findings->process_count;
    for (size_t i = 0; i < json_array_size(processes) && !reader.fault; i++)
        read_process(&reader, json_array_get(processes, i), findings);
    if (!processes)
        read_process(&reader, root, findings);
    if (reader.fault) {
        findings->process_count = count_before;
        return reader.fault;
    }
    json_array_extend(findings->unchecked, unchecked);
    json_array_extend(findings->suppressed, suppressed);
    findings->is_growth = json_is_true(json_object_get(root, "growth"));
    json_object_del(root, "modules");
    json_object_del(root, "unchecked");
    json_object_del(root, "suppressed");
    return NULL;
}

static const char *check_format(const json_t *root)
{
    static const char *const sections[] = {"heap",  "gc",    "leaks",     "profile",
                                           "graph", "audit", "processes", "holders"};
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format > FORMAT)
        return formatted("a report in format %lld needs a newer scalemm; this one reads format %d",
                         format, FORMAT);
    for (size_t i = 0; format == FORMAT && i < COUNT_OF(sections); i++)
        if (json_object_get(root, sections[i]))
            return NULL;
    return NOT_A_REPORT;
}

static const char *parse(const char *text, size_t length, json_t **root)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf", blanks[] = " \t\r\n";
    const char *end = text + length;
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return "the file is UTF-16, and a report is UTF-8";
    const char *first = text + strspn(text, blanks);
    if (first == end)
        return "the file is empty";
    if (*first != '{')
        return NOT_A_REPORT;
    json_error_t error;
    *root = json_loadb(text, end - text, 0, &error);
    if (*root)
        return check_format(*root);
    if (json_error_code(&error) == json_error_premature_end_of_input ||
        error.position >= end - text)
        return "the report is truncated";
    return formatted("not a scalemm report, or a damaged one: line %d: %s", error.line, error.text);
}

const char *read_report(int fd, struct findings *findings)
{
    size_t length;
    char *text = read_all(fd, (size_t)LARGEST_REPORT_MIB << 20, &length);
    if (!text && errno == EFBIG)
        return formatted("too large: a report may have up to %d MiB", LARGEST_REPORT_MIB);
    if (!text)
        return strerror(errno);
    json_t *root = NULL;
    const char *fault = parse(text, length, &root);
    free(text);
    return fault
               ?: (json_object_get(root, "holders") ? read_explanation : read_findings)(root,
                                                                                        findings);
}
