#include "cli/thread_signal.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "calls/call_snapshot.h"
#include "cli/cut_calls.h"
#include "cli/support.h"
#include "cli/thread_entry.h"
#include "cli/thread_places.h"
#include "cli/tracing.h"
#include "os/cpu.h"
#include "os/files.h"
#include "os/signals.h"

char thread_state(pid_t process, pid_t thread)
{
    return os_read_state(thread_path(process, thread, "/status").text);
}

static bool is_in_set(pid_t process, pid_t thread, const char *set)
{
    return os_read_field(thread_path(process, thread, "/status").text, set, 16, 0) &
           signal_bit(RESERVED_SIGNAL);
}

struct candidate {
    pid_t id;
    char state;
    int cost;
};

struct candidates {
    pid_t process;
    struct candidate *all;
    size_t count;
};

/* A thread that sleeps is outside the heap, and the first one often runs the event loop. */
static void consider(int id, void *context)
{
    struct candidates *candidates = context;
    char state = thread_state(candidates->process, id);
    if (!strchr("ZX", state))
        *APPEND(candidates->all, candidates->count) =
            (struct candidate){id, state, 2 * (state != 'S') + (id == candidates->process)};
}

static int by_cost(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    return first->cost - second->cost ?: first->id - second->id;
}

static struct candidates living_threads(pid_t process)
{
    struct candidates candidates = {.process = process};
    os_each_number(path_with_number("/proc/", process, "/task").text, consider, &candidates);
    if (candidates.count > 0)
        qsort(candidates.all, candidates.count, sizeof *candidates.all, by_cost);
    return candidates;
}

char process_state(pid_t process)
{
    struct candidates threads = living_threads(process);
    char state = threads.count > 0 ? threads.all[0].state : (char)'X';
    free(threads.all);
    return state;
}

/* -1 if all are confined, or any in a process that has not prepared its threads to be stopped. */
static pid_t choose_thread(pid_t process, size_t turn, uint64_t most_confinement, bool is_prepared)
{
    struct candidates threads = living_threads(process);
    pid_t chosen = 0;
    size_t confined = 0;
    for (size_t i = 0; i < threads.count && !(chosen && is_prepared); i++) {
        struct candidate thread = threads.all[(turn + i) % threads.count];
        if (confinement_in(thread_path(process, thread.id, "/status").text) > most_confinement)
            confined++;
        else if (!chosen && strchr("RS", thread.state) &&
                 !is_in_set(process, thread.id, "SigBlk:") &&
                 !is_in_set(process, thread.id, "SigPnd:"))
            chosen = thread.id;
    }
    free(threads.all);
    return confined > 0 && (confined == threads.count || !is_prepared) ? -1 : chosen;
}

enum { CANNOT_TRACE = ENTRY_REFUSED + 1 };

struct sending {
    const struct remote *remote;
    pid_t thread;
    bool has_handler;
    uint64_t deadline;
};

/* After an exec the signal would kill. */
static enum entry_result queue_signal(const struct sending *sending, struct call_snapshot snapshot)
{
    const struct remote *remote = sending->remote;
    siginfo_t info = reserved_signal_for(snapshot, PURPOSE_ANSWER);
    bool is_sent =
        is_in_set(remote->pid, sending->thread, "SigCgt:") && remote_is_alive(remote) &&
        OS_CALL(rt_tgsigqueueinfo, remote->pid, sending->thread, RESERVED_SIGNAL, &info) == 0;
    return is_sent ? ENTRY_MADE : ENTRY_NOT_NOW;
}

/* A thread that is held cannot exec, or move on to another call. A debugger may have it, though. */
static int hold_and_send(void *context)
{
    const struct sending *sending = context;
    const struct remote *remote = sending->remote;
    pid_t thread = sending->thread;
    struct user_regs_struct registers;
    struct system_call call = call_from_proc(thread_path(remote->pid, thread, "/syscall").text);
    if (sending->has_handler ? call.number >= 0 && stack_is_small_block(remote, call.stack)
                             : call_must_not_be_cut(remote, thread, call) &&
                                   !thread_has_room(remote, thread, call.stack))
        return ENTRY_LACKS_ROOM;
    if (ptrace(PTRACE_SEIZE, thread, 0, 0) != 0)
        return sending->has_handler ? (int)queue_signal(sending, call_snapshot_of(&call))
               : errno == EPERM     ? CANNOT_TRACE
                                    : ENTRY_NOT_NOW;
    struct sighting before = thread_sight(thread);
    ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    if (!tracee_await(thread, 0, sending->deadline) ||
        !tracee_read(thread, NT_PRSTATUS, &registers, sizeof registers))
        return ENTRY_NOT_NOW;
    struct call_snapshot snapshot = tracee_snapshot(thread, &registers, before);
    if (sending->has_handler || !remote_is_alive(remote))
        return queue_signal(sending, snapshot);
    siginfo_t info = reserved_signal_for(snapshot, PURPOSE_ANSWER);
    return thread_enter(remote, thread, &registers, &info);
}

/* The kernel lets the thread go when the child ends. */
pid_t thread_signal_send(const struct remote *remote, bool has_handler, size_t turn,
                         uint64_t most_confinement, uint64_t deadline)
{
    struct sending sending = {remote,
                              choose_thread(remote->pid, turn, most_confinement, has_handler),
                              has_handler, deadline};
    int status = 0;
    if (sending.thread <= 0)
        return sending.thread < 0 ? ALL_ARE_CONFINED : 0;
    pid_t child = run_sheltered(hold_and_send, &sending);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    int result = WIFEXITED(status) ? WEXITSTATUS(status) : ENTRY_NOT_NOW;
    return result == ENTRY_REFUSED      ? WAS_REFUSED
           : result == CANNOT_TRACE     ? IS_NOT_TRACEABLE
           : result == ENTRY_LACKS_ROOM ? LACKS_ROOM
           : result == ENTRY_NOT_NOW    ? 0
                                        : sending.thread;
}
