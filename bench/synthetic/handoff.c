/* A producer passes blocks to a consumer, in parcels so that the queue itself costs little. */
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/random.h"
#include "bench/support/team.h"
#include "shim.h"
#include "workloads.h"

enum { PARCEL_BLOCKS = 256, QUEUE_PARCELS = 16, LINE_PAIR_BYTES = 128 };

struct parcel {
    alignas(LINE_PAIR_BYTES) atomic_bool full;
    char *blocks[PARCEL_BLOCKS];
};

struct queue {
    struct parcel parcels[QUEUE_PARCELS];
    const struct row *row;
};

/* Yields rather than sleeps: a wake-up would cost more than a whole parcel. */
static struct parcel *await_parcel(struct queue *queue, size_t number, bool full)
{
    struct parcel *parcel = &queue->parcels[number % QUEUE_PARCELS];
    /* Acquire, pairs with pass_parcel(). */
    while (atomic_load_explicit(&parcel->full, memory_order_acquire) != full)
        sched_yield();
    return parcel;
}

static void pass_parcel(struct parcel *parcel, bool full)
{
    /* Release, pairs with await_parcel(): the other side sees that we are done with the blocks. */
    atomic_store_explicit(&parcel->full, full, memory_order_release);
}

static void produce(struct queue *queue, size_t parcels)
{
    struct size_range sizes = queue->row->sizes;
    struct random random = random_seeded(0);
    for (size_t number = 0; number < parcels; number++) {
        struct parcel *parcel = await_parcel(queue, number, false);
        for (size_t i = 0; i < PARCEL_BLOCKS; i++)
            parcel->blocks[i] = malloc_touched(random_size(&random, sizes));
        pass_parcel(parcel, true);
    }
}

static void consume(struct queue *queue, size_t parcels)
{
    for (size_t number = 0; number < parcels; number++) {
        struct parcel *parcel = await_parcel(queue, number, true);
        for (size_t i = 0; i < PARCEL_BLOCKS; i++) {
            (void)*(volatile char *)parcel->blocks[i]; /* a consumer reads what it is sent */
            free(parcel->blocks[i]);
        }
        pass_parcel(parcel, false);
    }
}

static void take_side(struct team *team, size_t member, void *context)
{
    (void)team;
    struct queue *queue = context;
    size_t parcels = queue->row->operations / PARCEL_BLOCKS + 1;
    if (member == 0)
        produce(queue, parcels);
    else
        consume(queue, parcels);
}

void run_handoff(const struct row *row)
{
    struct queue queue = {.row = row};
    timer_start();
    team_run(2, take_side, &queue);
    timer_stop();
}
