#include "tests/calls/disturbance.h"

#include <netinet/in.h>
#include <pty.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/gc/setting.h"
#include "tests/gc/watch.h"
#include "tests/support/blocks.h"
#include "tests/support/require.h"
#include "tests/support/tasks.h"

static void allocate_much(void)
{
    static void *volatile blocks[10000];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = opaque(malloc(4000));
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static void run_command(const char *command)
{
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    const char *arguments[] = {command, "leaks", "--force", "--pid", id, "-o", "/dev/null", NULL};
    pid_t child;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    REQUIRE(posix_spawn(&child, command, NULL, NULL, (char **)arguments, (char *[]){NULL}) == 0);
    child_await_success(child);
}

void disturb(void)
{
    const char *way = getenv("STOPPED_BY");
    if (!way)
        collect();
    else if (strcmp(way, "allocation") == 0)
        allocate_much();
    else
        run_command(way);
}

struct launch {
    void *(*body)(void *);
    void *argument;
    _Atomic int id;
};

static void *tell_id_and_run(void *context)
{
    struct launch *launch = context;
    void *(*body)(void *) = launch->body;
    void *argument = launch->argument;
    launch->id = gettid();
    return body(argument);
}

pthread_t start_sleeping(void *(*body)(void *), void *argument, int *id_or_null)
{
    struct launch launch = {body, argument, 0};
    pthread_t thread = thread_start(tell_id_and_run, &launch);
    while (!launch.id)
        sched_yield();
    await_state(launch.id, 'S');
    if (id_or_null)
        *id_or_null = launch.id;
    return thread;
}

pthread_t start_and_stop(void *(*body)(void *), void *argument)
{
    int id;
    pthread_t thread = start_sleeping(body, argument, &id);
    disturb();
    await_state(id, 'S');
    return thread;
}

void open_terminal(int *ends, int fewest_bytes, int tenths)
{
    struct termios settings;
    REQUIRE(openpty(&ends[0], &ends[1], NULL, NULL, NULL) == 0 &&
            tcgetattr(ends[1], &settings) == 0);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = fewest_bytes;
    settings.c_cc[VTIME] = tenths;
    REQUIRE(tcsetattr(ends[1], TCSANOW, &settings) == 0);
}

void open_connection(int *ends)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t bytes = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (void *)&address, bytes) == 0 && listen(listener, 1) == 0 &&
            getsockname(listener, (void *)&address, &bytes) == 0 &&
            connect(ends[0], (void *)&address, bytes) == 0);
    ends[1] = accept(listener, NULL, NULL);
}

double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}
