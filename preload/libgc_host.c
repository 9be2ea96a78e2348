#include "preload/libgc_host.h"

#include "gc/core/collector.h"
#include "gc/guest/budget.h"
#include "gc/guest/finalization.h"
#include "gc/guest/guest_blocks.h"
#include "gc/guest/guest_collection.h"
#include "gc/guest/guest_roots.h"
#include "gc/guest/links.h"
#include "gc/guest/tracer.h"

static _Atomic(load_check *) guests_check; /* NULL without the stand-in */
static _Atomic bool has_loaded;

static void announce(load_check *check)
{
    guests_check = check;
}

void libgc_before_load(void)
{
    has_loaded = true;
}

/* The check takes the loader's lock, which a child may have inherited locked. */
void libgc_after_fork_in_child(void)
{
    has_loaded = false;
}

void libgc_before_use(void)
{
    load_check *check = guests_check;
    if (check && has_loaded)
        check();
}

static bool collect(enum guest_collect why)
{
    if (why != COLLECT_IF_DUE || budget_is_spent())
        libgc_before_use();
    return guest_collect(why);
}

bool libgc_is_displaced(const char *path)
{
    if (!guests_check || !path)
        return false;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strcmp(name, "libgc.so") == 0 || strcmp(name, GUEST_SONAME) == 0 ||
           strncmp(name, GUEST_SONAME ".", sizeof GUEST_SONAME) == 0;
}

static void lock(void)
{
    lock_acquire(&collector_lock);
}

static void unlock(void)
{
    lock_release(&collector_lock);
}

const struct host smm_libgc_host = {
    .version = PACKAGE_VERSION,
    .bytes = sizeof smm_libgc_host,
    .announce = announce,
    .start = guest_start,
    .collect = collect,
    .hold_back = collector_hold_back,
    .lock = lock,
    .unlock = unlock,
    .scanned_from_bin = guest_scanned_from_bin,
    .leaf_from_bin = guest_leaf_from_bin,
    .uncollectable_from_bin = guest_uncollectable_from_bin,
    .allocate = guest_allocate,
    .allocate_list = guest_allocate_list,
    .release = guest_release,
    .find = guest_find,
    .set_padding = guest_set_padding,
    .expand = budget_expand,
    .set_ceiling = budget_set_ceiling,
    .set_divisor = budget_set_divisor,
    .usage = budget_usage,
    .note_thread = guest_roots_note_thread,
    .add_roots = guest_roots_add,
    .remove_roots = guest_roots_remove,
    .exclude_roots = guest_roots_exclude,
    .mark_word = tracer_mark_word,
    .mark_memory = tracer_mark_memory,
    .set_finalizer = finalization_set,
    .finalizers_are_due = finalization_is_due,
    .run_a_finalizer = finalization_run_one,
    .add_link = links_add,
    .move_link = links_move,
};
