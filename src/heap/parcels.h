/*
 * Carries freed items to the managers that own their blocks.
 *
 * A parcel is an array of items of one class. It is posted to the owner's inbox with one push, and
 * goes back to its sender's outbox when emptied. Nothing waits unsent outside the bins. The owner
 * collects when it next refills a bin; if it lets too much pile up, a sender collects for it.
 *
 * Every function here is called with no lock held.
 */
#ifndef HEAP_PARCELS_H
#define HEAP_PARCELS_H

#include "heap/manager.h"
#include "os/extent.h"

enum { PARCEL_ITEMS = 124 };

struct outbox {
    struct letter *spare; /* the thread's own */
    size_t parcels;       /* ever made */
    _Atomic(struct parcel *) newest;
    _Alignas(CACHE_LINE) struct mailbox returned;
};

/* Frees items into their blocks, under each owner's lock. Reorders the array. */
void items_return(size_t class_id, void **items, size_t count);

/* Frees up to PARCEL_ITEMS items: those of `own` at once, the others by parcel where that pays. */
void items_release(struct manager *own, struct outbox *outbox, size_t class_id, void **items,
                   size_t count);

/* Any thread may empty any inbox. */
void parcels_collect(struct manager *manager);

/* While all threads are stopped: the items of its parcels, wherever those are. */
void outbox_each_load(const struct outbox *outbox, extent_visitor *visit, void *context);

#endif
