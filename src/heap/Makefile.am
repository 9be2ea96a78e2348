core_sources += \
	src/heap/address_space.c src/heap/address_space.h \
	src/heap/allowance.c src/heap/allowance.h \
	src/heap/bin.c src/heap/bin.h \
	src/heap/bitmap_lines.c src/heap/bitmap_lines.h \
	src/heap/bitset.c src/heap/bitset.h \
	src/heap/block.c src/heap/block.h \
	src/heap/cache.c src/heap/cache.h \
	src/heap/check.c src/heap/check.h \
	src/heap/check_managers.c \
	src/heap/check_pages.c \
	src/heap/check_parts.h \
	src/heap/check_spans.c \
	src/heap/density.c src/heap/density.h \
	src/heap/free_pages.c src/heap/free_pages.h \
	src/heap/geometry.h \
	src/heap/heap.c src/heap/heap.h \
	src/heap/holes.c src/heap/holes.h \
	src/heap/huge_pages.c src/heap/huge_pages.h \
	src/heap/identify.c src/heap/identify.h \
	src/heap/inventory.c src/heap/inventory.h \
	src/heap/item_table.c src/heap/item_table.h \
	src/heap/kinds.c src/heap/kinds.h \
	src/heap/large.c src/heap/large.h \
	src/heap/limits.c src/heap/limits.h \
	src/heap/manager.c src/heap/manager.h \
	src/heap/mappings.c src/heap/mappings.h \
	src/heap/meta.c src/heap/meta.h \
	src/heap/misuse.c src/heap/misuse.h \
	src/heap/mode.c src/heap/mode.h \
	src/heap/options.c src/heap/options.h \
	src/heap/pages.c src/heap/pages.h \
	src/heap/parcels.c src/heap/parcels.h \
	src/heap/plain.c src/heap/plain.h \
	src/heap/purge.c src/heap/purge.h \
	src/heap/run_index.c src/heap/run_index.h \
	src/heap/size_class.c src/heap/size_class.h \
	src/heap/slack.c src/heap/slack.h \
	src/heap/span.c src/heap/span.h \
	src/heap/stash.c src/heap/stash.h \
	src/heap/stats.c src/heap/stats.h \
	src/heap/sums.c src/heap/sums.h \
	src/heap/threads.c src/heap/threads.h \
	src/heap/trim.c src/heap/trim.h \
	src/heap/upkeep.c src/heap/upkeep.h \
	src/heap/zone.c src/heap/zone.h
