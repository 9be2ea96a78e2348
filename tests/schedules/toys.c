/* Cases whose interleavings can be counted by hand, to check the explorer. */
#include "os/lock.h"
#include "tests/schedules/cases.h"

static _Atomic size_t shared, own[MOST_ACTORS];

static void count_twice(size_t actor)
{
    for (size_t i = 0; i < 2; i++) {
        own[actor]++;
        shared++;
    }
}

/* Only the shared steps can be told apart: 6! / (2! 2! 2!) = 90 schedules. */
void toy_counters(void)
{
    const struct actor counter = {.act = count_twice};
    schedule_run((struct actor[]){counter, counter, counter}, 3);
}

static struct lock lock;
static size_t order;

static void sign_under_lock(size_t actor)
{
    lock_acquire(&lock);
    order = 3 * order + actor;
    lock_release(&lock);
}

/* Waiting must hide none of the 3! orders. */
void toy_lockers(void)
{
    const struct actor signer = {.act = sign_under_lock};
    schedule_run((struct actor[]){signer, signer, signer}, 3);
    note_outcome(order);
}
