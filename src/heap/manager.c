#include "heap/manager.h"

#include "heap/holes.h"
#include "heap/slack.h"
#include "os/memory.h"

/* A sleeping thread keeps this many free bytes of a class, for when it wakes. */
#define SLEEPER_KEEPS (256 * KIB)

enum {
    BLOCKS_OF_A_BUSY_CLASS = 4,
    /* Frees that come this many to a block are passing through it, and leave its survivors. */
    ORDERLY_RUN = 4,
};

struct manager shared_managers[SHARED_MANAGERS];

static enum block_kind kind_of(const struct manager *manager)
{
    return manager == kind_manager(KIND_SCANNED) ? KIND_SCANNED
           : manager == kind_manager(KIND_LEAF)  ? KIND_LEAF
                                                 : KIND_MALLOC;
}

static void shelf_append(struct shelf *shelf, struct span *block)
{
    struct span *first = shelf->partial;
    block->next = first ? first : block;
    block->previous = first ? first->previous : block;
    block->previous->next = block;
    block->next->previous = block;
    if (!first)
        shelf->partial = block;
}

static void shelf_remove(struct shelf *shelf, struct span *block)
{
    block->previous->next = block->next;
    block->next->previous = block->previous;
    if (shelf->partial == block)
        shelf->partial = block->next == block ? NULL : block->next;
}

static void count_used(struct manager *manager, size_t class_id, ptrdiff_t items)
{
    manager->shelves[class_id].used += items;
    manager->used_bytes += items * class_size(class_id);
}

static void count_holes(struct manager *manager, size_t class_id, ptrdiff_t pages)
{
    manager->shelves[class_id].hole_pages += pages;
    manager->hole_bytes += pages * PAGE_BYTES;
}

/* `sign` is 1 for a block that comes, and -1 for one that goes. */
static void count_block(struct manager *manager, const struct span *block, ptrdiff_t sign)
{
    manager->shelves[block->class_id].blocks += sign;
    manager->block_bytes += sign * size_classes[block->class_id].block_bytes;
    if (block_holes(block))
        count_holes(manager, block->class_id, sign * count_bits(block_holes(block)));
    count_used(manager, block->class_id, sign * block->used);
}

/* Under both locks. */
static void move_first_block(struct manager *from, struct manager *to, size_t class_id)
{
    struct span *block = from->shelves[class_id].partial;
    shelf_remove(&from->shelves[class_id], block);
    count_block(from, block, -1);
    atomic_store_explicit(&block->owner, to, memory_order_relaxed);
    count_block(to, block, 1);
    shelf_append(&to->shelves[class_id], block);
}

/* Only a hint, read without the lock. One line for all, and seldom written. */
static _Atomic bool shared_has_partial[CLASS_COUNT];

static void note_shared_supply(size_t class_id)
{
    bool has_partial = shared_manager(class_id)->shelves[class_id].partial;
    if (atomic_load_explicit(&shared_has_partial[class_id], memory_order_relaxed) != has_partial)
        atomic_store_explicit(&shared_has_partial[class_id], has_partial, memory_order_relaxed);
}

static bool adopt_block(struct manager *manager, size_t class_id)
{
    struct manager *shared = shared_manager(class_id);
    if (manager_attendance(manager) == MANAGER_SHARED ||
        !atomic_load_explicit(&shared_has_partial[class_id], memory_order_relaxed))
        return false;
    lock_acquire(&shared->lock);
    if (shared->shelves[class_id].partial)
        move_first_block(shared, manager, class_id);
    note_shared_supply(class_id);
    lock_release(&shared->lock);
    return manager->shelves[class_id].partial;
}

struct page_grant manager_take_pages(struct manager *manager, struct page_request request,
                                     size_t *pages)
{
    /* A stash earns room only while there is a thread to use it. */
    if (manager_attendance(manager) != MANAGER_ATTENDED)
        manager->stash.spilled = 0;
    return stash_take(&manager->stash, &manager->allowance, request, pages);
}

static bool add_block(struct manager *manager, size_t class_id)
{
    struct page_request request = {
        .pages = size_classes[class_id].block_bytes / PAGE_BYTES,
        .alignment = UNIT_BYTES,
        .is_for_block = true,
        .is_dense = true,
    };
    size_t pages;
    struct page_grant grant = manager_take_pages(manager, request, &pages);
    if (!grant.start)
        return false;
    /* One call costs less than a fault for each page, and a busy class will touch them all. */
    if (grant.growth == pages && manager->shelves[class_id].blocks >= BLOCKS_OF_A_BUSY_CLASS)
        os_populate(grant.start, pages * PAGE_BYTES);
    struct span *block = block_create(grant.start, class_id, kind_of(manager), manager);
    count_block(manager, block, 1);
    shelf_append(&manager->shelves[class_id], block);
    return true;
}

static bool fill_holes(struct manager *manager, struct span *block)
{
    size_t pages = count_bits(block_holes(block));
    if (!pages_claim(pages))
        return false;
    count_holes(manager, block->class_id, -holes_fill(block));
    pages_end_claim(pages);
    return true;
}

/* At the hard limit. A block that needs no new pages becomes the first, if there is one. */
static COLD struct span *turn_to_whole_block(struct shelf *shelf)
{
    for (struct span *block = shelf->partial->next; block != shelf->partial; block = block->next)
        if (!block_holes(block))
            return shelf->partial = block;
    return NULL;
}

