#include "cli/heartbeat.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "os/clock.h"

static struct {
    int memory;
    off_t place;
    uint64_t value, deadline;
} heartbeat = {.memory = -1};

static void beat(int number)
{
    int saved_errno = errno;
    heartbeat.value = number && os_nanoseconds() < heartbeat.deadline ? heartbeat.value + 1 : 0;
    if (pwrite(heartbeat.memory, &heartbeat.value, sizeof heartbeat.value, heartbeat.place) < 0)
        errno = saved_errno;
}

static void end_and_die(int number)
{
    beat(0);
    (void)raise(number);
}

/* A user who finds that a service stands still presses Ctrl-C, and should not have to wait. */
static void end_with_us(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    static bool is_arranged;
    if (is_arranged)
        return;
    is_arranged = true;
    struct sigaction before, ours = {.sa_handler = end_and_die, .sa_flags = SA_RESETHAND};
    sigaddset(&ours.sa_mask, SIGALRM);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(endings[i], &ours, NULL);
    (void)atexit(heartbeat_end);
}

void heartbeat_send(const struct remote *remote, uint64_t deadline)
{
    struct timeval period = {0, MILLISECONDS_WITHOUT_HEARTBEAT * 1000 / 20};
    heartbeat.memory = remote->memory;
    heartbeat.place = (off_t)&remote->descriptor.requests->heartbeat;
    heartbeat.deadline = deadline;
    end_with_us();
    beat(SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = beat, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

void heartbeat_end(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    beat(0);
    heartbeat.memory = -1;
}
