/* What libscalemm exports for the stand-in for libgc. Only the shared library has it. */
#ifndef PRELOAD_LIBGC_HOST_H
#define PRELOAD_LIBGC_HOST_H

#include "os/compiler.h"

/* Whether the stand-in is loaded, and a path for dlopen names a libgc, which would be a second. */
MAY_BE_ABSENT bool libgc_is_displaced(const char *path);

/*
 * Nothing of ours runs after dlmopen, which we jump to. So the stand-in checks what was loaded when
 * the program next looks a name up, and before each collection.
 */
MAY_BE_ABSENT void libgc_before_load(void);
MAY_BE_ABSENT void libgc_before_use(void);
MAY_BE_ABSENT void libgc_after_fork_in_child(void);

#endif
