#include "cli/heap/standstill.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cut_calls.h"
#include "cli/inquiry.h"
#include "cli/short_transfer.h"
#include "cli/support.h"
#include "cli/thread_signal.h"
#include "cli/tracing.h"
#include "os/clock.h"

/* What the holder sends for each thread, and with an id of 0 at the end. */
struct held_thread {
    int id;
    struct system_call call; /* that it was last seen in */
    size_t bytes;            /* 0 if it is left in that call */
    _Alignas(16) char registers[REGISTER_BYTES];
};

struct sighted_thread {
    pid_t id;
    struct system_call call;
    bool is_left_alone;
};

struct holder {
    const struct remote *remote;
    pid_t command;
    uint64_t deadline;
    int line, other_end;
    struct sighted_thread *threads;
    size_t count, awaited;
};

/* /proc shows a call only while it sleeps, which one that a stop would cut soon does. */
static struct system_call look_at(const struct holder *holder, pid_t thread)
{
    struct short_path path = thread_path(holder->remote->pid, thread, "/syscall");
    uint64_t deadline = os_nanoseconds() + 2 * MILLISECOND;
    struct system_call call;
    while ((call = call_from_proc(path.text)).number == THREAD_IS_RUNNING &&
           os_nanoseconds() < deadline)
        nap(MILLISECOND / 20);
    return call;
}

/* One that is left alone is not even traced, or the signals that it ignores would wake it. */
static void seize(int id, void *context)
{
    enum { MOST_IDS = 1 << 22 }; /* the kernel's limit */
    static bool is_known[MOST_IDS];
    struct holder *holder = context;
    if (is_known[id])
        return;
    is_known[id] = true;
    struct sighted_thread thread = {id, look_at(holder, id), false};
    thread.is_left_alone = call_must_not_be_cut(holder->remote, id, &thread.call);
    if (thread.is_left_alone ||
        (ptrace(PTRACE_SEIZE, id, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0))
        *APPEND(holder->threads, holder->count) = thread;
}

static void take_in(const struct holder *holder, const struct sighted_thread *sighted,
                    uint64_t patience)
{
    static struct held_thread thread;
    thread = (struct held_thread){.id = sighted->id, .call = sighted->call};
    if (!sighted->is_left_alone) {
        tracee_await(thread.id, 0, max_size(patience, os_nanoseconds() + 10 * MILLISECOND));
        if (!(thread.bytes = registers_read(thread.id, thread.registers)))
            return;
    }
    send(holder->line, &thread, sizeof thread, MSG_NOSIGNAL);
    if (!sighted->is_left_alone) {
        tracee_repeat_wait(thread.id, (void *)thread.registers, call_snapshot_of(&thread.call));
        short_transfer_continue(holder->remote, thread.id, (void *)thread.registers);
    }
}

/* A thread that was still running may have started another. */
static void stop_threads(struct holder *holder)
{
    uint64_t patience = os_nanoseconds() + SECOND; /* for one that is deep in the kernel */
    struct short_path tasks = path_with_number("/proc/", holder->remote->pid, "/task");
    while (os_each_number(tasks.text, seize, holder) && holder->awaited < holder->count)
        for (; holder->awaited < holder->count; holder->awaited++)
            take_in(holder, &holder->threads[holder->awaited], patience);
    send(holder->line, &(int){0}, sizeof(int), MSG_NOSIGNAL);
}

/* The kernel lets the threads go when this process ends. */
static int hold(void *context)
{
    enum { MILLISECONDS_BETWEEN_LOOKS = 100 };
    struct holder *holder = context;
    close(holder->other_end);
    stop_threads(holder);
    while (poll(&(struct pollfd){holder->line, POLLIN, 0}, 1, MILLISECONDS_BETWEEN_LOOKS) <= 0)
        if (process_state(holder->command) == 'T' || os_nanoseconds() > holder->deadline)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

/* Of its registers, only the stack pointer and the call's arguments are known. */
static void add_sleeper(struct image *image, const struct held_thread *thread)
{
    enum { RED_ZONE_BYTES = 128 };
    tell("thread %d is left in a system call that a stop would cut short, so a block that it has "
         "only in a register, or changes meanwhile, may seem lost",
         thread->id);
    *APPEND(image->threads, image->thread_count) = (struct stopped_thread){
        .id = thread->id, .lowest_live = thread->call.stack - RED_ZONE_BYTES};
    image_add_registers(image, thread->call.arguments, sizeof thread->call.arguments);
}

struct standstill standstill_begin(struct image *image, uint64_t deadline)
{
    static struct held_thread thread;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot make a socket: %s", strerror(errno));
    struct holder holder = {&image->remote, getpid(), deadline, ends[0], ends[1], NULL, 0, 0};
    struct standstill standstill = {run_sheltered(hold, &holder), ends[1]};
    close(ends[0]);
    while (TEMP_FAILURE_RETRY(recv(standstill.line, &thread, sizeof thread, 0)) == sizeof thread) {
        if (thread.bytes == 0) {
            add_sleeper(image, &thread);
            continue;
        }
        image_add_thread(image, thread.id, thread.registers);
        image_add_registers(image, thread.registers, thread.bytes);
    }
    if (image->thread_count == 0)
        fail("cannot stop process %d: it has ended, a debugger has it, or ptrace is forbidden here",
             image->remote.pid);
    return standstill;
}

bool standstill_end(struct standstill standstill)
{
    int status = -1;
    close(standstill.line);
    TEMP_FAILURE_RETRY(waitpid(standstill.holder, &status, 0));
    return status == 0;
}
