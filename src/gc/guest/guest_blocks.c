#include "gc/guest/guest_blocks.h"

#include "gc/core/fresh.h"
#include "gc/guest/budget.h"
#include "heap/api/decay.h"
#include "heap/api/slow_paths.h"
#include "heap/api/trim.h"
#include "heap/base/options.h"
#include "heap/cache/kinds.h"
#include "heap/page/mappings.h"
#include "profile/sampling.h"

/* A list is touched and counts as live at once, and a runtime keeps one for each size. */
#define LIST_BYTES (8 * KIB)

#define LAYOUT_BYTES sizeof(uintptr_t)

static _Atomic size_t padding = PADDING;

void guest_set_padding(bool is_padded)
{
    relaxed_store(&padding, is_padded ? PADDING : 0);
}

static ALWAYS_INLINE void *from_bin(enum block_kind kind, size_t size, guest_miss *miss)
{
    struct cache *cache = thread_cache;
    if (unlikely(!cache || size >= MEDIUM_MAX))
        return miss(size);
    size_t scaled_class = scaled_class_of(size + relaxed_load(&padding));
    struct bin *bin = bin_in(cache_bins(cache, kind), scaled_class);
    void **top = bin_top(bin);
    if (!bin_has_block(bin, top) || unlikely(sampling_wants_a_look(size)))
        return miss(size);
    char *block = bin_pop(bin, top);
    prefetch_for_writing(block + 2 * KIB);
    if (kind_is_leaf(kind))
        return block;
    return size < 4 * MIN_ALIGNMENT ? block_clear(block, scaled_class / CLASS_SCALE * MIN_ALIGNMENT)
                                    : memset(block, 0, class_size(scaled_class / CLASS_SCALE));
}

void *guest_scanned_from_bin(size_t size, guest_miss *miss)
{
    return from_bin(KIND_SCANNED, size, miss);
}

void *guest_leaf_from_bin(size_t size, guest_miss *miss)
{
    return from_bin(KIND_LEAF, size, miss);
}

void *guest_uncollectable_from_bin(size_t size, guest_miss *miss)
{
    return from_bin(KIND_UNCOLLECTABLE, size, miss);
}

static size_t layout_bytes(enum block_kind kind)
{
    return kind == KIND_TRACED ? LAYOUT_BYTES : 0;
}

static struct guest_block block_at(char *start, size_t bytes, enum block_kind kind)
{
    return kind == KIND_MALLOC ? (struct guest_block){0}
                               : (struct guest_block){start, bytes - layout_bytes(kind), kind};
}

static ALWAYS_INLINE const struct span *slab_around(const void *address)
{
    return segment_find(address) ? slab_of(address) : NULL;
}

static NEVER_INLINE struct guest_block find_large(const void *address)
{
    const struct span *span = span_find(address);
    if (span)
        return span->class_id ? (struct guest_block){0}
                              : block_at(span->start, span->large_pages * PAGE_BYTES, span->kind);
    struct mapping mapping = mapping_find(address);
    return block_at(mapping.start, mapping.bytes, mapping.kind);
}

struct guest_block guest_find(const void *address)
{
    const struct span *slab = slab_around(address);
    if (unlikely(!slab))
        return find_large(address);
    const struct size_class *layout = &size_classes[slab->class_id];
    /* Near the end of a block, the quick division can give the next. */
    size_t index = slab_block_index(slab, address);
    index -= slab->start + index * layout->size > (const char *)address;
    return index < layout->capacity
               ? block_at(slab->start + index * layout->size, layout->size, slab->kind)
               : (struct guest_block){0};
}

static ALWAYS_INLINE void prepare(char *block, size_t bytes, const struct guest_request *request)
{
    if (kind_is_leaf(request->kind))
        *mark_place(block) = 0;
    else
        block_clear(block, bytes);
    if (request->kind == KIND_TRACED)
        *guest_block_layout(block_at(block, bytes, KIND_TRACED)) = request->layout;
}

static void *take_large(const struct guest_request *request, size_t bytes)
{
    struct thread_heap *heap = enter_for_pages();
    if (thread_cache)
        cache_note_active(thread_cache);
    void *start = large_allocate(heap, bytes, request->alignment, !kind_is_leaf(request->kind),
                                 request->kind);
    cache_leave(thread_cache);
    if (!start)
        return NULL;
    struct guest_block block = guest_find(start);
    if (block.kind == KIND_TRACED)
        *guest_block_layout(block) = request->layout;
    budget_spend(block.kind, block.bytes);
    return start;
}

static void *take_block(const struct guest_request *request, size_t bytes)
{
    if (bytes > MEDIUM_MAX || request->alignment > MEDIUM_MAX)
        return take_large(request, bytes);
    size_t class_id = aligned_class_of(max_size(bytes, 1), request->alignment), refill;
    struct cache *cache = current_cache();
    cache_enter(cache);
    void *block = kinds_pop(cache, request->kind, class_id, &refill);
    if (block)
        prepare(block, class_size(class_id), request);
    cache_leave(cache);
    budget_spend(request->kind, refill * class_size(class_id));
    return block;
}

/* 0 if the heap may not have so much. */
static size_t bytes_for(const struct guest_request *request, size_t least_extra)
{
    if (request->size >= PTRDIFF_MAX - LAYOUT_BYTES || !budget_allows(request->size))
        return 0;
    return max_size(request->size + max_size(layout_bytes(request->kind), least_extra), 1);
}