size_t manager_take(struct manager *manager, size_t class_id, void **items, size_t most)
{
    struct shelf *shelf = &manager->shelves[class_id];
    if (!shelf->partial && !adopt_block(manager, class_id) && !add_block(manager, class_id))
        return 0;
    size_t taken = 0;
    do {
        struct span *block = shelf->partial;
        if (unlikely(block_holes(block)) && !fill_holes(manager, block) &&
            (taken > 0 || !(block = turn_to_whole_block(shelf))))
            break;
        size_t available = block_free_count(block);
        size_t count = min_size(available, most - taken);
        block_take(block, items + taken, count);
        taken += count;
        if (count == available)
            shelf_remove(shelf, block);
    } while (taken < most && shelf->partial);
    count_used(manager, class_id, (ptrdiff_t)taken);
    if (manager == shared_manager(class_id))
        note_shared_supply(class_id);
    return taken;
}

static NEVER_INLINE void retire_block(struct manager *manager, struct span *block)
{
    shelf_remove(&manager->shelves[block->class_id], block);
    count_block(manager, block, -1);
    if (block_holes(block))
        holes_forget(block);
    stash_give(&manager->stash, block_destroy(block));
}

/* One hole breaks up a huge page, which then costs time for as long as it is in use. */
static bool deserves_holes(const struct span *block, enum splitting splitting)
{
    if (splitting == SPLIT_ALWAYS || !range_may_be_huge(range_of(block->start)))
        return true;
    return splitting == SPLIT_FOR_GAIN && 2 * count_bits(holes_possible(block)) * PAGE_BYTES >=
                                              size_classes[block->class_id].block_bytes;
}

size_t manager_make_holes(struct manager *manager, enum splitting splitting)
{
    size_t before = manager->hole_bytes;
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct span *first = manager->shelves[class_id].partial;
        for (struct span *block = first; block; block = block->next == first ? NULL : block->next)
            if (deserves_holes(block, splitting))
                count_holes(manager, class_id, holes_make(block));
    }
    manager->slack_when_swept = manager_slack(manager);
    manager->was_swept_fully = splitting == SPLIT_ALWAYS;
    return manager->hole_bytes - before;
}

static void share_blocks(struct manager *manager, size_t class_id, enum sparseness sparse)
{
    const struct shelf *shelf = &manager->shelves[class_id];
    if (!shelf->partial || (manager_attendance(manager) == MANAGER_ASLEEP &&
                            manager_free_bytes(manager, class_id) <= SLEEPER_KEEPS))
        return;
    struct manager *shared = shared_manager(class_id);
    lock_acquire(&shared->lock);
    while (shelf->partial)
        move_first_block(manager, shared, class_id);
    note_shared_supply(class_id);
    slack_note_frees(shared, class_id, sparse);
    lock_release(&shared->lock);
}

static void after_put(struct manager *manager, size_t class_id, enum sparseness sparse)
{
    enum attendance attendance = manager_attendance(manager);
    if (manager == shared_manager(class_id))
        note_shared_supply(class_id);
    else if (attendance == MANAGER_ASLEEP || attendance == MANAGER_VACANT)
        share_blocks(manager, class_id, sparse);
    slack_note_frees(manager, class_id, sparse);
}

struct put_result manager_put(struct manager *manager, size_t class_id, void **items, size_t count)
{
    const struct size_class layout = size_classes[class_id];
    size_t foreign = 0;
    size_t runs = 0;
    for (void **next = items, **end = items + count; next < end;) {
        struct span *block = block_of(*next);
        if (unlikely(!block))
            return (struct put_result){.unfreeable = *next, .misuse = MISUSE_FREED};
        if (block_owner(block) != manager) {
            items[foreign++] = *next++;
            continue;
        }
        if (unlikely(block->class_id != class_id))
            return (struct put_result){.unfreeable = *next, .misuse = MISUSE_WRONG_SIZE};
        if (block->used == layout.capacity)
            shelf_append(&manager->shelves[class_id], block);
        if (unlikely(!block_put(block, &layout, &next, end)))
            return (struct put_result){.unfreeable = *next, .misuse = MISUSE_FREED};
        runs++;
        if (block->used == 0)
            retire_block(manager, block);
    }
    count_used(manager, class_id, -(ptrdiff_t)(count - foreign));
    after_put(manager, class_id,
              count - foreign > ORDERLY_RUN * runs ? SPARSE : SPARSE_AFTER_SCATTERED_FREES);
    return (struct put_result){.foreign = foreign};
}

void manager_note_swept(struct span *block, size_t count)
{
    struct manager *manager = block_owner(block);
    size_t class_id = block->class_id;
    if (block_free_count(block) == 0)
        shelf_append(&manager->shelves[class_id], block);
    block->used -= count;
    count_used(manager, class_id, -(ptrdiff_t)count);
    if (block->used == 0)
        retire_block(manager, block);
    after_put(manager, class_id, SPARSE_AFTER_SCATTERED_FREES);
}

void manager_set_attendance(struct manager *manager, enum attendance attendance)
{
    /* Sequentially consistent, pairs with post() in parcels.c. */
    atomic_store(&manager->attendance, attendance);
    if (attendance == MANAGER_ATTENDED)
        return;
    stash_close(&manager->stash, &manager->allowance);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++)
        share_blocks(manager, class_id, SPARSE);
}
