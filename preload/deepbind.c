#include "preload/deepbind.h"

#include <gnu/libc-version.h>
#include <scalemm.h>
#include <string.h>
#include <sys/mman.h>

#include "os/loaded_object.h"

/* Arrays, not pointers: nothing to relocate in the many processes that never come here. */
static const char replaced_names[][20] = {
    "aligned_alloc",
    "calloc",
    "cfree",
    "free",
    "free_aligned_sized",
    "free_sized",
    "mallinfo",
    "mallinfo2",
    "malloc",
    "malloc_info",
    "malloc_stats",
    "malloc_trim",
    "malloc_usable_size",
    "mallopt",
    "memalign",
    "posix_memalign",
    "pvalloc",
    "realloc",
    "reallocarray",
    "sigaltstack",
    "valloc",
    "__libc_calloc",
    "__libc_free",
    "__libc_mallinfo",
    "__libc_malloc",
    "__libc_mallopt",
    "__libc_memalign",
    "__libc_pvalloc",
    "__libc_realloc",
    "__libc_valloc",
};

static bool is_replaced(const char *name)
{
    for (size_t i = 0; i < sizeof replaced_names / sizeof *replaced_names; i++)
        if (name[0] == replaced_names[i][0] && strcmp(name, replaced_names[i]) == 0)
            return true;
    return false;
}

/*
 * Our addresses come from our symbol table, since `&free` could be a wrapper in the program, and
 * that may well call what it takes for libc's free. Each version of a name has its own entry.
 */
static void redirect_symbols(const struct object *libc, const struct object *ours)
{
    for (size_t i = 0; i < libc->symbol_count; i++) {
        ElfW(Sym) *symbol = &libc->symbols[i];
        const char *name = libc->names + symbol->st_name;
        if (!is_function_definition(symbol) || !is_replaced(name))
            continue;
        const ElfW(Sym) *replacement = object_find_function(ours, name);
        if (replacement) /* The difference may wrap; so does the loader's sum. */
            symbol->st_value = ours->base + replacement->st_value - libc->base;
    }
}

const char *deepbind_redirect_libc(void)
{
    /* Found by their data: a function's address can be a stub in the program. */
    struct object libc, ours;
    if (!object_find_holder(gnu_get_libc_version(), &libc) ||
        !object_find_holder(replaced_names, &ours))
        return "libc is not among the loaded objects";

    bool is_static_program = libc.segments == ours.segments;
    if (is_static_program || !smm_is_active())
        return NULL;

    if (!object_read_symbols(&libc) || !object_read_symbols(&ours))
        return "a dynamic symbol table is missing";
    if (!object_protect_symbols(&libc, PROT_WRITE))
        return "libc's symbol table cannot be made writable";
    redirect_symbols(&libc, &ours);
    if (!object_protect_symbols(&libc, 0))
        return "libc's symbol table cannot be made read-only again";
    return NULL;
}
