core_sources += \
	preload/api.c \
	preload/at_exit.c preload/at_exit.h \
	preload/gc_api.c \
	preload/growing_struct.h \
	preload/lifecycle.c
libc_sources += \
	preload/deepbind.c preload/deepbind.h \
	preload/deepbind_start.c \
	preload/libc_names.h \
	preload/malloc_extras.c \
	preload/malloc_family.c \
	preload/signal_stack.c
if HAVE_LIBUNWIND
shared_sources += preload/unwinder_start.c
endif
