#include "report/modules.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>

#include "gc/collector.h"
#include "os/cpu.h"
#include "os/extent.h"
#include "os/loaded_object.h"
#include "report/json.h"

enum { LONGEST_BUILD_ID = 64, MOST_MODULES = (1 << (64 - FRAME_OFFSET_BITS)) - 1 };

struct identity {
    uintptr_t bias;
    struct extent memory;
    size_t id_bytes;
    uint8_t build_id[LONGEST_BUILD_ID];
};

struct module {
    struct identity identity;
    size_t path, name;   /* in `paths`; the name, which is the loader's, is the path's end */
    uint64_t generation; /* the last in which it was loaded */
    bool is_in_a_frame;
};

static struct {
    struct scratch array, paths;
    size_t count, path_bytes;
    _Atomic uint64_t generation; /* written under the loader's lock */
    _Atomic bool has_replaced_code;
    _Atomic uintptr_t loader_start, loader_bytes;
} modules;

static struct module *module_at(size_t index)
{
    return (struct module *)modules.array.start + index;
}

static char *path_at(size_t offset)
{
    return (char *)modules.paths.start + offset;
}

static struct identity identify_module(const struct dl_phdr_info *info)
{
    struct identity identity = {.bias = info->dlpi_addr, .memory = {UINTPTR_MAX, 0}};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = identity.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            identity.memory =
                (struct extent){min_size(identity.memory.start, start),
                                max_size(identity.memory.end, start + segment->p_memsz)};
    }
    struct object object = object_from(info);
    const void *id;
    size_t id_bytes = object_build_id(&object, &id);
    if (id_bytes > 0 && id_bytes <= LONGEST_BUILD_ID)
        memcpy(identity.build_id, id, identity.id_bytes = id_bytes);
    return identity;
}

/* The executable has no name, and a plugin's may be relative. Returns the length before the name.
 */
static size_t write_path_start(char *path, const char *name)
{
    long length = 0;
    if (!*name)
        length = OS_CALL(readlinkat, AT_FDCWD, "/proc/thread-self/exe", path, PATH_MAX);
    else if (*name != '/' && strchr(name, '/') && (length = OS_CALL(getcwd, path, PATH_MAX)) > 0)
        path[length - 1] = '/';
    return length > 0 ? length : 0;
}

static struct module *add_module(const struct identity *identity, const char *name)
{
    size_t name_bytes = strlen(name) + 1;
    if (modules.count == MOST_MODULES ||
        !scratch_reserve(&modules.array, (modules.count + 1) * sizeof(struct module)) ||
        !scratch_reserve(&modules.paths, modules.path_bytes + PATH_MAX + name_bytes))
        return NULL;
    struct module *module = module_at(modules.count++);
    *module = (struct module){.identity = *identity, .path = modules.path_bytes};
    module->name = module->path + write_path_start(path_at(module->path), name);
    memcpy(path_at(module->name), name, name_bytes);
    modules.path_bytes = module->name + name_bytes;
    return module;
}

static bool overlap(struct extent a, struct extent b)
{
    return a.start < b.end && b.start < a.end;
}

static void note_module(const struct identity *identity, const char *name, uint64_t generation)
{
    struct module *found = NULL;
    for (size_t i = 0; i < modules.count; i++) {
        struct module *module = module_at(i);
        if (!overlap(module->identity.memory, identity->memory))
            continue;
        if (memcmp(&module->identity, identity, sizeof *identity) == 0 &&
            strcmp(path_at(module->name), name) == 0)
            found = module;
        else if (module->is_in_a_frame)
            modules.has_replaced_code = true;
    }
    if (found || (found = add_module(identity, name)))
        found->generation = generation;
}

static bool holds(struct extent extent, uintptr_t address)
{
    return address - extent.start < extent_bytes(extent);
}

static int visit_module(struct dl_phdr_info *info, size_t size, void *context)
{
    uint64_t *generation = context;
    (void)size;
    *generation = info->dlpi_adds + info->dlpi_subs;
    if (*generation == modules.generation)
        return 1;
    struct identity identity = identify_module(info);
    if (holds(identity.memory, _r_debug.r_brk)) {
        modules.loader_start = identity.memory.start;
        modules.loader_bytes = extent_bytes(identity.memory);
    }
    lock_acquire(&collector_lock);
    note_module(&identity, info->dlpi_name, *generation);
    lock_release(&collector_lock);
    return 0;
}

/* A late store of an older generation only causes another listing. */
uint64_t modules_refresh(void)
{
    uint64_t generation = 0;
    if (dl_iterate_phdr(visit_module, &generation) == 0)
        modules.generation = generation;
    return generation;
}

bool modules_have_replaced_code(void)
{
    return modules.has_replaced_code;
}

bool modules_loader_has(const void *address)
{
    return (uintptr_t)address - modules.loader_start < modules.loader_bytes;
}

frame modules_frame_at(const void *address, uint64_t generation)
{
    for (size_t i = 0; i < modules.count; i++) {
        struct module *module = module_at(i);
        if (module->generation >= generation &&
            holds(module->identity.memory, (uintptr_t)address)) {
            module->is_in_a_frame = true;
            return (frame)(i + 1) << FRAME_OFFSET_BITS |
                   ((uintptr_t)address - module->identity.bias);
        }
    }
    return (uintptr_t)address & bit_run(0, FRAME_OFFSET_BITS);
}

void modules_write(struct text *text)
{
    text_put(text, ",\n  \"modules\": [");
    for (size_t i = 0; i < modules.count; i++) {
        const struct module *module = module_at(i);
        text_put(text, i > 0 ? ",\n    {\"path\": " : "\n    {\"path\": ");
        json_put_string(text, path_at(module->path));
        text_put(text, ", \"build_id\": \"");
        for (size_t byte = 0; byte < module->identity.id_bytes; byte++)
            text_format(text, "%02x", module->identity.build_id[byte]);
        text_put(text, "\"}");
    }
    text_put(text, "\n  ]");
}
