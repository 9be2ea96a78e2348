/* `quarantine`: a freed block is zeroed, and is not reused until no pointer to it remains. */
#include "gc/core/collector.h"
#include "gc/quarantine/dangling.h"
#include "gc/quarantine/held_blocks.h"
#include "gc/quarantine/quarantine_pacing.h"
#include "heap/api/slow_paths.h"
#include "modes/mode.h"
#include "modes/shared_paths.h"

static NEVER_INLINE void free_slowly(void *block)
{
    samples_remove(block);
    struct allocation allocation = identify(block, CALL_FREE);
    (allocation.kind == KIND_MALLOC ? quarantine_admit : collected_free)(block, allocation);
}

static void quarantine_free(void *block)
{
    struct lookup found = look_up(real_bins(), block);
    shadow_word *word = shadow_find((uintptr_t)block);
    if (unlikely(!found.is_block || !word || may_be_sample(block)))
        free_slowly(block);
    else
        quarantine_admit_small(thread_cache, word, block, class_size(found.class_id));
}

static struct allocation identify_live(const void *block, enum heap_call call)
{
    struct allocation allocation = identify(block, call);
    if (quarantine_holds(block, allocation_is_mapping(allocation)))
        misuse_stop(call, block, MISUSE_FREED);
    return allocation;
}

static size_t usable_size(const void *block)
{
    struct lookup found = look_up(real_bins(), block);
    return (likely(found.is_block) ? class_size(found.class_id)
                                   : allocation_bytes(identify_live(block, CALL_USABLE_SIZE))) -
           PADDING;
}

static void finish_move(void *to, void *from, size_t bytes)
{
    quarantine_move(to, from, bytes);
    quarantine_free(from);
}

/* No part of a block may skip the quarantine, so it neither shrinks in place nor is remapped. */
static void *resize_large(void *block, size_t old_size, size_t size)
{
    if ((size <= old_size && size >= old_size / 2) || plain_renew_if_altered(block, size, old_size))
        return block;
    struct move move = {block, old_size, size, old_size + old_size / 2, KIND_MALLOC, NULL};
    return block_move(move, mode_allocate_for_move, finish_move);
}

static void *resize(void *block, size_t size)
{
    struct lookup found = look_up(real_bins(), block);
    if (!is_surely_live(block, found) || unlikely(shadow_has((uintptr_t)block))) {
        struct allocation old = identify_live(block, CALL_REALLOC);
        if (old.kind != KIND_MALLOC || old.heap)
            return plain_resize(block, size);
        if (!(found.class_id = old.class_id))
            return resize_large(block, allocation_bytes(old) - PADDING, size);
    }
    return resize_in_slab(block, found.class_id, size, finish_move);
}

static void *quarantine_resize(void *block, size_t size, const void *caller)
{
    return resize_and_sample(block, size, caller, resize);
}

/* What comes out of quarantine is zero already. */
static const struct heap_mode paths = {mode_malloc_as_is, mode_allocate, quarantine_free,
                                       quarantine_resize, usable_size,   PADDING};

/* Now, since a program that has run out of memory must still be able to free. */
static void prepare_shadow(void *block)
{
    if (segment_find(block) && !shadow_find((uintptr_t)block))
        shadow_create((uintptr_t)block);
}

static void write_section(struct text *text)
{
    lock_acquire(&collector_lock);
    struct amount kept = dangling_kept();
    lock_release(&collector_lock);
    text_format(text, ",\n  \"quarantine\": {\n    \"blocks\": %zu,\n    \"bytes\": %zu\n  }",
                kept.objects, kept.bytes);
}

const struct mode quarantine_mode = {
    .paths = &paths,
    .policy = {.judges_malloc_blocks = true,
               .on_new_block = prepare_shadow,
               .after_painting = dangling_hide,
               .release_is_due = quarantine_pacing_is_due,
               .release = dangling_work,
               .on_failure = quarantine_pacing_note_failure,
               .may_mark_in_copy = true,
               .plan_release = dangling_plan,
               .on_late_release = dangling_release_late},
    .holds_back = quarantine_holds,
    .count_pinned = quarantine_count,
    .reports_collections = true,
    .write_section = write_section,
};
