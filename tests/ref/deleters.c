/* What the deleters that slots set off may do, and how far they may fall behind. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/ref/cases.h"

static smm_slot slot;

static void replace_with(smm_deleter *deleter, void *context)
{
    SMM_SCOPED(ref) ref = smm_ref_make(1, deleter, context);
    REQUIRE(smm_slot_store(&slot, ref));
}

static void empty_and_drain(void)
{
    smm_slot_reset(&slot);
    REQUIRE(smm_slot_drain());
}

static void count(void *unused, void *counter)
{
    (void)unused;
    ++*(_Atomic size_t *)counter;
}

/* Returns in both processes. The child ends with this thread, which is its only one. */
static void fork_once(void *unused, void *child)
{
    (void)unused;
    if (*(pid_t *)child < 0)
        *(pid_t *)child = fork();
}

static void fork_within_a_batch(void *deletions)
{
    pid_t child = -1;
    int status;
    alarm(60);
    /* The borrow holds up the first batch, so that the others share the second. */
    smm_slot_borrow(&slot);
    for (size_t i = 0; i < 10; i++) {
        replace_with(count, deletions);
        replace_with(fork_once, &child);
    }
    smm_slot_reset(&slot);
    smm_slot_end_borrow();
    REQUIRE(smm_slot_drain() && waitpid(child, &status, 0) == child && status == 0);
}

CASE(a_deleter_that_forks_leaves_the_rest_to_the_parent)
{
    SKIP_UNDER_SANITIZER();
    SKIP_UNDER_EMULATOR();
    if (getenv("SCALEMM_MODE"))
        skip(); /* once is enough for a second's wait */
    size_t *deletions =
        mmap(NULL, sizeof *deletions, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    child_run(fork_within_a_batch, deletions);
    assert_int_equal(*deletions, 10);
}

static void require_faults_to_be_handled(void *unused, void *calls)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    REQUIRE(!sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGBUS) &&
            !sigismember(&blocked, SIGSYS));
    count(unused, calls);
}

CASE(a_deleters_fault_can_reach_its_handler)
{
    _Atomic size_t calls = 0;
    replace_with(require_faults_to_be_handled, &calls);
    empty_and_drain();
    assert_int_equal(calls, 1);
}

static void find_the_only_owner(void *unused, void *variable)
{
    (void)unused;
    REQUIRE(smm_slot_drain() && smm_ref_count(*(smm_ref *)variable) == 1);
}

CASE(an_exchange_is_complete_before_its_variables_deleter_runs)
{
    SMM_SCOPED(ref) old = smm_ref_make(1, find_the_only_owner, &old);
    replace_with(NULL, NULL);
    assert_true(smm_slot_exchange(&slot, (smm_ref){0}, &old));
}

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void wait_at_the_gate(void *unused, void *arrivals)
{
    count(unused, arrivals);
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

CASE(a_writer_that_is_far_ahead_pauses_but_never_waits_for_a_deleter)
{
    enum { BACKLOG = 16384, PAUSES = 50 };
    _Atomic size_t arrivals = 0;
    pthread_mutex_lock(&gate);
    replace_with(wait_at_the_gate, &arrivals);
    replace_with(NULL, NULL);
    while (arrivals == 0)
        sched_yield();
    for (size_t i = 0; i < BACKLOG; i++)
        replace_with(NULL, NULL);
    double start = seconds();
    for (size_t i = 0; i < PAUSES; i++)
        replace_with(NULL, NULL);
    double paused = seconds() - start;
    pthread_mutex_unlock(&gate);
    empty_and_drain();
    assert_true(paused >= PAUSES * 0.001);
}
