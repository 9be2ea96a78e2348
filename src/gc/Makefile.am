core_sources += \
	src/gc/base/collector_lock.c src/gc/base/collector_lock.h \
	src/gc/base/failures.h \
	src/gc/base/policy.c src/gc/base/policy.h \
	src/gc/core/altered.c src/gc/core/altered.h \
	src/gc/core/collected.c src/gc/core/collected.h \
	src/gc/core/collection.c src/gc/core/collection.h \
	src/gc/core/collector.c src/gc/core/collector.h \
	src/gc/core/collector_stack.c src/gc/core/collector_stack.h \
	src/gc/core/concurrent.c src/gc/core/concurrent.h \
	src/gc/core/cycle.c src/gc/core/cycle.h \
	src/gc/core/finalizer_table.c src/gc/core/finalizer_table.h \
	src/gc/core/fresh.c src/gc/core/fresh.h \
	src/gc/core/graph_log.c src/gc/core/graph_log.h \
	src/gc/core/heap_map.c src/gc/core/heap_map.h \
	src/gc/core/history.c src/gc/core/history.h \
	src/gc/core/inspection.c src/gc/core/inspection.h \
	src/gc/core/late_sweep.c src/gc/core/late_sweep.h \
	src/gc/core/leak_search.c src/gc/core/leak_search.h \
	src/gc/core/mending.c src/gc/core/mending.h \
	src/gc/core/pacing.c src/gc/core/pacing.h \
	src/gc/core/revival.c src/gc/core/revival.h \
	src/gc/core/snapshot.c src/gc/core/snapshot.h \
	src/gc/core/sweep.c src/gc/core/sweep.h \
	src/gc/core/verdict.c src/gc/core/verdict.h \
	src/gc/core/worker_pool.c src/gc/core/worker_pool.h \
	src/gc/quarantine/dangling.c src/gc/quarantine/dangling.h \
	src/gc/quarantine/held_blocks.c src/gc/quarantine/held_blocks.h \
	src/gc/quarantine/quarantine_pacing.c src/gc/quarantine/quarantine_pacing.h \
	src/gc/quarantine/shadow.c src/gc/quarantine/shadow.h \
	src/gc/roots/areas.c src/gc/roots/areas.h \
	src/gc/roots/dead_stack.c src/gc/roots/dead_stack.h \
	src/gc/roots/inner_stack.c src/gc/roots/inner_stack.h \
	src/gc/roots/kernel_roots.c src/gc/roots/kernel_roots.h \
	src/gc/roots/mincore.c src/gc/roots/mincore.h \
	src/gc/roots/outside_copy.c src/gc/roots/outside_copy.h \
	src/gc/roots/pagemap.c src/gc/roots/pagemap.h \
	src/gc/roots/reading.c src/gc/roots/reading.h \
	src/gc/roots/roots.c src/gc/roots/roots.h \
	src/gc/roots/uncopied.c src/gc/roots/uncopied.h \
	src/gc/roots/unserved.c src/gc/roots/unserved.h \
	src/gc/roots/user_roots.c src/gc/roots/user_roots.h \
	src/gc/stop/stop_by_ptrace.c src/gc/stop/stop_by_ptrace.h \
	src/gc/stop/stop_by_signal.c src/gc/stop/stop_by_signal.h \
	src/gc/stop/thread_list.c src/gc/stop/thread_list.h \
	src/gc/stop/world.c src/gc/stop/world.h

## What the stand-in for libgc needs, which only a shared library can serve.
shared_sources += \
	src/gc/guest/budget.c src/gc/guest/budget.h \
	src/gc/guest/finalization.c src/gc/guest/finalization.h \
	src/gc/guest/guest_blocks.c src/gc/guest/guest_blocks.h \
	src/gc/guest/guest_collection.c src/gc/guest/guest_collection.h \
	src/gc/guest/guest_roots.c src/gc/guest/guest_roots.h \
	src/gc/guest/interface.h \
	src/gc/guest/links.c src/gc/guest/links.h \
	src/gc/guest/tracer.c src/gc/guest/tracer.h
