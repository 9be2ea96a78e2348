core_sources +=
libc_sources += preload/deepbind.c preload/deepbind.h
