#include "gc/roots/unserved.h"

#include "gc/roots/areas.h"
#include "gc/roots/kernel_roots.h"
#include "gc/roots/mincore.h"
#include "gc/roots/pagemap.h"

static struct extent_list registered, served;
static bool may_skip_data;

static void add_served(struct extent pages, void *bytes_left)
{
    extent_list_add(pages, &served);
    *(size_t *)bytes_left -= extent_bytes(pages);
}

/* mincore misses pages in swap, and the page tables miss shared pages that are not mapped. */
static void note_area(const struct area *area)
{
    if (!area->faults_to_program)
        return;
    bool asks_tables = area->has_minor_faults || area->has_swapped_pages || !mincore_is_allowed();
    size_t bytes_left = extent_bytes(area->extent);
    extent_list_add(area->extent, &registered);
    (asks_tables ? pagemap_each_written : pagemap_each_in_core)(area->extent, add_served,
                                                                &bytes_left);
    may_skip_data |= bytes_left > 0 && asks_tables && area->is_shared && area->kind != AREA_OTHER;
}

bool unserved_list(void)
{
    extent_list_clear(&registered);
    extent_list_clear(&served);
    may_skip_data = false;
    bool is_whole = !kernel_roots_saw_userfaultfd() || areas_each(true, note_area);
    extent_list_merge(&registered);
    extent_list_merge(&served);
    return is_whole && !may_skip_data && !registered.is_short && !served.is_short;
}

bool unserved_include(uintptr_t address)
{
    return unlikely(registered.count > 0) && extent_list_covers(&registered, address) &&
           !extent_list_covers(&served, address);
}
