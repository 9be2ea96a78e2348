#include "heap/slab/transfer.h"

#include "heap/slab/purged_pages.h"
#include "heap/slab/slab_purge.h"
#include "os/relaxed.h"

/* A sleeping thread keeps this many free bytes of a class, for when it wakes. */
#define SLEEPER_KEEPS (256 * KIB)

/* From here on, the slices that a heap takes ahead are a few percent of it. */
#define BUSY_HEAP (4 * MIB)

/* Fewer free bytes are not worth a visit while the owner sleeps. */
#define SIZABLE_HEAP MIB

/* Such a class is going to touch all of its next slab. */
enum { SLABS_OF_A_BUSY_CLASS = 4 };

STARTUP_DATA static _Atomic size_t mostly_free_heaps;

static void move_first_slab(struct thread_heap *from, struct thread_heap *to, size_t class_id)
{
    ASSERT(lock_is_held(&from->lock) && lock_is_held(&to->lock));
    struct span *slab = partial_list_first(&from->partial_lists[class_id]);
    enum slab_list list = slab->list;
    thread_heap_relist(from, slab, SLAB_IS_UNLISTED);
    thread_heap_count_slab(from, slab, -1);
    atomic_store_explicit(&slab->owner, to, memory_order_relaxed);
    thread_heap_count_slab(to, slab, 1);
    thread_heap_relist(to, slab, list);
}

static void adopt_slab(struct thread_heap *heap, size_t class_id)
{
    struct thread_heap *shared = shared_heap(class_id);
    if (thread_heap_owner_state(heap) == OWNER_NONE || !shared_heap_has_slab(class_id))
        return;
    lock_acquire(&shared->lock);
    if (partial_list_first(&shared->partial_lists[class_id]))
        move_first_slab(shared, heap, class_id);
    lock_release(&shared->lock);
}

/* Only a hint, which spares the lock. */
RACY static bool seems_to_have_slab(const struct partial_list *list)
{
    return list->rings[LIST_PARTIAL] || list->rings[LIST_PURGED];
}

/* A sweep leaves many slabs with few free blocks, so one visit takes a whole slab's worth. */
static NEVER_INLINE void adopt_slabs_of_kind(struct thread_heap *heap, size_t class_id)
{
    struct thread_heap *shared = kind_heap(heap->kind);
    const struct partial_list *list = &shared->partial_lists[class_id];
    if (!seems_to_have_slab(list))
        return;
    lock_acquire(&shared->lock);
    for (size_t blocks = 0; blocks < size_classes[class_id].capacity && partial_list_first(list);) {
        blocks += slab_free_count(partial_list_first(list));
        move_first_slab(shared, heap, class_id);
    }
    lock_release(&shared->lock);
}

struct run thread_heap_take_pages(struct thread_heap *heap, struct page_request *request)
{
    lock_acquire(&heap->lock);
    request->arena = heap->arena;
    /* A span cache earns room only while there is a thread to use it. */
    bool is_active = thread_heap_owner_state(heap) == OWNER_ACTIVE;
    if (!is_active)
        heap->span_cache.spilled = 0;
    struct run run =
        span_cache_take(&heap->span_cache, request, is_active && heap->slab_bytes >= BUSY_HEAP);
    bool has_runs = heap->span_cache.count > 0;
    lock_release(&heap->lock);
    if (run.start) {
        if (request->filling == FILLING_ZEROED)
            pages_clear(run);
        return run;
    }
    bool has_rivals = relaxed_load(&mostly_free_heaps) > thread_heap_is_mostly_free(heap);
    bool only_if_dirty = request->only_if_dirty;
    request->only_if_dirty |= has_runs || has_rivals;
    run = pages_take(request);
    request->only_if_dirty = only_if_dirty;
    if (run.start || !(has_runs || has_rivals))
        return run;
    /* Joined with their neighbours, the runs kept here may spare us growing. */
    lock_acquire(&heap->lock);
    span_cache_empty(&heap->span_cache);
    lock_release(&heap->lock);
    if (has_rivals)
        heap_before_growth();
    return pages_take(request);
}

