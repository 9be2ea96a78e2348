#include "cli/frames.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "cli/support.h"

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_modules(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    int order = strcmp(a->build_id, b->build_id);
    return order ? order : strcmp(a->path, b->path);
}

struct module *module_get(const char *path, const char *build_id)
{
    static void *modules;
    struct module key = {.path = path, .build_id = build_id};
    struct module **slot = checked(tsearch(&key, &modules, compare_modules));
    if (*slot == &key) {
        *slot = allocate(1, sizeof key);
        **slot = (struct module){.path = as_utf8(path), .build_id = as_utf8(build_id)};
    }
    return *slot;
}

static int compare_frames(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    int order = compare_numbers(a->offset, b->offset);
    return order ? order : compare_numbers((uintptr_t)a->module, (uintptr_t)b->module);
}

struct frame *frame_get(struct module *module, uint64_t offset)
{
    static void *frames;
    struct frame key = {.module = module, .offset = offset};
    struct frame **slot = checked(tsearch(&key, &frames, compare_frames));
    if (*slot == &key)
        *slot = memcpy(allocate(1, sizeof key), &key, sizeof key);
    return *slot;
}

char *frame_address(const struct frame *frame)
{
    if (!frame->module)
        return formatted("0x%" PRIx64, frame->offset);
    return formatted("%s+0x%" PRIx64, basename(frame->module->path), frame->offset);
}

static const char *identity(const struct module *module)
{
    return !module ? "" : module->build_id[0] ? module->build_id : module->path;
}

/* Code outside any module moves from run to run, so all of it counts as one frame. */
static int compare_across_runs(const struct frame *a, const struct frame *b)
{
    int order = compare_numbers(a->module ? a->offset : 0, b->module ? b->offset : 0);
    return order || a == b ? order : strcmp(identity(a->module), identity(b->module));
}

int stack_compare(struct stack a, struct stack b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < a.depth && i < b.depth; i++)
        order = compare_across_runs(a.frames[i], b.frames[i]);
    return order ? order : compare_numbers(a.depth, b.depth);
}
