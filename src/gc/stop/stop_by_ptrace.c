#include "gc/stop/stop_by_ptrace.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "calls/first_thread.h"
#include "calls/resumption.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/roots.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/registers.h"
#include "os/signals.h"
#include "os/tasks.h"

#define STACK_BYTES (128 * KIB)

enum phase { STARTING, READY, STOPPING, STOPPED, RESUMING };

static struct {
    struct task task;
    struct scratch stack;
    bool lacks_registers;
    enum stop_result result;
    _Atomic uint32_t phase;
} helper;

/* The phase is sequentially consistent, and hands the collector's state between the two tasks. */
static void enter(enum phase phase)
{
    atomic_store(&helper.phase, phase);
    os_wake_all(&helper.phase);
}

static long ask(struct thread *thread)
{
    if (!tracee_shows_whole_call)
        thread->snapshot = call_snapshot_from_proc(thread_list_path(thread, "/syscall").text);
    long result = OS_CALL(ptrace, PTRACE_SEIZE, thread->id, 0, 0);
    return result != 0 ? result : OS_CALL(ptrace, PTRACE_INTERRUPT, thread->id, 0, 0);
}

static void take_registers(struct thread *thread)
{
    union {
        struct user_regs_struct general;
        char bytes[REGISTER_BYTES];
    } registers;
    size_t bytes = registers_read((int)thread->id, &registers);
    helper.lacks_registers |= bytes == 0;
    roots_add_words(&registers, bytes);
    if (bytes == 0)
        return;
    dead_stacks_note((int)thread->id, registers_lowest_live(&registers),
                     registers_thread_pointer(&registers));
    /* With a held signal too: a traced thread is woken even by those that it ignores. */
    resumption_by_tracer(
        thread_list_process(), (int)thread->id, &registers.general, thread->snapshot,
        stop_of(registers_lowest_live(&registers), registers_thread_pointer(&registers)));
}

static void gather(uint64_t nanoseconds)
{
    bool has_news = false;
    int status = 0;
    for (long id; (id = OS_CALL(wait4, -1, &status, __WALL | WNOHANG, NULL)) > 0; has_news = true) {
        struct thread *thread = thread_list_note_stop((int)id);
        if (!thread)
            continue;
        if (!WIFSTOPPED(status)) {
            thread->state = THREAD_HARMLESS;
            continue;
        }
        thread->held_signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
        take_registers(thread);
    }
    uint64_t child = signal_bit(SIGCHLD);
    struct timespec limit = timespec_of(nanoseconds);
    if (!has_news)
        OS_CALL(rt_sigtimedwait, &child, NULL, &limit, sizeof child);
}

/*
 * Another thread's exec may have killed the caller before the helper was tied to its life. The
 * helper would then stop the new program for good, so it waits to be answered.
 */
static bool caller_answers(void)
{
    enter(READY);
    uint64_t deadline = os_nanoseconds() + SECOND;
    while (atomic_load(&helper.phase) == READY && os_nanoseconds() < deadline)
        os_wait(&helper.phase, READY, UNTIL_WOKEN);
    return atomic_load(&helper.phase) == STOPPING;
}

/*
 * A job counts as stopped only once all its threads have joined in, and a held one cannot. So each
 * is let go as far as that. It runs none of the program's code, since it is interrupted already.
 */
static void let_join_jobs_stop(void)
{
    size_t cursor = 0;
    for (struct thread *thread; (thread = thread_list_next(&cursor));) {
        if (thread->state != THREAD_STOPPED ||
            OS_CALL(ptrace, PTRACE_INTERRUPT, thread->id, 0, 0) != 0 ||
            OS_CALL(ptrace, PTRACE_CONT, thread->id, 0, thread->held_signal) != 0)
            continue;
        thread->held_signal = 0;
        OS_CALL(wait4, thread->id, NULL, __WALL, NULL);
    }
}

static void hold(void)
{
    while (atomic_load(&helper.phase) == STOPPED) {
        os_wait(&helper.phase, STOPPED, UNTIL_WOKEN);
        if (atomic_load(&helper.phase) == STOPPED && thread_list_caller_is_suspended())
            let_join_jobs_stop();
    }
}

/* Of the process's first thread, or of the others. False if none was held. */
static bool let_go(bool of_first)
{
    bool was_held = false;
    size_t cursor = 0;
    for (const struct thread *thread; (thread = thread_list_next(&cursor));)
        if (thread->state == THREAD_STOPPED &&
            ((int)thread->id == thread_list_process()) == of_first)
            was_held |= OS_CALL(ptrace, PTRACE_DETACH, thread->id, 0, thread->held_signal) == 0;
    return was_held;
}

/* The kernel lets go of the threads that never stopped when the helper ends. */
static void trace(struct task *task)
{
    static const struct stopper stopper = {ask, gather};
    (void)task;
    os_restore_signal_mask(blockable_signals() & ~signal_bit(SIGCONT));
    os_signal_action(SIGCHLD, &(struct signal_action){0}, NULL);
    if (!caller_answers())
        return;
    helper.result = thread_list_stop_all(&stopper);
    if (helper.result == STOP_DONE && helper.lacks_registers)
        helper.result = STOP_REFUSED;
    enter(STOPPED);
    hold();
    if (let_go(true))
        first_thread_await(thread_list_process(), HEAD_START);
    let_go(false);
}

/* False if the helper has ended instead. */
static bool await_helper(enum phase phase)
{
    while (atomic_load(&helper.phase) == phase) {
        os_wait(&helper.phase, phase, 10 * MILLISECOND);
        if (task_has_ended(&helper.task))
            return false;
    }
    return true;
}

enum stop_result ptrace_stop(void)
{
    helper.task.body = trace;
    helper.lacks_registers = false;
    atomic_store(&helper.phase, STARTING);
    if (!thread_list_open() || !scratch_reserve(&helper.stack, STACK_BYTES) ||
        !task_start(&helper.task, extent_at(helper.stack.start, STACK_BYTES)))
        return STOP_LACKS_RESOURCES;
    /* It must not stop with the job, even for a signal that has come already. */
    OS_CALL(setpgid, helper.task.id, helper.task.id);
    OS_CALL(tgkill, helper.task.id, helper.task.id, SIGCONT);
    if (!await_helper(STARTING))
        return STOP_LACKS_RESOURCES;
    enter(STOPPING);
    return await_helper(STOPPING) ? helper.result : STOP_LACKS_RESOURCES;
}

bool ptrace_has_lost_hold(void)
{
    return atomic_load(&helper.phase) == STOPPED && task_has_ended(&helper.task);
}

void ptrace_resume(void)
{
    if (atomic_load(&helper.phase) == RESUMING || !helper.task.body)
        return;
    enter(RESUMING);
    task_join(&helper.task);
}
