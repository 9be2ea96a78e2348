#include "gc/stop_by_signal.h"

#include <string.h>

#include "gc/dead_stack.h"
#include "gc/roots.h"
#include "gc/waits.h"
#include "os/cpu.h"
#include "os/registers.h"
#include "os/signals.h"
#include "os/tasks.h"

enum { STOP_SIGNAL = 33 };

/* In case the call that wakes is refused. Longer than a pause, since waits.h counts on one sleep.
 */
#define UNTIL_RELEASED (5 * SECOND)

/* On the stack of a stopped thread. Threads from a raw clone have no thread-local storage. */
struct arrival {
    struct arrival *next;
    int id;
    ucontext_t *context;
    uintptr_t thread_pointer;
    /* The collector's, until it sets the last. */
    bool has_result;
    struct system_call call;
    long result;
    _Atomic bool may_leave;
};

static struct arrival closed;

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

static bool may_have_handler(int number)
{
    struct signal_action action = {0};
    return !os_signal_action(number, NULL, &action) ||
           (uintptr_t)action.handler > (uintptr_t)SIG_IGN;
}

/* If one of the program's signals is about to be handled, the call's EINTR is right. */
static bool has_signal_coming(const ucontext_t *context)
{
    uint64_t pending = 0;
    uint64_t blocked;
    memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
    if (OS_CALL(rt_sigpending, &pending, sizeof pending) != 0)
        return true;
    for (pending &= ~blocked & ~signal_bit(STOP_SIGNAL); pending; pending &= pending - 1)
        if (may_have_handler(__builtin_ctzll(pending) + 1))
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
        os_wait(&gate.releases, seen, UNTIL_RELEASED);
    if (arrival.has_result && !has_signal_coming(context))
        context_set_result(context, &arrival.call, arrival.result);
}

/* glibc's own signal stops the thread too, since ask() takes any pending one for ours. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    bool is_ours = info->si_code == SI_TIMER && info->si_ptr == &gate;
    if (!is_ours && gate.glibcs.flags & SA_SIGINFO)
        gate.glibcs.handler(number, info, context);
    stay_stopped(context);
}

/*
 * A signal stack may be too small for a frame, so it is used only beside a runtime whose own stacks
 * are smaller still: Go's, which shows by its handler for preemption.
 */
static bool take_over_signal(void)
{
    struct signal_action current = {0};
    struct signal_action preemption = {0};
    if (!os_signal_action(STOP_SIGNAL, NULL, &current) ||
        !os_signal_action(SIGURG, NULL, &preemption))
        return false;
    if (current.handler != on_signal)
        gate.glibcs = current;
    struct signal_action ours =
        signal_action_for(on_signal, SA_RESTART | (preemption.flags & SA_ONSTACK));
    return os_signal_action(STOP_SIGNAL, &ours, NULL);
}

/* "number arguments... stack instruction", for a thread that sleeps in a call. */
static void read_call(const char *line, void *context)
{
    struct system_call *call = context;
    call->number = (long)parse_number(&line, 10);
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = parse_number(&line, 16);
    call->stack = parse_number(&line, 16);
    call->next_instruction = parse_number(&line, 16);
}

/*
 * The signal poses as a timer's, which exec discards: any other would kill the new program. No
 * second one is sent, since those that a thread never takes count against the user's limit.
 */
static long ask(struct thread *thread)
{
    siginfo_t info = {.si_signo = STOP_SIGNAL, .si_code = SI_TIMER};
    info.si_ptr = &gate;
    thread->sleeps = waits_count_sleeps(thread);
    uint64_t pending = os_read_field(roster_path(thread, "/status").text, "SigPnd:", 16, 0);
    if (pending & signal_bit(STOP_SIGNAL))
        return 0;
    os_each_line(roster_path(thread, "/syscall").text, read_call, &thread->call);
    return OS_CALL(rt_tgsigqueueinfo, roster_process(), thread->id, STOP_SIGNAL, &info);
}

static void welcome(struct arrival *arrival, struct thread *thread)
{
    roots_add_word((uintptr_t)arrival);
    dead_stacks_note(context_each_register(arrival->context, roots_add_words),
                     arrival->thread_pointer);
    if (context_was_interrupted(arrival->context, &thread->call)) {
        arrival->has_result = true;
        arrival->call = thread->call;
        arrival->result = waits_judge(thread);
    }
}

/* A signal left over from an earlier stop can bring a thread before it is asked, so look at all. */
static bool welcome_arrivals(struct arrival *end)
{
    bool has_news = false;
    gate.seen = atomic_load(&gate.newest);
    for (struct arrival *arrival = gate.seen; arrival != end; arrival = arrival->next) {
        struct thread *thread = roster_note_stop(arrival->id);
        if (thread)
            welcome(arrival, thread);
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
    if (!roster_open() || !take_over_signal())
        return STOP_REFUSED;
    gate.seen = NULL;
    atomic_store(&gate.newest, NULL);
    return roster_stop_all(&stopper);
}

void signal_resume(void)
{
    struct arrival *arrival = atomic_exchange(&gate.newest, &closed);
    if (arrival == &closed)
        return;
    while (arrival) {
        struct arrival *next = arrival->next;
        atomic_store(&arrival->may_leave, true);
        arrival = next;
    }
    atomic_fetch_add(&gate.releases, 1);
    os_wake_all(&gate.releases);
}
