#include "gc/stop/world.h"

#include "gc/stop/stop_by_ptrace.h"
#include "gc/stop/stop_by_signal.h"
#include "os/emulation.h"
#include "os/files.h"
#include "os/process_copy.h"
#include "os/signals.h"
#include "os/tasks.h"

static bool ptrace_was_refused;
static size_t reasons_against_tracer;

/* The caller leaves ignored signals open while other threads run: see os/signals.h. */
static bool has_blocked_all;
static uint64_t callers_mask;

struct status {
    size_t threads;
    bool has_seccomp;
    bool is_foreign; /* /proc belongs to another PID namespace, so its ids are not ours */
};

static void read_status(const char *line, void *context)
{
    struct status *status = context;
    const char *rest;
    if ((rest = after_prefix(line, "Threads:")))
        status->threads = parse_number(&rest, 10);
    else if ((rest = after_prefix(line, "Seccomp:")))
        status->has_seccomp = parse_number(&rest, 10) != 0;
    else if ((rest = after_prefix(line, "NSpid:")))
        status->is_foreign = *skip_words(rest, 1) != '\0';
}

/* A seccomp filter may answer ptrace by killing, so under one it is not tried. */
const char *world_stop(bool *used_signals)
{
    struct status status = {0};
    if (!os_each_line("/proc/thread-self/status", read_status, &status) || status.threads == 0)
        return "/proc cannot be read";
    if (!os_proc_has_our_addresses())
        return "/proc does not show the program's memory under this emulator";
    if (status.threads == 1)
        return NULL;
    if (status.is_foreign)
        return "/proc is that of another PID namespace";
    if (!signal_take_over())
        return LACK_OF_SIGNALS;
    enum stop_result result = STOP_REFUSED;
    if (!ptrace_was_refused && !status.has_seccomp && reasons_against_tracer == 0) {
        result = ptrace_stop();
        ptrace_was_refused = result == STOP_REFUSED;
    }
    if (result == STOP_REFUSED || result == STOP_LACKS_RESOURCES) {
        ptrace_resume();
        *used_signals = true;
        result = signal_stop();
    }
    if (result != STOP_DONE)
        return "a thread could not be stopped";
    has_blocked_all = os_set_signal_mask(blockable_signals(), &callers_mask);
    return has_blocked_all ? NULL : LACK_OF_SIGNALS;
}

/* A fork from a signal handler may have cleared the count meanwhile. */
void world_forbid_tracer(int change)
{
    if (change > 0 || reasons_against_tracer > 0)
        reasons_against_tracer += change;
}

void world_forget(void)
{
    reasons_against_tracer = 0;
}

bool world_is_still(void)
{
    return !ptrace_has_lost_hold();
}

const char *world_copy(int kept_fd, void (*first)(void), int *copy)
{
    int id = os_copy_process(kept_fd, first);
    if (id < 0)
        return CANNOT_FORK;
    if (id > 0 && !world_is_still()) {
        struct task task = {.id = id};
        task_kill(&task);
        task_join(&task);
        return WORLD_WAS_LET_GO;
    }
    *copy = id;
    return NULL;
}

void world_resume(void)
{
    if (has_blocked_all)
        os_restore_signal_mask(callers_mask);
    ptrace_resume();
    signal_resume();
    has_blocked_all = false;
}
