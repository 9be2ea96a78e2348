#include "heap/page/address_limits.h"

#include <sys/resource.h>

#include "heap/base/geometry.h"
#include "os/cpu.h"
#include "os/memory.h"
#include "os/relaxed.h"

/* Few programs come this close to their limit, and from 2 GiB on it leaves the usual 32 MiB. */
enum { LIMIT_PER_SPARE_BYTE = 64 };

/* The limits are in bytes, and are read ahead of need, since a sandbox may forbid that later. */
static struct {
    _Atomic size_t on_mappings, on_locking, locks_new_mappings;
    _Atomic size_t spare_pages;
} state STARTUP_DATA = {.on_mappings = SIZE_MAX, .on_locking = SIZE_MAX, .spare_pages = SIZE_MAX};

static size_t limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    OS_CALL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

/* A privileged process may lock more than its limit. */
static void review(void)
{
    size_t limit = relaxed_load(&state.on_mappings), on_locking = relaxed_load(&state.on_locking);
    if (relaxed_load(&state.locks_new_mappings) && on_locking < limit &&
        !os_has_room_for(on_locking + 1))
        limit = on_locking;
    size_t spare = max_size(limit / LIMIT_PER_SPARE_BYTE, 2 * SEGMENT_BYTES) / PAGE_BYTES;
    relaxed_store(&state.spare_pages, limit == RLIM_INFINITY ? SIZE_MAX : spare);
}

void address_limits_read(void)
{
    relaxed_store(&state.on_mappings, min_size(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)));
    relaxed_store(&state.on_locking, limit_on(RLIMIT_MEMLOCK));
    review();
}

void address_limits_note_locking(bool locks_new_mappings)
{
    relaxed_store(&state.locks_new_mappings, locks_new_mappings);
    review();
}

size_t spare_pages_allowed(void)
{
    return relaxed_load(&state.spare_pages);
}
