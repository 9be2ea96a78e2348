#ifndef OS_CPU_COUNT_H
#define OS_CPU_COUNT_H

#include <stddef.h>

/* How many CPUs this thread's affinity allows. */
size_t os_cpus_by_affinity(void);

#endif
