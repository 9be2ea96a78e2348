#include "tests/support/tasks.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/require.h"

pthread_t thread_start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

pthread_key_t key_after_the_heaps(void (*destructor)(void *))
{
    pthread_key_t key;
    do
        REQUIRE(pthread_key_create(&key, destructor) == 0);
    while (key < 32);
    return key;
}

void *thread_join(pthread_t thread)
{
    void *result;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

void *thread_run(void *(*body)(void *), void *argument)
{
    return thread_join(thread_start(body, argument));
}

static void *work_then_sleep(void *argument)
{
    struct sleeper *sleeper = argument;
    sleeper->job(sleeper->argument);
    sem_post(&sleeper->job_done);
    REQUIRE(sem_wait(&sleeper->dismissed) == 0);
    return NULL;
}

void sleeper_start(struct sleeper *sleeper, void (*job)(void *), void *argument)
{
    sleeper->job = job;
    sleeper->argument = argument;
    sem_init(&sleeper->job_done, 0, 0);
    sem_init(&sleeper->dismissed, 0, 0);
    sleeper->thread = thread_start(work_then_sleep, sleeper);
    REQUIRE(sem_wait(&sleeper->job_done) == 0);
}

void sleeper_dismiss(struct sleeper *sleeper)
{
    sem_post(&sleeper->dismissed);
    thread_join(sleeper->thread);
}

static pid_t start_with_errors(void (*body)(void *), void *argument, int errors_file)
{
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a child that hangs must not outlive the test */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* many abort on purpose */
    dup2(errors_file, STDERR_FILENO);
    body(argument);
    _exit(0);
}

static int child_wait(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

void child_await_success(pid_t child)
{
    int status = child_wait(child);
    REQUIRE_THAT(status == 0, "the child ended with status %#x", (unsigned)status);
}

pid_t child_start(void (*body)(void *), void *argument)
{
    return start_with_errors(body, argument, STDERR_FILENO);
}

void child_run(void (*body)(void *), void *argument)
{
    child_await_success(child_start(body, argument));
}

int child_capture(void (*body)(void *), void *argument, char *errors, size_t capacity)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t child = start_with_errors(body, argument, ends[1]);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], errors + length, capacity - 1 - length)) > 0;)
        length += got;
    errors[length] = '\0';
    char *emulators_remark = strstr(errors, "qemu: uncaught target signal");
    if (emulators_remark)
        *emulators_remark = '\0';
    close(ends[0]);
    return child_wait(child);
}
