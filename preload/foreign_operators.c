/*
 * jemalloc and its like define C++'s operators new and delete too. In a program that is linked with
 * one, they would go on using that heap, and hand its blocks to our free(). So at start-up they are
 * unbound, and the next definitions, libstdc++'s, take their place and call malloc.
 *
 * Exporting operators of our own would instead override those that a program's libraries replace.
 */
#include <dlfcn.h>
#include <scalemm.h>
#include <string.h>
#include <sys/mman.h>

#include "os/text.h"
#include "preload/loaded_object.h"

enum { MOST_OPERATORS = 32 };

struct operators {
    size_t count;
    struct {
        ElfW(Sym) * symbol;
        ElfW(Sym) as_defined;
        uintptr_t old, new;
    } all[MOST_OPERATORS];
    bool has_failed;
};

static bool is_operator(const char *name)
{
    static const char starts[][7] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return !strstr(name, "hot_cold"); /* tcmalloc's own forms, which nobody else has */
    return false;
}

/* The loader's lookups pass over a symbol that is undefined and has no value. */
static void hide(struct operators *operators, const struct object *library)
{
    for (size_t i = 0; i < library->symbol_count && operators->count < MOST_OPERATORS; i++) {
        ElfW(Sym) *symbol = &library->symbols[i];
        if (!is_function_definition(symbol) || !is_operator(library->names + symbol->st_name))
            continue;
        operators->all[operators->count].symbol = symbol;
        operators->all[operators->count].as_defined = *symbol;
        operators->all[operators->count++].old = library->base + symbol->st_value;
        symbol->st_shndx = SHN_UNDEF;
        symbol->st_value = 0;
    }
}

/* The next, and not the default: that could be the program's own stub for the same name. */
static bool find_successors(struct operators *operators, const struct object *library)
{
    for (size_t i = 0; i < operators->count; i++) {
        const char *name = library->names + operators->all[i].symbol->st_name;
        operators->all[i].new = (uintptr_t)dlsym(RTLD_NEXT, name);
        if (!operators->all[i].new)
            return false;
    }
    return true;
}

static void rebind_slot(struct operators *operators, const struct object *object, uintptr_t *slot)
{
    uintptr_t value;
    memcpy(&value, slot, sizeof value);
    for (size_t i = 0; i < operators->count; i++) {
        if (value != operators->all[i].old)
            continue;
        bool is_open = object_protect(object, slot, sizeof *slot, PROT_WRITE);
        if (is_open)
            memcpy(slot, &operators->all[i].new, sizeof *slot);
        operators->has_failed |= !is_open || !object_protect(object, slot, sizeof *slot, 0);
        return;
    }
}

static void rebind_table(struct operators *operators, const struct object *object,
                         ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Rela) *table = object_table(object, table_tag);
    size_t count = table ? object_number(object, size_tag) / sizeof *table : 0;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(table[i].r_info);
        if (symbol != STN_UNDEF && is_operator(object->names + object->symbols[symbol].st_name))
            rebind_slot(operators, object, (uintptr_t *)(object->base + table[i].r_offset));
    }
}

static int rebind_object(struct dl_phdr_info *info, size_t info_size, void *operators)
{
    (void)info_size;
    struct object object = object_from(info);
    if (object_read_symbols(&object)) {
        rebind_table(operators, &object, DT_RELA, DT_RELASZ);
        rebind_table(operators, &object, DT_JMPREL, DT_PLTRELSZ);
    }
    return 0;
}

static bool unbind_operators(const struct object *library)
{
    struct operators operators = {0};
    if (!object_protect_symbols(library, PROT_WRITE))
        return false;
    hide(&operators, library);
    bool has_successors = find_successors(&operators, library);
    for (size_t i = 0; !has_successors && i < operators.count; i++)
        *operators.all[i].symbol = operators.all[i].as_defined;
    if (has_successors && operators.count > 0)
        dl_iterate_phdr(rebind_object, &operators);
    return object_protect_symbols(library, 0) && has_successors && !operators.has_failed;
}

static void complain(const char *path)
{
    struct text text;
    text_begin_message(&text);
    text_put(&text, "cannot replace operator new of ");
    text_put_quoted(&text, path, strlen(path));
    text_put(&text, "; preload libstdc++.so.6 after scalemm");
    text_end_message(&text);
}

/* The name spares every other process a look at its libraries' symbols. */
__attribute__((constructor(102))) static void replace_foreign_operators(void)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    while (map && (map = map->l_next)) {
        struct object library;
        const char *slash = strrchr(map->l_name, '/');
        if (strstr(slash ? slash : map->l_name, "malloc") &&
            object_find_holder(map->l_ld, &library) && object_read_symbols(&library) &&
            object_find_function(&library, "malloc") && smm_is_active() &&
            !unbind_operators(&library))
            complain(map->l_name);
    }
}