/* The heap's lock is open meanwhile. The new slab comes first, so that it does not stay empty. */
static NEVER_INLINE void add_slab(struct thread_heap *heap, size_t class_id)
{
    size_t bytes = size_classes[class_id].slab_bytes;
    bool is_busy = heap->partial_lists[class_id].slabs >= SLABS_OF_A_BUSY_CLASS;
    enum filling filling = heap->is_private && heap->partial_lists[class_id].slabs == 0
                               ? FILLING_LITTLE
                               : FILLING_SURE;
    lock_release(&heap->lock);
    struct page_request request = {bytes / PAGE_BYTES, .filling = filling, .populates = is_busy};
    struct run run = thread_heap_take_pages(heap, &request);
    lock_acquire(&heap->lock);
    if (!run.start)
        return;
    /* Hundreds of threads may have run out together, and one slab serves them all. */
    struct span **first = &heap->partial_lists[class_id].rings[LIST_PARTIAL];
    if (unlikely(*first) && !slab_purged_pages(*first)) {
        span_cache_give(&heap->span_cache, run);
        return;
    }
    struct run spare = {run.start + bytes, run.pages - bytes / PAGE_BYTES};
    if (spare.pages > 0)
        span_cache_give(&heap->span_cache, spare);
    struct span *slab =
        slab_create(run.start, class_id, thread_heap_kind(heap), heap, heap->is_private);
    thread_heap_count_slab(heap, slab, 1);
    thread_heap_relist(heap, slab, LIST_PARTIAL);
    *first = slab;
}

/* At the hard limit, only a slab that needs no new pages will do, and the list turns to one. */
static NEVER_INLINE struct span *unpurge(struct thread_heap *heap, struct span *first)
{
    size_t pages = count_bits(slab_purged_pages(first));
    if (slab_unpurge(first)) {
        thread_heap_count_purged(heap, first->class_id, -pages);
        return first;
    }
    struct span **rings = heap->partial_lists[first->class_id].rings;
    for (struct span **ring = rings; ring <= &rings[LIST_PURGED]; ring++)
        for (struct span *slab = *ring; slab; slab = slab->next == *ring ? NULL : slab->next)
            if (!slab_purged_pages(slab))
                return *ring = slab;
    return NULL;
}

static void note_balance(struct thread_heap *heap)
{
    size_t free_bytes = thread_heap_unpurged_bytes(heap) + heap->span_cache.pages * PAGE_BYTES;
    bool was_so = thread_heap_is_mostly_free(heap);
    /* The two bounds differ, so that the shared count seldom changes. */
    bool is_so = free_bytes << was_so > max_size(heap->used_bytes, SIZABLE_HEAP) &&
                 (thread_heap_owner_state(heap) == OWNER_ACTIVE ||
                  thread_heap_owner_state(heap) == OWNER_ASLEEP);
    if (likely(is_so == was_so))
        return;
    atomic_store_explicit(&heap->is_mostly_free, is_so, memory_order_relaxed);
    relaxed_add(&mostly_free_heaps, is_so ? 1 : -1);
}

size_t thread_heap_take(struct thread_heap *heap, size_t class_id, void **blocks, size_t most,
                        bool may_grow)
{
    ASSERT(class_id > 0 && class_id < CLASS_COUNT && most > 0);
    struct partial_list *list = &heap->partial_lists[class_id];
    size_t taken = 0;
    lock_acquire(&heap->lock);
    if (!partial_list_first(list))
        (heap->kind ? adopt_slabs_of_kind : adopt_slab)(heap, class_id);
    if (!partial_list_first(list) && may_grow)
        add_slab(heap, class_id);
    for (struct span *slab; taken < most && (slab = partial_list_first(list));) {
        if (unlikely(slab_purged_pages(slab)) && (taken > 0 || !(slab = unpurge(heap, slab))))
            break;
        size_t available = slab_free_count(slab);
        size_t count = min_size(available, most - taken);
        slab_take(slab, blocks + taken, count);
        taken += count;
        if (count == available)
            thread_heap_relist(heap, slab, SLAB_IS_FULL);
    }
    thread_heap_count_used(heap, class_id, taken);
    note_balance(heap);
    lock_release(&heap->lock);
    return taken;
}

