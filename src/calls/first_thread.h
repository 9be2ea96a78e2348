/*
 * The kernel gives a process's signals to its first thread if that can take them, and programs
 * count on it. So in any stop, that thread stops last and goes first.
 */
#ifndef CALLS_FIRST_THREAD_H
#define CALLS_FIRST_THREAD_H

#include <stdint.h>

/* After it has been let go. Waits until it takes the process's signals again. */
void first_thread_await(int process, uint64_t most_nanoseconds);

#endif
