/* Stops every other thread of the process, by ptrace where that is safe, and else by a signal. */
#ifndef GC_STOP_WORLD_H
#define GC_STOP_WORLD_H

#include <stdbool.h>

#include "gc/base/failures.h"

/* Adds their registers to the roots. Returns NULL, or why some thread may still be running. */
const char *world_stop(bool *used_signals);

/* While the changes add up to more than 0, no task of ours lives beside a thread that runs. */
void world_forbid_tracer(int change);

/* In the child of a fork. */
void world_forget(void);

/* False if something outside the process has let them go since. */
bool world_is_still(void);

/* As os_copy_process(), but it sets `*copy` to the result, or returns why there is no copy. */
const char *world_copy(int kept_fd, void (*first)(void), int *copy);

/* After any world_stop(). */
void world_resume(void);

#endif
