/* The interface to the allocator. */
#include "store/store.h"

static bool is_ready(const smm_store *store)
{
    /* Acquire, pairs with heap_derive(). */
    return atomic_load_explicit(&store->heap.is_ready, memory_order_acquire);
}

NEVER_INLINE bool store_require_heap(smm_store *store)
{
    if (!store_require_writer(store))
        return false;
    lock_acquire(&store->deriving_lock);
    bool is_derived =
        is_ready(store) || heap_derive(&store->heap, &store->mapping, store->journal.state.pages);
    lock_release(&store->deriving_lock);
    return is_derived;
}

static ALWAYS_INLINE bool has_heap(smm_store *store)
{
    return likely(is_ready(store)) || store_require_heap(store);
}

void *smm_store_alloc(smm_store *store, size_t size)
{
    return has_heap(store) ? heap_allocate(&store->heap, size, false) : NULL;
}

void *smm_store_alloc_leaf(smm_store *store, size_t size)
{
    return has_heap(store) ? heap_allocate(&store->heap, size, true) : NULL;
}

void *smm_store_realloc(smm_store *store, void *block, size_t size)
{
    if (!has_heap(store))
        return NULL;
    return block ? heap_resize(&store->heap, block, size)
                 : heap_allocate(&store->heap, size, false);
}

bool smm_store_free(smm_store *store, void *block)
{
    return !block || (has_heap(store) && heap_free(&store->heap, block));
}

size_t smm_store_usable_size(const smm_store *store, const void *block)
{
    return store->is_in_disorder ? 0 : table_block_at(store_table(store), block).bytes;
}
