core_sources += \
	preload/api.c \
	preload/at_exit.c preload/at_exit.h \
	preload/endings.c preload/endings.h \
	preload/error_reports.c \
	preload/fork.c preload/fork.h \
	preload/fork_gate.c preload/fork_gate.h \
	preload/gc_api.c \
	preload/growing_struct.h \
	preload/heap_api.c \
	preload/lifecycle.c
libc_sources += \
	preload/debug_descriptor.c \
	preload/deepbind.c preload/deepbind.h \
	preload/fork_wrappers.c \
	preload/jemalloc_allocx.c \
	preload/jemalloc_answers.c preload/jemalloc_answers.h \
	preload/jemalloc_arenas.c preload/jemalloc_arenas.h \
	preload/jemalloc_control.c \
	preload/jemalloc_names.h \
	preload/jemalloc_stats.c preload/jemalloc_stats.h \
	preload/libc_names.h \
	preload/limit_wrappers.c \
	preload/loader_wrappers.c \
	preload/malloc_extras.c \
	preload/malloc_family.c \
	preload/memory_wrappers.c \
	preload/signal_stack.c \
	preload/wrapped.c preload/wrapped.h
archive_sources += preload/static_link.c
shared_sources += \
	preload/cxx_binding.c \
	preload/cxx_checked.c preload/cxx_checked.h \
	preload/cxx_operators.c preload/cxx_operators.h \
	preload/displaced_malloc.c \
	preload/libgc_host.c preload/libgc_host.h \
	preload/receipt_wrapper.c