static void share_slabs(struct thread_heap *heap, size_t class_id, size_t blocks, size_t slabs)
{
    const struct partial_list *list = &heap->partial_lists[class_id];
    if (!partial_list_first(list) || (thread_heap_owner_state(heap) == OWNER_ASLEEP &&
                                      thread_heap_free_bytes(heap, class_id) <= SLEEPER_KEEPS))
        return;
    struct thread_heap *shared = heap->kind ? kind_heap(heap->kind) : shared_heap(class_id);
    lock_acquire(&shared->lock);
    while (partial_list_first(list))
        move_first_slab(heap, shared, class_id);
    slab_purge_note_frees(shared, class_id, blocks, slabs);
    lock_release(&shared->lock);
}

static void after_frees(struct thread_heap *heap, size_t class_id, size_t blocks, size_t slabs)
{
    thread_heap_count_used(heap, class_id, -blocks);
    if (unlikely(thread_heap_owner_state(heap) >= OWNER_ASLEEP || heap->kind))
        share_slabs(heap, class_id, blocks, slabs);
    slab_purge_note_frees(heap, class_id, blocks, slabs);
}

/* After blocks came back to it. */
static ALWAYS_INLINE void relist_or_retire(struct thread_heap *heap, struct span *slab)
{
    if (unlikely(slab->list == SLAB_IS_BEING_PURGED))
        return;
    if (slab->used == 0)
        thread_heap_retire(heap, slab);
    else if (slab->list != LIST_PARTIAL)
        thread_heap_relist(heap, slab, LIST_PARTIAL);
}

struct put_result thread_heap_put(struct thread_heap *heap, size_t only_class, void **blocks,
                                  size_t count)
{
    ASSERT(lock_is_held(&heap->lock) && only_class < CLASS_COUNT && count <= UINT16_MAX);
    size_t class_id = only_class, foreign = 0, freed = 0, slabs = 0, all_slabs = 0;
    for (void **next = blocks, **end = blocks + count; next < end;) {
        struct span *slab = slab_of(*next);
        if (unlikely(!slab))
            return (struct put_result){.unfreeable = *next, .misuse = MISUSE_FREED};
        if (slab_owner(slab) != heap) {
            blocks[foreign++] = *next++;
            continue;
        }
        if (unlikely(slab->class_id != class_id)) {
            if (only_class)
                return (struct put_result){.unfreeable = *next, .misuse = MISUSE_WRONG_SIZE};
            if (freed > 0)
                after_frees(heap, class_id, freed, slabs);
            class_id = slab->class_id;
            freed = slabs = 0;
        }
        void **first = next;
        if (unlikely(!slab_put(slab, &size_classes[class_id], &next, end)))
            return (struct put_result){.unfreeable = *next, .misuse = MISUSE_FREED};
        freed += next - first;
        slabs++;
        all_slabs++;
        relist_or_retire(heap, slab);
    }
    if (freed > 0)
        after_frees(heap, class_id, freed, slabs);
    note_balance(heap);
    return (struct put_result){.foreign = foreign, .slabs = all_slabs};
}

void thread_heap_note_swept(struct span *slab, size_t count)
{
    ASSERT(all_locks_are_held() && count <= slab->used);
    struct thread_heap *heap = slab_owner(slab);
    size_t class_id = slab->class_id;
    slab->used -= count;
    relist_or_retire(heap, slab);
    after_frees(heap, class_id, count, count);
}

void thread_heap_set_owner_state(struct thread_heap *heap, enum owner_state owner_state)
{
    ASSERT(lock_is_held(&heap->lock));
    /* Sequentially consistent, pairs with post() in remote_free.c. */
    atomic_store(&heap->owner_state, owner_state);
    if (owner_state == OWNER_ACTIVE)
        return;
    span_cache_close(&heap->span_cache);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        share_slabs(heap, class_id, SIZE_MAX, heap->partial_lists[class_id].slabs);
    note_balance(heap);
}
