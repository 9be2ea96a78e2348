/* What /proc says of a thread. */
#ifndef TESTS_GC_WATCH_H
#define TESTS_GC_WATCH_H

#include <stdbool.h>

/* The state is a letter, as ps shows it. */
char state_of(int thread);
void await_state(int thread, char state);

/* Whether it is held by a tracer, or has every signal blocked as in the collector's handler. */
bool seems_stopped(int thread);

#endif
