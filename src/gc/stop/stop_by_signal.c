#include "gc/stop/stop_by_signal.h"

#include "calls/first_thread.h"
#include "calls/resumption.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/roots.h"
#include "os/cpu.h"
#include "os/entry.h"
#include "os/registers.h"
#include "os/signals.h"
#include "os/tasks.h"

/* On the stack of a stopped thread. Threads from a raw clone have no thread-local storage. */
struct arrival {
    struct arrival *next;
    int id;
    ucontext_t *context;
    uintptr_t thread_pointer;
    _Atomic bool may_leave;
};

static struct arrival closed;

bool signal_awaits_threads;
struct signal_action signal_displaced;

/* All atomics here are sequentially consistent. */
NOT_A_ROOT static struct {
    _Atomic(struct arrival *) newest; /* `closed` outside a stop, when a late signal does nothing */
    struct arrival *seen;
    _Atomic uint32_t arrivals, releases;
    struct signal_action glibcs;
} gate = {.newest = &closed};

static bool arrive(struct arrival *arrival)
{
    arrival->next = atomic_load(&gate.newest);
    while (arrival->next != &closed)
        if (atomic_compare_exchange_weak(&gate.newest, &arrival->next, arrival))
            return true;
    return false;
}

static void stay_stopped(ucontext_t *context)
{
    struct arrival arrival = {.id = (int)OS_CALL(gettid, 0),
                              .context = context,
                              .thread_pointer = (uintptr_t)__builtin_thread_pointer()};
    if (!arrive(&arrival))
        return;
    atomic_fetch_add(&gate.arrivals, 1);
    os_wake_all(&gate.arrivals);
    for (uint32_t seen; seen = atomic_load(&gate.releases), !atomic_load(&arrival.may_leave);)
        os_wait(&gate.releases, seen, UNTIL_WOKEN);
}

/* glibc's own signal stops the thread too, since ask() takes any pending one for ours. */
void signal_handle(int number, siginfo_t *info, void *context)
{
    if (context_leave_entry(context)) {
        if (signal_displaced.handler != signal_handle)
            gate.glibcs = signal_displaced;
        signal_take_over(); /* which chooses the flags */
    } else if (!gate.glibcs.handler && signal_displaced.handler != signal_handle) {
        gate.glibcs = signal_displaced; /* another thread is on its way through the entry */
    }
    struct stop stop = stop_of((uintptr_t)context, (uintptr_t)__builtin_thread_pointer());
    if (!reserved_signal_is_ours(info) && gate.glibcs.flags & SA_SIGINFO)
        gate.glibcs.handler(number, info, context);
    stay_stopped(context);
    if (reserved_signal_purpose(info) == PURPOSE_ANSWER)
        gc_on_request(context);
    resumption_in_handler(info, context, stop);
}

/*
 * A signal stack may be too small for a frame, so it is used only beside a runtime whose own stacks
 * are smaller still: Go's, which shows by its handler for preemption.
 */
bool signal_take_over(void)
{
    struct signal_action current = {0};
    struct signal_action preemption = {0};
    if (!os_signal_action(RESERVED_SIGNAL, NULL, &current) ||
        !os_signal_action(SIGURG, NULL, &preemption))
        return false;
    if (current.handler != signal_handle)
        gate.glibcs = current;
    struct signal_action ours =
        signal_action_for(signal_handle, SA_RESTART | (preemption.flags & SA_ONSTACK));
    return os_signal_action(RESERVED_SIGNAL, &ours, NULL);
}

bool signal_keep(void)
{
    signal_awaits_threads = __libc_single_threaded;
    return signal_take_over();
}

/* No second signal is sent, since those that a thread never takes count against the user's limit.
 */
static long ask(struct thread *thread)
{
    uint64_t pending = os_read_field(thread_list_path(thread, "/status").text, "SigPnd:", 16, 0);
    if (pending & signal_bit(RESERVED_SIGNAL))
        return 0;
    siginfo_t info = reserved_signal_for(
        call_snapshot_from_proc(thread_list_path(thread, "/syscall").text), PURPOSE_NONE);
    return OS_CALL(rt_tgsigqueueinfo, thread_list_process(), thread->id, RESERVED_SIGNAL, &info);
}

static void welcome(struct arrival *arrival)
{
    roots_add_word((uintptr_t)arrival);
    dead_stacks_note(arrival->id, context_each_register(arrival->context, roots_add_words),
                     arrival->thread_pointer);
}

/* A signal left over from an earlier stop can bring a thread before it is asked, so look at all. */
static bool welcome_arrivals(struct arrival *end)
{
    bool has_news = false;
    gate.seen = atomic_load(&gate.newest);
    for (struct arrival *arrival = gate.seen; arrival != end; arrival = arrival->next) {
        struct thread *thread = thread_list_note_stop(arrival->id);
        if (thread)
            welcome(arrival);
        has_news |= thread != NULL;
    }
    return has_news;
}

static void gather(uint64_t nanoseconds)
{
    uint32_t arrivals = atomic_load(&gate.arrivals);
    if (welcome_arrivals(gate.seen))
        return;
    os_wait(&gate.arrivals, arrivals, nanoseconds);
    if (atomic_load(&gate.arrivals) == arrivals)
        welcome_arrivals(NULL);
}

enum stop_result signal_stop(void)
{
    static const struct stopper stopper = {ask, gather};
    if (!thread_list_open())
        return STOP_REFUSED;
    gate.seen = NULL;
    atomic_store(&gate.newest, NULL);
    return thread_list_stop_all(&stopper);
}

static void wake_arrivals(void)
{
    atomic_fetch_add(&gate.releases, 1);
    os_wake_all(&gate.releases);
}

/* An arrival is gone as soon as it may leave. */
void signal_resume(void)
{
    struct arrival *waiting = atomic_exchange(&gate.newest, &closed);
    if (waiting == &closed)
        return;
    struct arrival **link = &waiting;
    while (*link && (*link)->id != thread_list_process())
        link = &(*link)->next;
    struct arrival *first = *link;
    if (first) {
        *link = first->next;
        atomic_store(&first->may_leave, true);
        wake_arrivals();
        first_thread_await(thread_list_process(), HEAD_START);
    }
    for (struct arrival *next; waiting; waiting = next) {
        next = waiting->next;
        atomic_store(&waiting->may_leave, true);
    }
    wake_arrivals();
}
