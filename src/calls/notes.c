#include "calls/notes.h"

#include <stdatomic.h>

#include "calls/attempts.h"
#include "os/quick_clock.h"

#define LONGEST_TICK (10 * MILLISECOND)

/* Later frames overwrite a stale one from its end, and so spoil what is checked first. */
struct note {
    struct descriptors descriptors;
    long number;
    uintptr_t first_argument;
    uint32_t second_argument;
    uint64_t start, timeout;
};

/* In the innermost wrapper's frame. A longjmp leaves it stale, so it is checked against the call.
 */
static _Thread_local const struct note *volatile current_note;

/* The frames of a wrapper and of libc's function take less than this. */
#define MOST_FRAME_BYTES KIB

/*
 * Strict seccomp allows these two, and makes the fine clock fault. Their timeouts count in ticks
 * anyway, and the start that this gives is not too early.
 */
static uint64_t start_of(long number)
{
    return number == SYS_read || number == SYS_write
               ? quick_clock_read(CLOCK_MONOTONIC_COARSE) + LONGEST_TICK
               : time_now();
}

/* A signal handler's call comes on top of the one that it interrupted. */
NEVER_INLINE long note_call(libc_function *libc, const long *in, long number, const long *arguments,
                            uint64_t timeout)
{
    const struct note *outer = current_note;
    struct note note = {closings_enter(number, arguments),
                        number,
                        arguments[0],
                        arguments[1],
                        start_of(number),
                        timeout};
    atomic_signal_fence(memory_order_release);
    current_note = &note;
    long result = libc(in[0], in[1], in[2], in[3], in[4], in[5], in[6]);
    current_note = outer;
    closings_leave(&note.descriptors);
    return result;
}

/* A call that a handler has interrupted starts over, with whichever file has the number by then. */
void note_closing(long number, long first, long second, long third)
{
    if (closings_foresee(number, first, second, third))
        current_note = NULL;
}

bool note_recognize(uintptr_t thread_pointer, struct system_call *call,
                    struct call_history *history)
{
    uintptr_t place =
        (uintptr_t)&current_note - (uintptr_t)__builtin_thread_pointer() + thread_pointer;
    /* A thread from a raw clone may have no thread-local storage. */
    uintptr_t note = os_is_readable(place) ? *(const volatile uintptr_t *)place : 0;
    if (!note || note - call->stack >= MOST_FRAME_BYTES)
        return false;
    struct note own = *(const struct note *)note;
    if ((own.second_argument != ANY && own.second_argument != (uint32_t)call->arguments[1]) ||
        !call_complete(call, own.number, own.first_argument))
        return false;
    history->start = min_size(own.start ?: history->start, history->start);
    history->timeout = own.timeout;
    history->descriptors = &((const struct note *)note)->descriptors;
    return true;
}
