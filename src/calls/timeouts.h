/* Which system calls wait, where each keeps its timeout, and what else ends it. */
#ifndef CALLS_TIMEOUTS_H
#define CALLS_TIMEOUTS_H

#include <poll.h>

#include "calls/closings.h"
#include "os/interruption.h"

/* Times are on the monotonic clock. If a call's start is unknown, its interruption stands for it.
 */
struct call_history {
    uint64_t start, interruption;
    uint64_t timeout;                      /* if the kernel has since overwritten it, or else 0 */
    const struct descriptors *descriptors; /* if a wrapper has noted them, or else NULL */
};

enum timeout_form {
    NO_WAIT,
    UNAFFECTED,  /* none, or an absolute one */
    RESTARTABLE, /* the same, in a call that SA_RESTART applies to */
    MILLISECONDS,
    TIMESPEC,
    COUNTED_DOWN, /* a timespec, in place */
    SLEEP,        /* a timespec, and then a place for what is left of it */
    RING,
    INPUT, /* the timeout is a descriptor's */
    OUTPUT,
};

struct timeout {
    enum timeout_form form;
    size_t argument;
};

/* A RING's struct io_uring_getevents_arg, as words. */
enum { RING_EXTRA_WORDS = 3, RING_TIMEOUT_WORD = 2 };

struct timeout timeout_of(const struct system_call *call);

static inline short events_of(struct timeout timeout)
{
    return timeout.form == INPUT ? POLLIN : POLLOUT;
}

/* Whether it is one of the calls that are made to wait, whose timeouts we know. */
bool wait_is_known(const struct system_call *call);

/* Whether the kernel would resume it by itself, but with more time than it has left. */
bool wait_restarts_late(const struct system_call *call);

/* Whether a handler with SA_RESTART may leave it waiting. */
bool wait_heeds_restart(const struct system_call *call);

/* Whether its caller counts on EINTR to learn that a signal was handled. */
bool wait_is_for_signal(const struct system_call *call);

/* The signals that it blocks while it waits, if it takes a mask. */
uint64_t wait_blocks(const struct system_call *call);

bool wait_connects(const struct system_call *call);

/* This may be NO_DEADLINE, as for any call that is not known. */
uint64_t wait_deadline(const struct system_call *call, struct call_history history);

/* What it returns at its deadline. */
long wait_timed_out(const struct system_call *call);

#endif
