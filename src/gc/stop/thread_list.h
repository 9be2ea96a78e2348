/* The process's threads, and how far each is on the way to being stopped. */
#ifndef GC_STOP_THREAD_LIST_H
#define GC_STOP_THREAD_LIST_H

#include "calls/resumption.h"
#include "os/clock.h"
#include "os/files.h"

/* That the first thread is given, as in calls/first_thread.h. It lengthens the others' pause. */
#define HEAD_START (2 * MILLISECOND)

enum stop_result { STOP_DONE, STOP_REFUSED, STOP_LACKS_RESOURCES, STOP_TIMED_OUT };

enum thread_state {
    THREAD_UNASKED,
    THREAD_ASKED,
    THREAD_STOPPED,
    THREAD_HARMLESS, /* it will run none of the program's code: it is exiting, or the system's */
};

struct thread {
    uintptr_t id;
    enum thread_state state;
    int held_signal;               /* one that the ptrace stop took, to be given back */
    struct call_snapshot snapshot; /* from just before that stop */
};

struct stopper {
    /* Returns 0 or a negated errno value. */
    long (*ask)(struct thread *thread);
    /* Calls thread_list_note_stop() for the threads that have stopped, or waits a while for one. */
    void (*gather)(uint64_t nanoseconds);
};

/* By the collecting thread, which is then left out. False if it cannot learn its id. */
bool thread_list_open(void);

/* Asks threads to stop until a listing shows none that runs, the first one last. */
enum stop_result thread_list_stop_all(const struct stopper *stopper);

/* What finishing the call of a thread with these registers needs. */
struct stop stop_of(uintptr_t stack, uintptr_t thread_pointer);

/* NULL for a thread that was not asked. */
struct thread *thread_list_note_stop(int id);

/* For loops, with a cursor that starts at 0. */
struct thread *thread_list_next(size_t *cursor);

int thread_list_process(void);

/* Whether a signal such as SIGTSTP has stopped the collecting thread. */
bool thread_list_caller_is_suspended(void);

/* The path of a file such as "/status" in the thread's folder. */
struct short_path thread_list_path(const struct thread *thread, const char *name);

#endif