static void *allocate(const struct guest_request *request, size_t least_extra)
{
    size_t bytes = bytes_for(request, least_extra);
    if (bytes == 0)
        return NULL;
    void *block = take_block(request, bytes);
    decay_if_risen(thread_cache);
    if (unlikely(!block)) {
        heap_make_way();
        block = take_block(request, bytes);
    }
    if (block)
        sampling_consider(block, request->size, request->caller);
    return block;
}

void *guest_allocate(const struct guest_request *request)
{
    return allocate(request, relaxed_load(&padding));
}

/* The last of `blocks` comes first. */
static ALWAYS_INLINE void link_blocks(void *const *blocks, size_t count, size_t bytes,
                                      struct guest_request request)
{
    while (count-- > 0) {
        void **block = blocks[count];
        prefetch_for_writing((const char *)block + 2 * KIB);
        prepare((char *)block, bytes, &request);
        *block = count > 0 ? blocks[count - 1] : NULL;
    }
}

/* Most lists are of the smallest scanned blocks, whose loops are then a few stores. */
static void make_list(void *const *blocks, size_t count, size_t bytes,
                      const struct guest_request *request)
{
    const struct guest_request scanned = {.kind = KIND_SCANNED};
    if (request->kind == KIND_SCANNED && bytes == MIN_ALIGNMENT)
        link_blocks(blocks, count, MIN_ALIGNMENT, scanned);
    else if (request->kind == KIND_SCANNED && bytes == 2 * MIN_ALIGNMENT)
        link_blocks(blocks, count, 2 * MIN_ALIGNMENT, scanned);
    else
        link_blocks(blocks, count, bytes, *request);
}

static size_t take_list(const struct guest_request *request, size_t class_id, void **list)
{
    void *blocks[KIND_BIN_BLOCKS];
    size_t bytes = class_size(class_id);
    struct cache *cache = current_cache();
    cache_enter(cache);
    size_t count = kinds_take(cache, request->kind, class_id, blocks,
                              clamp_size(LIST_BYTES / bytes, 1, KIND_BIN_BLOCKS));
    make_list(blocks, count, bytes, request);
    *list = count > 0 ? blocks[count - 1] : NULL;
    cache_leave(cache);
    budget_spend(request->kind, count * bytes);
    for (size_t i = 0; options.sample_bytes > 0 && i < count; i++)
        sampling_consider(blocks[i], request->size, request->caller);
    decay_if_risen(cache);
    return count;
}

bool guest_allocate_list(const struct guest_request *request, void **list)
{
    size_t bytes = bytes_for(request, 0);
    if (likely(bytes > 0 && bytes <= MEDIUM_MAX && take_list(request, class_of(bytes), list) > 0))
        return true;
    void **only = allocate(request, 0);
    if (only)
        *only = NULL;
    return (*list = only) != NULL;
}

/* It gets no mark, which a mark procedure could meet meanwhile. Its free bit shows misuse. */
static void release_traced(void *block, size_t class_id)
{
    blocks_return(class_id, &block, 1);
    cache_settle(thread_cache);
}

static NEVER_INLINE void release_slowly(void *block)
{
    struct allocation allocation = identify(block, CALL_FREE);
    if (allocation.kind == KIND_MALLOC)
        misuse_stop(CALL_FREE, block, MISUSE_FOREIGN);
    samples_remove(block);
    if (allocation.kind == KIND_TRACED && allocation.class_id)
        release_traced(block, allocation.class_id);
    else
        plain_release(block, &allocation);
    budget_refund(allocation.kind, allocation_bytes(allocation));
}

static NEVER_INLINE void flush_half(struct bin *bin, const struct span *slab)
{
    cache_enter(thread_cache);
    size_t count = divide_up(bin_count(bin), 2);
    cache_flush_bin(thread_cache, bin, slab->class_id, count);
    cache_leave(thread_cache);
    budget_refund(slab->kind, count * class_size(slab->class_id));
}

/* Without the owner's lock: other bits of the word may change, but not that of a block in use. */
static bool is_surely_in_use(const struct span *slab, void *block, uint64_t mark)
{
    const struct size_class *layout = &size_classes[slab->class_id];
    size_t index = slab_block_index(slab, block);
    return block == slab->start + index * layout->size && index < layout->capacity &&
           !(__atomic_load_n(&slab->free_bits[index / 64], __ATOMIC_RELAXED) >> index % 64 & 1) &&
           !may_have_mark(block, mark);
}

/* The bin that can take the block with no further check, or NULL. */
static struct bin *bin_for(const struct span *slab, void *block, uint64_t mark)
{
    if (!thread_cache || slab->kind == KIND_MALLOC || slab->kind == KIND_TRACED ||
        !is_surely_in_use(slab, block, mark) || may_be_sample(block))
        return NULL;
    struct bin *bin = &cache_bins(thread_cache, slab->kind)[slab->class_id];
    return bin->bottom ? bin : NULL;
}

void guest_release(void *block)
{
    const struct span *slab = slab_around(block);
    uint64_t mark = slab ? block_mark(block, size_classes[slab->class_id].multiplier) : 0;
    struct bin *bin = slab ? bin_for(slab, block, mark) : NULL;
    if (unlikely(!bin)) {
        release_slowly(block);
        return;
    }
    if (unlikely(bin_top(bin) == bin->limit))
        flush_half(bin, slab);
    *mark_place(block) = mark;
    bin_push(bin, bin_top(bin), block);
}
