#include "os/clock.h"

#include <time.h>

#include "os/cpu.h"

uint64_t os_milliseconds(void)
{
    struct timespec now = {0};
    OS_CALL(clock_gettime, CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
