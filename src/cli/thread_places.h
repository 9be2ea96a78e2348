/* What the mappings of another process tell of where one of its threads is. */
#ifndef CLI_THREAD_PLACES_H
#define CLI_THREAD_PLACES_H

#include <sys/types.h>

#include "os/compiler.h"

/* On its stack, for a signal. Of a thread that we do not hold, less is known, so it doubts more. */
bool thread_has_room(pid_t thread, uintptr_t lowest_live);

bool thread_is_in_libc(pid_t thread, uintptr_t instruction);

#endif
