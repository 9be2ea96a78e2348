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

#include "os/loaded_object.h"
#include "os/text.h"

enum { MOST_OPERATORS = 32 };

struct operators {
    size_t count;
    struct {
        ElfW(Sym) * symbol;
        ElfW(Sym) as_defined;
        const char *name;
        uintptr_t old, new;
    } all[MOST_OPERATORS];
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
        operators->all[operators->count].name = library->names + symbol->st_name;
        operators->all[operators->count].as_defined = *symbol;
        operators->all[operators->count++].old = library->base + symbol->st_value;
        symbol->st_shndx = SHN_UNDEF;
        symbol->st_value = 0;
    }
}

/* The next, and not the default: that could be the program's own stub for the same name. */
static bool find_successors(struct operators *operators)
{
    for (size_t i = 0; i < operators->count; i++) {
        operators->all[i].new = (uintptr_t)dlsym(RTLD_NEXT, operators->all[i].name);
        if (!operators->all[i].new)
            return false;
    }
    return true;
}

/* Several names may share one address. */
static uintptr_t choose_binding(const char *name, uintptr_t address, void *context)
{
    const struct operators *operators = context;
    for (size_t i = 0; i < operators->count; i++)
        if (address == operators->all[i].old && strcmp(name, operators->all[i].name) == 0)
            return operators->all[i].new;
    return address;
}

static int rebind_object(struct dl_phdr_info *info, size_t info_size, void *operators)
{
    (void)info_size;
    struct object object = object_from(info);
    return object_read_symbols(&object) && !object_rebind(&object, choose_binding, operators);
}

static bool unbind_operators(const struct object *library)
{
    struct operators operators = {0};
    if (!object_protect_symbols(library, PROT_WRITE))
        return false;
    hide(&operators, library);
    bool has_successors = find_successors(&operators);
    for (size_t i = 0; !has_successors && i < operators.count; i++)
        *operators.all[i].symbol = operators.all[i].as_defined;
    return object_protect_symbols(library, 0) && has_successors &&
           (operators.count == 0 || dl_iterate_phdr(rebind_object, &operators) == 0);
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
