#include "calls/alarms.h"

#include "calls/attempts.h"
#include "calls/call_snapshot.h"
#include "os/clock.h"
#include "os/cpu.h"

/* So that it does not ring before the attempt has begun. */
#define GRACE MILLISECOND

/* It rings once, since its count of overruns would be read as a purpose. */
int alarm_set(uint64_t deadline)
{
    struct sigevent event = {.sigev_signo = RESERVED_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (int)OS_CALL(gettid, 0)};
    struct itimerspec time = {.it_value = timespec_of(time_left(deadline) + GRACE)};
    int alarm = -1;
    if (OS_CALL(timer_create, CLOCK_MONOTONIC, &event, &alarm) != 0)
        return -1;
    OS_CALL(timer_settime, alarm, 0, &time, NULL);
    return alarm;
}

void alarm_cancel(int alarm)
{
    if (alarm >= 0)
        OS_CALL(timer_delete, alarm);
}
