#include "gc/core/collected.h"

#include "calls/wrappers.h"
#include "gc/core/collector.h"
#include "gc/core/collector_stack.h"
#include "gc/core/finalizer_table.h"
#include "gc/core/pacing.h"
#include "heap/api/move.h"
#include "heap/api/slow_paths.h"
#include "heap/page/mappings.h"

static _Atomic bool has_started;

bool collected_has_started(void)
{
    return has_started;
}

static void start_once(void)
{
    if (likely(has_started))
        return;
    heap_start();
    collector_start();
    wrappers_install();
    pacing_expect_garbage();
    has_started = true;
}

void *collected_allocate_slowly(size_t size, enum block_kind kind)
{
    start_once();
    pacing_count(clamp_size(size, KIND_BIN_BYTES, SPAN_MAX));
    /* The loader's lazy binding leaves every register further down than a collection wipes. */
    if (unlikely(pacing_is_due()))
        wipe_a_page_of_stack();
    fresh_pace();
    finalizers_run();
    void *block = fresh_block(size, MIN_ALIGNMENT, kind);
    /* Memory that waits for finalizers is free only after them, and one more collection. */
    if (!block && finalizers_run() > 0)
        block = fresh_block(size, MIN_ALIGNMENT, kind);
    return block;
}

void collected_free(void *block, struct allocation allocation)
{
    finalizers_hand_over(block, NULL);
    plain_release(block, &allocation);
}

static void *allocate_for_move(size_t size, const struct move *move)
{
    return fresh_block(size, MIN_ALIGNMENT, move->kind);
}

static void finish_move(void *to, void *from, size_t bytes)
{
    finalizers_hand_over(from, memcpy(to, from, bytes));
    struct allocation old = identify(from, CALL_REALLOC);
    plain_release(from, &old);
}

void *collected_resize(void *block, struct allocation old, size_t size)
{
    size_t old_size = allocation_bytes(old) - PADDING;
    if (block_suits(old_size, size))
        return block;
    return block_move((struct move){block, old_size, size, old_size + old_size / 4, old.kind, NULL},
                      allocate_for_move, finish_move);
}

bool collected_is_start(const void *address)
{
    const struct span *span = span_find(address);
    if (!span) {
        struct mapping mapping = mapping_find(address);
        return mapping.kind != KIND_MALLOC && mapping.start == address;
    }
    size_t offset = (const char *)address - span->start;
    const struct size_class *layout = &size_classes[span->class_id];
    if (span->kind == KIND_MALLOC || !span->class_id)
        return span->kind != KIND_MALLOC && offset == 0;
    return offset % layout->size == 0 && offset / layout->size < layout->capacity &&
           !block_is_free_in_slab(address);
}
