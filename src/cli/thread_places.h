/* What the mappings of another process tell of where one of its threads is. */
#ifndef CLI_THREAD_PLACES_H
#define CLI_THREAD_PLACES_H

#include "cli/remote.h"

/* On its stack, for a signal. Of a thread that we do not hold, less is known, so it doubts more. */
bool thread_has_room(const struct remote *remote, pid_t thread, uintptr_t lowest_live);

/* A lesser doubt, for a process that was started to take our signal at any time. */
bool stack_is_small_block(const struct remote *remote, uintptr_t address);

bool thread_is_in_libc(pid_t thread, uintptr_t instruction);

#endif
