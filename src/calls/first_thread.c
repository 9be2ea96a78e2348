#include "calls/first_thread.h"

#include "calls/call_snapshot.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/files.h"
#include "os/signals.h"

struct signal_sets {
    uint64_t own, shared, blocked, caught;
};

static void read_signal_sets(const char *line, void *context)
{
    struct signal_sets *sets = context;
    const char *rest;
    uint64_t *set = (rest = after_prefix(line, "SigPnd:"))   ? &sets->own
                    : (rest = after_prefix(line, "ShdPnd:")) ? &sets->shared
                    : (rest = after_prefix(line, "SigBlk:")) ? &sets->blocked
                    : (rest = after_prefix(line, "SigCgt:")) ? &sets->caught
                                                             : NULL;
    if (set)
        *set = parse_number(&rest, 16);
}

/* Twice in a row, since a signal shows in no set just as its handler is entered. */
void first_thread_await(int process, uint64_t most_nanoseconds)
{
    uint64_t reserved = signal_bit(RESERVED_SIGNAL);
    uint64_t end = os_nanoseconds() + most_nanoseconds;
    for (int calm = 0; calm < 2 && os_nanoseconds() < end; OS_CALL(sched_yield, 0)) {
        struct signal_sets sets = {0};
        os_each_line(path_with_number("/proc/", process, "/status").text, read_signal_sets, &sets);
        if (!(sets.caught & ~reserved))
            return;
        bool is_busy = (sets.own | sets.blocked) & reserved || sets.shared & ~sets.blocked;
        calm = is_busy ? 0 : calm + 1;
    }
}
