/* Threads and child processes whose failure to start or to end well fails the test. */
#ifndef TESTS_SUPPORT_TASKS_H
#define TESTS_SUPPORT_TASKS_H

#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>

pthread_t thread_start(void *(*body)(void *), void *argument);
void *thread_join(pthread_t thread);

/* Starts a thread and returns its result. */
void *thread_run(void *(*body)(void *), void *argument);

/* One whose destructor runs after that of the heap's key. */
pthread_key_t key_after_the_heaps(void (*destructor)(void *));

/* A thread that does one job and then sleeps, alive, until it is dismissed. */
struct sleeper {
    pthread_t thread;
    void (*job)(void *);
    void *argument;
    sem_t job_done;
    sem_t dismissed;
};

/* Returns when the job is done. */
void sleeper_start(struct sleeper *sleeper, void (*job)(void *), void *argument);
void sleeper_dismiss(struct sleeper *sleeper);

/* Runs `body` in a forked child, which must then exit with status 0. */
void child_run(void (*body)(void *), void *argument);
pid_t child_start(void (*body)(void *), void *argument);
void child_await_success(pid_t child);

/* Runs `body` in a forked child, keeps its stderr as a string, and returns its wait status. */
int child_capture(void (*body)(void *), void *argument, char *errors, size_t capacity);

#endif
