/*
 * Usage: mixed_load SECONDS LEAKS NOISE_MIB
 *
 * A service in miniature. In each round new threads take over the last ones' blocks, trade
 * messages, renew a little of a long-lived cache, and each lose LEAKS blocks of about 8 KiB. The
 * sizes in fashion change, and now and then a child is forked. It fails on a damaged block or heap,
 * or if its memory grows by more than 5% and an allowance for noise.
 *
 * With 0 seconds it keeps replaying one cycle of rounds, so that only the heap can differ
 * between them, and NOISE_MIB is the allowance. Otherwise the requests never repeat.
 */
#include <malloc.h>
#include <math.h>
#include <scalemm.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "tests/support/model.h"
#include "tests/support/process.h"
#include "tests/support/require.h"
#include "tests/support/stamp.h"
#include "tests/support/tasks.h"

#pragma weak smm_heap_check

enum {
    THREADS = 4,
    STEPS = 2000,
    MESSAGES = 4000,
    SLOTS = 4096,
    CACHED = 5000,
    RENEWED = 500,
    FASHIONS = 3,
    CYCLE = THREADS * FASHIONS,
    ROUNDS_PER_FORK = 6,
    WARM_UP = 7 * CYCLE, /* the heap takes so long to reach its level */
    LEAST_ROUNDS = WARM_UP + 16 * CYCLE,
    MOST_ROUNDS = 1 << 22,
    KEY = 3,
};

static struct worker {
    struct model model;
    void *cache[CACHED];
} workers[THREADS];

static _Atomic(void *) slots[SLOTS];
static size_t rounds, leaks;
static bool replays;

static size_t fashionable_size(struct random *random)
{
    static const size_t largest[FASHIONS] = {200, 6 * KIB, 2 * MIB};
    return 1 + random_size(random) % largest[rounds % FASHIONS];
}

static size_t usable_size(const void *block)
{
    return malloc_usable_size((void *)block);
}

/* Trimming would hide growth. */
static size_t trim_nothing(void)
{
    return 0;
}

static const struct allocator libc = {malloc, calloc,      memalign,    realloc,
                                      free,   usable_size, trim_nothing};

/* A record starts with its size. */
static void *record_make(struct random *random, size_t largest)
{
    size_t size = random_below(random, largest);
    size_t *record = malloc(sizeof size + size);
    REQUIRE(record);
    stamp_write(record + 1, *record = size, KEY);
    return record;
}

static void record_free(size_t *record)
{
    REQUIRE(!record || stamp_matches(record + 1, *record, KEY));
    free(record);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct random *random = &worker->model.random;
    if (worker == &workers[rounds % THREADS]) {
        model_free_all(&worker->model);
        if (replays)
            model_start(&worker->model, &libc, fashionable_size, rounds % CYCLE);
    }
    model_run(&worker->model, STEPS);
    for (size_t i = 0; i < MESSAGES; i++)
        record_free(atomic_exchange(&slots[random_below(random, SLOTS)], record_make(random, 500)));
    for (size_t i = 0; i < (rounds == 0 ? CACHED : RENEWED); i++) {
        void **entry = &worker->cache[rounds == 0 ? i : random_below(random, CACHED)];
        record_free(*entry);
        *entry = record_make(random, 2 * KIB);
    }
    for (size_t i = 0; i < leaks; i++)
        opaque(record_make(random, 16 * KIB));
    return NULL;
}

static void work_and_check(void *worker)
{
    work(worker);
    REQUIRE(smm_heap_check() == 0);
}

static void run_round(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 1; i < THREADS; i++)
        threads[i] = thread_start(work, &workers[i]);
    if (rounds % ROUNDS_PER_FORK == 0)
        child_run(work_and_check, &workers[0]);
    work(&workers[0]);
    for (size_t i = 1; i < THREADS; i++)
        thread_join(threads[i]);
}

/* The first quarter still warms up. A mean's noise falls with the root of its rounds. */
static bool has_levelled_off(const float *mebibytes, double noise)
{
    double means[4] = {0};
    size_t quarter = (rounds - WARM_UP) / 4;
    for (size_t i = 0; i < 4 * quarter; i++)
        means[i / quarter] += mebibytes[WARM_UP + i] / (double)quarter;
    printf("%zu rounds; mean RSS by quarter: %.1f, %.1f, %.1f, %.1f MiB\n", rounds, means[0],
           means[1], means[2], means[3]);
    return means[3] < 1.05 * means[1] + (replays ? noise : 550 / sqrt((double)quarter));
}

int main(int argc, char **argv)
{
    static float mebibytes[MOST_ROUNDS];
    REQUIRE_THAT(argc == 4 && smm_heap_check, "it takes three arguments, and LD_PRELOAD");
    long seconds = strtol(argv[1], NULL, 10);
    time_t end = time(NULL) + seconds;
    replays = seconds == 0;
    leaks = strtoul(argv[2], NULL, 10);
    for (size_t i = 0; i < THREADS; i++)
        model_start(&workers[i].model, &libc, fashionable_size, i);
    for (; (rounds < LEAST_ROUNDS || time(NULL) < end) && rounds < MOST_ROUNDS; rounds++) {
        run_round();
        mebibytes[rounds] = (float)resident_bytes() / MIB;
    }
    REQUIRE(smm_heap_check() == 0);
    bool is_level = has_levelled_off(mebibytes, strtod(argv[3], NULL));
    fflush(stdout);
    REQUIRE_THAT(is_level, "memory does not level off");
    return 0;
}
