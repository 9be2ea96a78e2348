#include "preload/deepbind.h"

#include "heap/base/options.h"
#include "heap/cache/threads.h"
#include "os/rebinding.h"
#include "os/search_order.h"
#include "os/text.h"
#include "preload/wrapped.h"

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
    /* jemalloc's */
    "dallocx",
    "mallctl",
    "mallctlbymib",
    "mallctlnametomib",
    "malloc_stats_print",
    "mallocx",
    "nallocx",
    "rallocx",
    "sallocx",
    "sdallocx",
    "xallocx",
};

bool deepbind_replaces(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(replaced_names); i++)
        if (is_same_name(name, replaced_names[i]))
            return true;
    return false;
}

/* Another wrapper between ours and libc's would find ours as its next, and so call itself. */
static bool is_last_wrapper(const char *name)
{
    for (enum wrapped function = LOADERS_WRAPPED; function < WRAPPED_COUNT; function++)
        if (is_same_name(name, wrapped_name(function)))
            return wrapped_leads_to_libc(function);
    return false;
}

struct redirection {
    struct object library, ours;
    bool is_libc;
};

/*
 * Our address comes from our symbol table, since `&free` could be a wrapper in the program, and
 * that may well call what it takes for libc's free. Each version of a name has its own entry. One
 * that has left the library already leads to us, or to a copy of scalemm that comes before us.
 */
static uintptr_t choose_ours(const char *name, uintptr_t address, void *context)
{
    const struct redirection *job = context;
    const ElfW(Sym) *ours = object_find_function(&job->ours, name);
    bool is_wanted = ours && object_holds(&job->library, (void *)address) &&
                     (deepbind_replaces(name) || (job->is_libc && is_last_wrapper(name)));
    return is_wanted ? job->ours.base + ours->st_value : address;
}

/* A plugin that is linked with jemalloc, as its program is, finds that one's free before libc's. */
static bool is_displaced_malloc(const struct link_map *map, struct object *library)
{
    object_read_map(library, map);
    return object_find_function(library, "malloc") && object_find_holder(map->l_ld, library);
}

static bool redirect(struct redirection *job)
{
    return object_read_symbols(&job->library) && object_redirect(&job->library, choose_ours, job);
}

static bool redirect_all(struct search_order order)
{
    struct redirection job = {.library = object_from_header(order.libc), .is_libc = true};
    object_read_map(&job.ours, order.own);
    bool is_done = redirect(&job);
    job.is_libc = false;
    for (const struct link_map *map = order.own->l_next; map != order.libc; map = map->l_next)
        if (is_displaced_malloc(map, &job.library))
            is_done &= redirect(&job);
    return is_done;
}

void deepbind_redirect_libc(void)
{
    /* Threads that race here each go over the table, and so none returns before it is whole. */
    static _Atomic bool is_done;
    /* Acquire, pairs with the store below. */
    if (atomic_load_explicit(&is_done, memory_order_acquire))
        return;
    /* A wrapper of something that the heap calls as it starts may be looking up its successors. */
    if (locks_held == 0)
        heap_start();
    struct search_order order = search_order();
    if (options.leaves_libc_alone || !order.precedes_libc)
        return;
    if (!redirect_all(order))
        text_tell("plugins may reach another malloc: ", "its symbol table cannot be written");
    /* Release, pairs with the load above. */
    atomic_store_explicit(&is_done, true, memory_order_release);
}
