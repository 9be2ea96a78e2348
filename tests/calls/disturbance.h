/*
 * What interrupts the threads of a case. STOPPED_BY in the environment chooses:
 *
 *   (unset)     a call to smm_gc_collect()
 *   allocation  whatever the options make of a burst of malloc and free
 *   a path      that scalemm command, which asks this process for its leaks
 */
#ifndef TESTS_CALLS_DISTURBANCE_H
#define TESTS_CALLS_DISTURBANCE_H

#include <pthread.h>

void disturb(void);

/* Returns when the thread sleeps. Its id is then in `*id`. */
pthread_t start_sleeping(void *(*body)(void *), void *argument, int *id_or_null);

/* Returns when the thread has been stopped once in its sleep, and sleeps again. */
pthread_t start_and_stop(void *(*body)(void *), void *argument);

/* The master is the first end. The other is raw, with this VMIN and VTIME. */
void open_terminal(int *ends, int fewest_bytes, int tenths);

/* Over TCP, on the loopback interface. */
void open_connection(int *ends);

double now_ms(void);

#endif
