/* `check`: every block has red zones, and is filled and held back when it is freed. */
#include "check/damage.h"
#include "check/errors.h"
#include "check/guarded.h"
#include "check/red_zones.h"
#include "gc/stop/stop_by_signal.h"
#include "heap/api/checker.h"
#include "heap/api/slow_paths.h"
#include "heap/base/options.h"
#include "modes/checked.h"
#include "modes/mode.h"
#include "modes/shared_paths.h"

static void *check_allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    signal_keep_past_first_thread();
    if (likely(!options.sample_bytes)) /* a jump leaves one frame fewer to unwind */
        return red_zones_allocate(size, alignment, zeroed, caller);
    void *block = red_zones_allocate(size, alignment, zeroed, caller);
    if (block)
        sampling_consider(block, size, caller);
    return block;
}

static void *check_malloc(size_t size, const void *caller)
{
    return check_allocate(size, MIN_ALIGNMENT, false, caller);
}

/* The blocks of private heaps and of the collector are not checked. Any other starts with a zone.
 */
static void require_unchecked(const void *block, enum heap_call call)
{
    struct allocation allocation = identify(block, call);
    if (allocation.kind == KIND_MALLOC && !allocation.heap)
        misuse_stop(call, block, MISUSE_INTERIOR);
}

static void check_free(void *block)
{
    if (checked_free(block, (struct release){FAMILY_MALLOC, SIZE_UNTOLD, heap_caller}))
        return;
    require_unchecked(block, CALL_FREE);
    mode_free(block);
}

static void *check_resize(void *block, size_t size, const void *caller)
{
    size_t old_size;
    if (checked_measure(block, &old_size))
        return plain_renew_if_altered(block, size, old_size)
                   ? block
                   : checked_move(block, size, check_malloc(size, caller), caller);
    require_unchecked(block, CALL_REALLOC);
    return mode_resize(block, size, caller);
}

static size_t check_usable_size(const void *block)
{
    size_t size;
    if (checked_measure(block, &size))
        return size;
    require_unchecked(block, CALL_USABLE_SIZE);
    return plain_usable_size(block);
}

static void verify_at_exit(void)
{
    lock_acquire(&profile_lock);
    bool has_erred = damage_note_any() || guarded_verify_all();
    lock_release(&profile_lock);
    if (has_erred)
        error_stop(FOUND_BY_EXIT, NULL);
}

static const struct heap_mode paths = {check_malloc, check_allocate,    check_free,
                                       check_resize, check_usable_size, 0};

const struct mode check_mode = {
    .paths = &paths,
    .policy = {.judges_malloc_blocks = true, .after_painting = red_zones_hide_held},
    .checks_every_block = true,
    .verify_at_exit = verify_at_exit,
};
