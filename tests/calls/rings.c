/* A wait for several completions of an io_uring ends when they have come, or for a timer. */
#include <linux/io_uring.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

enum { ENTRIES = 4 };

static struct io_uring_params ring;
static int ring_fd;
static _Atomic unsigned *words;
static struct io_uring_sqe *entries;

#define WORD(offset) words[ring.offset / sizeof *words]

static void *map_ring(off_t part)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, part);
}

static void open_ring(void)
{
    disturb();
    ring_fd = (int)syscall(SYS_io_uring_setup, ENTRIES, &ring);
    if (ring_fd < 0)
        exit_skipped("there is no io_uring here");
    words = map_ring(IORING_OFF_SQ_RING);
    entries = map_ring(IORING_OFF_SQES);
    for (unsigned i = 0; i < ENTRIES; i++)
        (&WORD(sq_off.array))[i] = i;
}

static void add(struct io_uring_sqe entry)
{
    entries[WORD(sq_off.tail) % ENTRIES] = entry;
    WORD(sq_off.tail)++;
}

/* Returns how many completions there are then, and takes them. */
static unsigned enter(int submitted, int awaited)
{
    REQUIRE(syscall(SYS_io_uring_enter, ring_fd, submitted, awaited, IORING_ENTER_GETEVENTS, NULL,
                    0) == submitted);
    unsigned count = WORD(cq_off.tail) - WORD(cq_off.head);
    WORD(cq_off.head) += count;
    return count;
}

static void *wait_for_three(void *unsubmitted)
{
    REQUIRE(enter(*(int *)unsubmitted, 3) == 3);
    return NULL;
}

CASE(transfer_on_a_ring_waits_for_all_completions)
{
    open_ring();
    for (int unsubmitted = 0; unsubmitted <= 3; unsubmitted += 3) {
        int pipes[2][2], id;
        add((struct io_uring_sqe){.opcode = IORING_OP_NOP});
        for (int i = 0; i < 2; i++) {
            REQUIRE(pipe(pipes[i]) == 0);
            add((struct io_uring_sqe){
                .opcode = IORING_OP_POLL_ADD, .fd = pipes[i][0], .poll_events = POLLIN});
        }
        syscall(SYS_io_uring_enter, ring_fd, 3 - unsubmitted, 0, 0, NULL, 0);
        pthread_t waiter = start_sleeping(wait_for_three, &unsubmitted, &id);
        for (int i = 0; i < 2; i++) {
            disturb();
            disturb();
            REQUIRE(write(pipes[i][1], "", 1) == 1);
        }
        thread_join(waiter);
    }
}

static _Atomic unsigned timers;

static void *wait_for_timers(void *unused)
{
    for (struct __kernel_timespec time = {.tv_nsec = getenv("SLOWDOWN") ? 10000000 : 300000};;
         timers++) {
        add((struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&time, .len = 1});
        enter(1, 2);
    }
    return unused;
}

static void on_signal(int number)
{
    (void)number;
}

/*
 * Nearly every stop outlasts a timer. Now and then the kernel itself misses one, if it is slow to
 * begin the wait, so a few are excused, and a signal ends their waits.
 */
CASE(transfer_on_a_ring_ends_for_a_timer)
{
    enum { STOPS = 12, MOST_MISSED = 4, PATIENCE_MS = 500 };
    int missed = 0;
    open_ring();
    signal(SIGUSR1, on_signal);
    pthread_t waiter = thread_start(wait_for_timers, NULL);
    for (int i = 0; i < STOPS; i++) {
        disturb();
        unsigned seen = timers;
        for (double end = now_ms() + PATIENCE_MS; timers == seen && now_ms() < end;)
            usleep(100);
        if (timers == seen)
            REQUIRE(++missed <= MOST_MISSED && pthread_kill(waiter, SIGUSR1) == 0);
    }
}
