#include "heap/page/address_limits.h"

#include <sys/resource.h>

#include "heap/base/geometry.h"
#include "os/cpu.h"
#include "os/relaxed.h"

/* Little enough to be within any margin that a program leaves, and 32 MiB from 2 GiB on. */
enum { LIMIT_PER_SPARE_BYTE = 64 };

/* In bytes. They are read ahead of need, since a sandbox may forbid that later. */
static struct {
    _Atomic size_t on_mappings, on_locking;
    _Atomic bool locks_new_mappings;
} kernel STARTUP_DATA = {SIZE_MAX, SIZE_MAX, false};

static size_t limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    OS_CALL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

void address_limits_read(void)
{
    relaxed_store(&kernel.on_mappings, min_size(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)));
    relaxed_store(&kernel.on_locking, limit_on(RLIMIT_MEMLOCK));
}

void address_limits_note_locking(bool locks_new_mappings)
{
    atomic_store_explicit(&kernel.locks_new_mappings, locks_new_mappings, memory_order_relaxed);
}

size_t spare_pages_allowed(void)
{
    size_t limit = relaxed_load(&kernel.on_mappings);
    if (unlikely(atomic_load_explicit(&kernel.locks_new_mappings, memory_order_relaxed)))
        limit = min_size(limit, relaxed_load(&kernel.on_locking));
    return likely(limit == SIZE_MAX)
               ? SIZE_MAX
               : max_size(limit / LIMIT_PER_SPARE_BYTE, 2 * SEGMENT_BYTES) / PAGE_BYTES;
}
