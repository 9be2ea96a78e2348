#include "modes/window.h"

#include "heap/api/checker.h"
#include "heap/api/identify.h"
#include "heap/cache/bin.h"
#include "heap/cache/takeover.h"
#include "heap/slab/block_table.h"
#include "heap/slab/watcher.h"
#include "os/cpu.h"
#include "profile/sampling.h"

/* A window is short, so it samples densely. A countdown reaches 16 times as far. */
#define SAMPLE_BYTES (64 * KIB)

static struct heartbeat heartbeat;
static _Atomic unsigned windows;

static bool is_any(uintptr_t block, const void *unused)
{
    (void)block, (void)unused;
    return true;
}

static bool stays_open(void)
{
    if (likely(heartbeat_goes_on(&heartbeat)))
        return true;
    lock_acquire(&profile_lock);
    if (!heartbeat_goes_on(&heartbeat)) {
        heap_watcher = NULL;
        sampling_bytes = 0;
        samples_remove_dead(is_any, NULL);
    }
    lock_release(&profile_lock);
    return heap_watcher;
}

/* A private heap's frees would not be seen. */
static void sample(void *block, size_t size, const void *caller)
{
    struct allocation allocation = identify(block, CALL_USABLE_SIZE);
    if (allocation.heap || (allocation.kind != KIND_MALLOC && allocation.kind != KIND_CHECKED))
        return;
    sampling_record(block, size, caller);
    full_barrier(); /* pairs with block_table_restore() */
    if (allocation.class_id)
        block_table_remove(slab_of(block));
}

/* The countdown that a thread had before the window was no random draw, so it draws anew. */
static size_t on_miss(void *block, size_t size, bool has_run_out, const void *caller)
{
    static _Thread_local unsigned own_window;
    bool is_first = own_window != windows;
    if (!(is_first || has_run_out) || !stays_open())
        return 0;
    own_window = windows;
    bins_aim(fast_state.bins); /* which closes the inlined paths, whose frees would not be seen */
    size_t left = is_first ? excess(1 + sampling_draw(SAMPLE_BYTES), size) : 0;
    if (left == 0)
        sample(block, size, caller);
    return left ?: 1 + (size_t)sampling_draw(SAMPLE_BYTES);
}

static void on_free(const void *block)
{
    if (locks_held == 0 && stays_open())
        samples_remove(block);
}

static void on_resize(const void *block, size_t size)
{
    if (locks_held == 0 && stays_open())
        samples_resize(block, size);
}

static bool watches_in(struct run run)
{
    const char *page = run.start;
    while (page < run_end(run) && !may_be_sample(page))
        page += PAGE_BYTES;
    return page < run_end(run) && !heap_mode;
}

void window_open(struct heartbeat new_heartbeat)
{
    static const struct heap_watcher watcher = {on_miss, on_free, on_resize, watches_in};
    lock_acquire(&profile_lock);
    samples_remove_dead(is_any, NULL);
    heartbeat = new_heartbeat;
    windows++;
    lock_release(&profile_lock);
    sampling_start(SAMPLE_BYTES, !heap_mode);
    heap_watcher = &watcher;
}
