core_sources += \
	src/heap/api/check.c src/heap/api/check.h \
	src/heap/api/check_pages.c \
	src/heap/api/check_parts.h \
	src/heap/api/check_spans.c \
	src/heap/api/check_thread_heaps.c \
	src/heap/api/checker.c src/heap/api/checker.h \
	src/heap/api/compaction.c src/heap/api/compaction.h \
	src/heap/api/decay.c src/heap/api/decay.h \
	src/heap/api/detour.c src/heap/api/detour.h \
	src/heap/api/fast_paths.c src/heap/api/fast_paths.h \
	src/heap/api/heap_walk.c src/heap/api/heap_walk.h \
	src/heap/api/identify.c src/heap/api/identify.h \
	src/heap/api/move.h \
	src/heap/api/private_contents.c src/heap/api/private_contents.h \
	src/heap/api/private_heap.c src/heap/api/private_heap.h \
	src/heap/api/slow_paths.c src/heap/api/slow_paths.h \
	src/heap/api/stats.c src/heap/api/stats.h \
	src/heap/api/sums.c src/heap/api/sums.h \
	src/heap/api/trim.c src/heap/api/trim.h \
	src/heap/base/allocator.c src/heap/base/allocator.h \
	src/heap/base/geometry.h \
	src/heap/base/jemalloc_options.c src/heap/base/jemalloc_options.h \
	src/heap/base/meta.c src/heap/base/meta.h \
	src/heap/base/misuse.c src/heap/base/misuse.h \
	src/heap/base/options.c src/heap/base/options.h \
	src/heap/base/size_class.c src/heap/base/size_class.h \
	src/heap/cache/bin.c src/heap/cache/bin.h \
	src/heap/cache/cache.c src/heap/cache/cache.h \
	src/heap/cache/eviction.c src/heap/cache/eviction.h \
	src/heap/cache/kinds.c src/heap/cache/kinds.h \
	src/heap/cache/miss.c src/heap/cache/miss.h \
	src/heap/cache/private_list.c src/heap/cache/private_list.h \
	src/heap/cache/takeover.c src/heap/cache/takeover.h \
	src/heap/cache/threads.c src/heap/cache/threads.h \
	src/heap/page/address_limits.c src/heap/page/address_limits.h \
	src/heap/page/address_space.c src/heap/page/address_space.h \
	src/heap/page/arena.c src/heap/page/arena.h \
	src/heap/page/density.c src/heap/page/density.h \
	src/heap/page/footprint.c src/heap/page/footprint.h \
	src/heap/page/free_pages.c src/heap/page/free_pages.h \
	src/heap/page/huge_pages.c src/heap/page/huge_pages.h \
	src/heap/page/mappings.c src/heap/page/mappings.h \
	src/heap/page/page_map.c src/heap/page/page_map.h \
	src/heap/page/pages.c src/heap/page/pages.h \
	src/heap/page/private_arena.c src/heap/page/private_arena.h \
	src/heap/page/purge.c src/heap/page/purge.h \
	src/heap/page/retention.c src/heap/page/retention.h \
	src/heap/page/run_index.c src/heap/page/run_index.h \
	src/heap/page/span.c src/heap/page/span.h \
	src/heap/slab/alterations.c src/heap/slab/alterations.h \
	src/heap/slab/attributes.c src/heap/slab/attributes.h \
	src/heap/slab/batch_pool.c src/heap/slab/batch_pool.h \
	src/heap/slab/bitmap_lines.c src/heap/slab/bitmap_lines.h \
	src/heap/slab/block_table.c src/heap/slab/block_table.h \
	src/heap/slab/cache_budget.c src/heap/slab/cache_budget.h \
	src/heap/slab/large.c src/heap/slab/large.h \
	src/heap/slab/large_resize.c src/heap/slab/large_resize.h \
	src/heap/slab/purged_pages.c src/heap/slab/purged_pages.h \
	src/heap/slab/remote_free.c src/heap/slab/remote_free.h \
	src/heap/slab/slab.c src/heap/slab/slab.h \
	src/heap/slab/slab_purge.c src/heap/slab/slab_purge.h \
	src/heap/slab/span_cache.c src/heap/slab/span_cache.h \
	src/heap/slab/thread_heap.c src/heap/slab/thread_heap.h \
	src/heap/slab/transfer.c src/heap/slab/transfer.h \
	src/heap/slab/watcher.c src/heap/slab/watcher.h
