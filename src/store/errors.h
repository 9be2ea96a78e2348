/* Each thread's last failure. The functions here return false, for their callers to return. */
#ifndef STORE_ERRORS_H
#define STORE_ERRORS_H

#include <scalemm/store.h>

#include "os/compiler.h"

/* The message starts with the path, unless that is NULL. */
COLD bool note_failure(enum smm_store_failure error, const char *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "PATH: cannot ACTION: CAUSE", from errno, which it keeps. */
COLD bool note_system_failure(const char *path, const char *action);

/* So that compilers and analyzers see the result. */
#define failure(...) (note_failure(__VA_ARGS__), false)
#define system_failure(path, action) (note_system_failure(path, action), false)

#endif
