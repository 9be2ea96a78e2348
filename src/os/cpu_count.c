#include "os/cpu_count.h"

#include "os/cpu.h"

size_t os_cpus_by_affinity(void)
{
    uint64_t mask[128] = {0};
    size_t count = 0;
    OS_CALL(sched_getaffinity, 0, sizeof mask, mask);
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        count += count_bits(mask[i]);
    return max_size(count, 1);
}
