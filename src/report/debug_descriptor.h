/*
 * How the scalemm command finds the heap of a process that runs none of our code for it.
 *
 * The debug descriptor is data of the library, found by its signature and its own address. The
 * command then reads the heap's structures through /proc/PID/mem, which it understands only if
 * `layout` is its own. The fields up to that one are the same in every release.
 */
#ifndef REPORT_DEBUG_DESCRIPTOR_H
#define REPORT_DEBUG_DESCRIPTOR_H

#include "heap/base/meta.h"
#include "heap/cache/cache.h"
#include "heap/cache/private_list.h"
#include "heap/page/footprint.h"
#include "heap/page/mappings.h"
#include "os/signals.h"
#include "report/requests.h"

#define DESCRIPTOR_SIGNATURE "scalemm beacon"

/* The first number counts changes of meaning that leave the sizes as they are. */
#define DESCRIPTOR_LAYOUT                                                                          \
    {                                                                                              \
        5, sizeof(struct cache), sizeof(struct leaf), sizeof(struct span_table),                   \
            sizeof(struct mapping), sizeof(struct page_counts), SHARED_HEAPS, CLASS_COUNT          \
    }

struct debug_descriptor {
    _Alignas(CACHE_LINE) char signature[16];
    const struct debug_descriptor *self;
    char version[24];
    char mode[16];
    void *(*bound_malloc)(size_t size), *(*own_malloc)(size_t size);
    const _Atomic(struct cache *) *first_cache;
    uint32_t layout[8];

    const struct thread_heap *shared_heaps;
    const _Atomic(struct smm_heap *) *newest_private_heap;
    const struct page_counts *page_counts;
    const struct mapping_table *mappings;
    const struct page_map *page_map;
    const struct limits *limits;
    struct requests *requests;

    /* What holds no pointer of the program's, besides the heap's own pages. */
    struct meta_area *const *meta_areas;
    const _Atomic(struct scratch *) *newest_scratch;
    const void *block_table, *not_roots, *not_roots_end;
    const struct office *offices;

    /* For os/entry.h and os/rest.h. */
    const void *entry, *rest;
    signal_handler *handler;
    void (*restorer)(void);
    struct signal_action *displaced_action;
    const void *first_thread_pointer; /* which is on no stack */
};

#endif
