#include "gc/attachments.h"

#include <errno.h>

#include "gc/collector.h"
#include "gc/roots.h"
#include "os/table.h"

struct attachment {
    uintptr_t block;
    smm_gc_finalizer *finalizer;
    void *data;
    struct smm_gc_weak *link;
    bool is_due;
};

static struct table attachments = {.entry_bytes = sizeof(struct attachment)};
static size_t cursor, finalized;

/* They change under the lock, and spare most calls from taking it. */
static _Atomic size_t due;
static _Atomic bool was_ever_used;

static _Thread_local bool is_finalizing;

static struct attachment *attachment_for(void *block)
{
    was_ever_used = true;
    return table_add(&attachments, (uintptr_t)block);
}

static void drop_finalizer(struct attachment *attachment)
{
    due -= attachment->is_due;
    *attachment = (struct attachment){attachment->block, .link = attachment->link};
    if (!attachment->link)
        table_remove(&attachments, attachment);
}

static void aim(struct smm_gc_weak *link, void *target)
{
    /* Release, pairs with smm_gc_weak_get(): realloc's copy comes before. */
    if (link)
        atomic_store_explicit(&link->target, target, memory_order_release);
}

bool attachments_set_finalizer(void *block, smm_gc_finalizer *finalizer, void *data)
{
    lock_acquire(&collector_lock);
    struct attachment *attachment =
        finalizer ? attachment_for(block) : table_find(&attachments, (uintptr_t)block);
    if (attachment && finalizer) {
        /* Another finalizer may have made a due block reachable again. */
        due -= attachment->is_due;
        *attachment =
            (struct attachment){attachment->block, finalizer, data, attachment->link, false};
    } else if (attachment) {
        drop_finalizer(attachment);
    }
    lock_release(&collector_lock);
    return attachment || !finalizer;
}

struct smm_gc_weak *attachments_link(void *block, struct smm_gc_weak *unused)
{
    lock_acquire(&collector_lock);
    struct attachment *attachment = attachment_for(block);
    if (attachment && !attachment->link)
        aim(attachment->link = unused, block);
    struct smm_gc_weak *link = attachment ? attachment->link : NULL;
    lock_release(&collector_lock);
    return link;
}

void attachments_hand_over(void *block, void *heir)
{
    if (!was_ever_used)
        return;
    lock_acquire(&collector_lock);
    struct attachment *attachment = table_find(&attachments, (uintptr_t)block);
    if (attachment) {
        struct attachment estate = *attachment;
        estate.block = (uintptr_t)heir;
        aim(estate.link, heir);
        table_remove(&attachments, attachment);
        /* The removal has made room. */
        if (heir)
            *attachment_for(heir) = estate;
        else
            due -= estate.is_due;
    }
    lock_release(&collector_lock);
}

/* Entries move, so the cursor goes round until none is due. */
static struct attachment take_due(void)
{
    struct attachment taken = {0};
    lock_acquire(&collector_lock);
    while (due > 0 && !taken.block) {
        struct attachment *attachment = table_next(&attachments, &cursor);
        if (!attachment) {
            cursor = 0;
        } else if (attachment->is_due) {
            taken = *attachment;
            drop_finalizer(attachment);
            finalized++;
            cursor--;
        }
    }
    lock_release(&collector_lock);
    return taken;
}

size_t attachments_run_finalizers(void)
{
    size_t count = 0;
    if (due == 0 || is_finalizing)
        return 0;
    int saved_errno = errno;
    is_finalizing = true;
    /* Those that come due meanwhile wait, or a finalizer that renews itself could keep us here. */
    for (size_t most = due; count < most; count++) {
        struct attachment taken = take_due();
        if (!taken.block)
            break;
        taken.finalizer((void *)taken.block, taken.data);
    }
    is_finalizing = false;
    errno = saved_errno;
    return count;
}

void attachments_add_roots(void)
{
    size_t next = 0;
    for (const struct attachment *attachment; (attachment = table_next(&attachments, &next));) {
        if (attachment->data)
            roots_add_word((uintptr_t)attachment->data);
        if (attachment->link)
            roots_add_word((uintptr_t)attachment->link);
        if (attachment->is_due)
            roots_add_word(attachment->block);
    }
}

bool attachments_keep_finalizable(const struct mark_map *map)
{
    bool has_kept = false;
    size_t next = 0;
    for (const struct attachment *attachment; (attachment = table_next(&attachments, &next));) {
        struct object object = map_find(&map->index, attachment->block);
        if (attachment->finalizer && object.region && colour_of(object.colour) == WHITE) {
            colour_set(object.colour, GREY);
            has_kept = true;
        }
    }
    return has_kept;
}

static bool survives(void *entry, void *index)
{
    struct attachment *attachment = entry;
    struct object object = map_find(index, attachment->block);
    if (object.region && colour_of(object.colour) != WHITE)
        return true;
    aim(attachment->link, NULL);
    attachment->link = NULL;
    if (!object.region || !attachment->finalizer)
        return false;
    colour_set(object.colour, GREY);
    attachment->is_due = true;
    due++;
    return true;
}

bool attachments_note_deaths(const struct mark_map *map)
{
    size_t due_before = due;
    table_filter(&attachments, survives, (void *)&map->index);
    return due > due_before;
}

size_t attachments_finalized(void)
{
    return finalized;
}
