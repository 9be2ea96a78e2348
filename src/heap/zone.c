#include "heap/zone.h"

#include "heap/meta.h"

struct zones zones;

struct zone *zone_create(const void *address)
{
    struct zone *zone = meta_allocate_pages(sizeof *zone);
    if (!zone)
        return NULL;
    zone->start = (char *)align_down((uintptr_t)address, ZONE_BYTES);
    bitset_add(&zone->taken, 0, RANGES_PER_ZONE);

    zone->previous = zones.last;
    *(zones.last ? &zones.last->next : &zones.first) = zone;
    zones.last = zone;

    _Atomic(struct zone *) *bucket = zone_bucket(address);
    atomic_init(&zone->next_in_bucket, atomic_load_explicit(bucket, memory_order_relaxed));
    /* Release, pairs with zone_find(). */
    atomic_store_explicit(bucket, zone, memory_order_release);
    return zone;
}
