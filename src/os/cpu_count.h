#ifndef OS_CPU_COUNT_H
#define OS_CPU_COUNT_H

#include <stddef.h>

/* How many CPUs this thread's affinity allows. */
size_t os_cpus_by_affinity(void);

/*
 * How many CPUs the quotas of a process's control groups amount to; SIZE_MAX if it has none.
 * The paths are normally /proc/self/cgroup and /sys/fs/cgroup.
 */
size_t os_cpus_by_quota(const char *membership, const char *mount);

#endif
