/* The loader binds most calls only when they are first made, which may be days after the start. */
#include <errno.h>
#include <string.h>

#include "libgc/stand_in.h"
#include "os/loaded_object.h"

static const char *name_of(const struct dl_phdr_info *info)
{
    return info->dlpi_name[0] ? info->dlpi_name : program_invocation_name;
}

static int find_definition(struct dl_phdr_info *info, size_t size, void *name)
{
    (void)size;
    struct object object = object_from(info);
    return object_read_symbols(&object) && object_defines(&object, name);
}

/* A program's own function may have such a name too, so any object's definition will do. */
static void check_symbol(const struct dl_phdr_info *info, const ElfW(Sym) * symbol, char *name)
{
    if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK && strncmp(name, "GC_", strlen("GC_")) == 0 &&
        !dl_iterate_phdr(find_definition, name))
        refuse("it lacks %s, which %s needs", name, name_of(info));
}

static void refuse_if_collector(const struct object *object, const char *name)
{
    if (object_find_function(object, "GC_malloc") && object_find_function(object, "GC_gcollect"))
        refuse("%s has a libgc of its own, and there would be two collectors", name);
}

static bool read_unless_ours(const struct dl_phdr_info *info, struct object *object)
{
    static const char here;
    *object = object_from(info);
    return !object_holds(object, &here) && object_read_symbols(object);
}

static int check_for_collector(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object;
    if (read_unless_ours(info, &object))
        refuse_if_collector(&object, name_of(info));
    return 0;
}

static int check_names(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object;
    if (!read_unless_ours(info, &object))
        return 0;
    for (size_t i = 1; i < object.symbol_count; i++)
        if (object.symbols[i].st_shndx == SHN_UNDEF)
            check_symbol(info, &object.symbols[i],
                         (char *)object.names + object.symbols[i].st_name);
    return 0;
}

static int needs_libgc(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object = object_from(info);
    return object_needs(&object, GUEST_SONAME);
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(size_t *)loads = info->dlpi_adds;
    return 1;
}

void imports_check(bool is_in_use)
{
    static _Atomic size_t checked_loads;
    size_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == checked_loads || (!is_in_use && !dl_iterate_phdr(needs_libgc, NULL)))
        return;
    dl_iterate_phdr(check_for_collector, NULL);
    dl_iterate_phdr(check_names, NULL);
    checked_loads = loads;
}

/* From version 2 on, which is glibc 2.35, the loader's record leads to that of the next namespace.
 */
struct namespace_record {
    struct r_debug own;
    const struct namespace_record *next;
};

/* The linker may have given the program a copy of _r_debug, which the loader does not keep up. */
static const struct namespace_record *first_namespace(void)
{
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            return (const void *)entry->d_un.d_ptr;
    return (const void *)&_r_debug;
}

/* dl_iterate_phdr visits only our own namespace, but locks them all. */
static int check_other_namespaces(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    const struct namespace_record *space = first_namespace();
    while (space->own.r_version >= 2 && (space = space->next)) {
        for (const struct link_map *map = space->own.r_map; map; map = map->l_next) {
            struct object object;
            object_read_map(&object, map);
            if (map->l_ld != _DYNAMIC) /* we may be in such a namespace ourselves */
                refuse_if_collector(&object, map->l_name);
        }
    }
    return 1;
}

/* Names are not checked here: what defines them may be loaded later, or by another thread now. */
void imports_check_after_load(void)
{
    static _Atomic size_t checked_loads;
    size_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == checked_loads || !(GC_is_init_called() || dl_iterate_phdr(needs_libgc, NULL)))
        return;
    dl_iterate_phdr(check_for_collector, NULL);
    dl_iterate_phdr(check_other_namespaces, NULL);
    checked_loads = loads;
}

/* The C library's start files have each object call this, if it exists, before its constructors. */
__attribute__((visibility("default"))) void __gmon_start__(void);

void __gmon_start__(void)
{
    if (GC_is_init_called())
        imports_check_after_load();
}
