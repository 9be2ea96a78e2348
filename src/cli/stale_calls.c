#include "cli/stale_calls.h"

#include <stdlib.h>

#include "calls/call_snapshot.h"
#include "calls/descriptors.h"
#include "cli/cut_calls.h"
#include "cli/file_kinds.h"
#include "cli/support.h"
#include "cli/thread_signal.h"
#include "cli/tracing.h"
#include "os/clock.h"

struct sleeper {
    pid_t thread;
    int fd;
    uint64_t sleeps;
    bool is_suspect, reads_stream;
};

struct sleepers {
    pid_t process;
    struct sleeper *all;
    size_t count;
};

static uint64_t sleeps_of(pid_t process, pid_t thread)
{
    return os_read_field(thread_path(process, thread, "/status").text,
                         "voluntary_ctxt_switches:", 10, UINT64_MAX);
}

/* A worker of io_uring shows the call of the thread that made it, and no stack. */
static void look_at(int thread, void *context)
{
    struct sleepers *sleepers = context;
    uint64_t sleeps = sleeps_of(sleepers->process, thread);
    struct system_call call =
        call_from_proc(thread_path(sleepers->process, thread, "/syscall").text);
    int fd = descriptors_of(call.number, (const long *)call.arguments).each[0];
    if (fd < 0 || !call.stack || thread_state(sleepers->process, thread) != 'S')
        return;
    enum file_kind kind = file_kind_of(thread, &call);
    bool reads = call_is_input(&call);
    *APPEND(sleepers->all, sleepers->count) =
        (struct sleeper){thread, fd, sleeps,
                         kind == NO_FILE || (reads && (kind == NONBLOCKING || kind == STORED_FILE)),
                         reads && kind == STREAM};
}

static int by_stream(const void *a, const void *b)
{
    const struct sleeper *first = a, *second = b;
    return first->reads_stream - second->reads_stream ?: first->fd - second->fd;
}

/* Two readers would each get pieces of a stream, so one is most likely left from an older one. */
static void suspect_fellow_readers(struct sleeper *all, size_t count)
{
    if (count > 0)
        qsort(all, count, sizeof *all, by_stream);
    for (size_t i = 1; i < count; i++)
        if (all[i].reads_stream && by_stream(&all[i - 1], &all[i]) == 0)
            all[i - 1].is_suspect = all[i].is_suspect = true;
}

/* A program may wake a thread just after the closing, and a file server may be slow. */
void stale_calls_rule_out(pid_t process)
{
    struct sleepers sleepers = {.process = process};
    os_each_number(path_with_number("/proc/", process, "/task").text, look_at, &sleepers);
    suspect_fellow_readers(sleepers.all, sleepers.count);
    uint64_t end = os_nanoseconds() + SECOND;
    for (size_t i = 0; i < sleepers.count; i++) {
        const struct sleeper *sleeper = &sleepers.all[i];
        for (; sleeper->is_suspect && sleeps_of(process, sleeper->thread) == sleeper->sleeps;
             nap(10 * MILLISECOND))
            if (os_nanoseconds() > end)
                fail("thread %d waits on descriptor %d, which seems to have been closed under it, "
                     "so a stop would end its call or let it use another file; --force asks "
                     "anyway, also under a seccomp filter",
                     sleeper->thread, sleeper->fd);
    }
    free(sleepers.all);
}
