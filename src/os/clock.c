#include "os/clock.h"

#include "os/cpu.h"

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    OS_CALL(clock_gettime, clock, &now);
    return nanoseconds_of(now);
}

uint64_t os_milliseconds(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE) / MILLISECOND;
}

uint64_t os_nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}
