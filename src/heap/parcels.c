#include "heap/parcels.h"

#include <string.h>

#include "heap/meta.h"
#include "heap/misuse.h"

/* An inbox's weight is its items' bytes, with a floor per parcel that bounds their number too. */
#define HEAVIEST_INBOX (512 * KIB)
#define LIGHTEST_PARCEL (8 * KIB)

enum { MOST_PARCELS_PER_THREAD = 128 };

struct parcel {
    struct letter letter;
    struct outbox *home;  /* const */
    struct parcel *older; /* const: the one that its outbox made before */
    uint32_t class_id;
    uint32_t count; /* 0 once it is emptied */
    void *items[PARCEL_ITEMS];
};

/* Returns how many items were not this manager's; they are now first in the array. */
static size_t put(struct manager *manager, size_t class_id, void **items, size_t count)
{
    lock_acquire(&manager->lock);
    struct put_result result = manager_put(manager, class_id, items, count);
    lock_release(&manager->lock);
    if (result.unfreeable)
        misuse_stop(CALL_FREE, result.unfreeable, result.misuse);
    return result.foreign;
}

static struct manager *owner_of(void *item)
{
    struct span *block = block_of(item);
    if (unlikely(!block))
        misuse_stop(CALL_FREE, item, MISUSE_FREED);
    return block_owner(block);
}

void items_return(size_t class_id, void **items, size_t count)
{
    while (count > 0)
        count = put(owner_of(items[0]), class_id, items, count);
}

void parcels_collect(struct manager *manager)
{
    atomic_store_explicit(&manager->inbox_weight, 0, memory_order_relaxed);
    for (struct letter *letter = mailbox_take_all(&manager->inbox); letter;) {
        struct parcel *parcel = (struct parcel *)letter;
        letter = letter_next(letter);
        items_return(parcel->class_id, parcel->items, parcel->count);
        parcel->count = 0;
        mailbox_post(&parcel->home->returned, &parcel->letter);
    }
}

static struct parcel *take_spare(struct outbox *outbox)
{
    if (!outbox->spare && !mailbox_seems_empty(&outbox->returned))
        outbox->spare = mailbox_take_all(&outbox->returned);
    struct parcel *parcel = (struct parcel *)outbox->spare;
    if (parcel) {
        outbox->spare = letter_next(outbox->spare);
    } else if (outbox->parcels < MOST_PARCELS_PER_THREAD &&
               (parcel = meta_allocate(sizeof *parcel))) {
        outbox->parcels++;
        parcel->home = outbox;
        parcel->older = atomic_load_explicit(&outbox->newest, memory_order_relaxed);
        /* Release, so that the chain is whole wherever this thread is stopped. */
        atomic_store_explicit(&outbox->newest, parcel, memory_order_release);
    }
    return parcel;
}

static void declare_asleep(struct manager *manager)
{
    lock_acquire(&manager->lock);
    if (manager_attendance(manager) == MANAGER_ATTENDED)
        manager_set_attendance(manager, MANAGER_ASLEEP);
    lock_release(&manager->lock);
}

static void post(struct manager *owner, struct parcel *parcel)
{
    size_t weight = max_size(parcel->count * class_size(parcel->class_id), LIGHTEST_PARCEL);
    size_t before = atomic_fetch_add_explicit(&owner->inbox_weight, weight, memory_order_relaxed);
    mailbox_post(&owner->inbox, &parcel->letter);
    if (before + weight > HEAVIEST_INBOX)
        declare_asleep(owner);
    /*
     * Pairs with manager_set_attendance(), after which the inbox is collected: either that finds
     * our parcel, or we find that nobody attends.
     */
    if (atomic_load(&owner->attendance) != MANAGER_ATTENDED || before + weight > HEAVIEST_INBOX)
        parcels_collect(owner);
}

static void send(struct outbox *outbox, struct manager *owner, size_t class_id, void **items,
                 size_t count)
{
    bool is_attended = manager_attendance(owner) == MANAGER_ATTENDED;
    struct parcel *parcel = is_attended ? take_spare(outbox) : NULL;
    if (!parcel) {
        items_return(class_id, items, count);
        return;
    }
    parcel->class_id = class_id;
    parcel->count = count;
    memcpy(parcel->items, items, count * sizeof *items);
    post(owner, parcel);
}

/* Moves the items of the last one's owner to the end, and returns where they start. */
static size_t gather_last_owner(void **items, struct manager **owners, size_t count)
{
    struct manager *owner = owners[count - 1];
    size_t first = count - 1;
    for (size_t i = first; i-- > 0;) {
        if (owners[i] != owner)
            continue;
        void *item = items[i];
        first--;
        items[i] = items[first];
        owners[i] = owners[first];
        items[first] = item;
    }
    return first;
}

static NEVER_INLINE void send_all(struct outbox *outbox, size_t class_id, void **items,
                                  size_t count)
{
    struct manager *owners[PARCEL_ITEMS];
    for (size_t i = 0; i < count; i++) {
        bool shares_unit = i > 0 && ((uintptr_t)items[i] ^ (uintptr_t)items[i - 1]) < UNIT_BYTES;
        owners[i] = shares_unit ? owners[i - 1] : owner_of(items[i]);
    }
    while (count > 0) {
        struct manager *owner = owners[count - 1];
        size_t first = gather_last_owner(items, owners, count);
        send(outbox, owner, class_id, items + first, count - first);
        count = first;
    }
}

void items_release(struct manager *own, struct outbox *outbox, size_t class_id, void **items,
                   size_t count)
{
    size_t foreign = put(own, class_id, items, count);
    if (foreign > 0)
        send_all(outbox, class_id, items, foreign);
}

void outbox_each_load(const struct outbox *outbox, extent_visitor *visit, void *context)
{
    const struct parcel *parcel = atomic_load_explicit(&outbox->newest, memory_order_relaxed);
    for (; parcel; parcel = parcel->older)
        visit(extent_at(parcel->items, parcel->count * sizeof(void *)), context);
}
