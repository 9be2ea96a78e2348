/* Which locks are taken, how often, and what is done under them. */
#include <linux/futex.h>
#include <scalemm.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "heap/api/stats.h"
#include "heap/base/meta.h"
#include "heap/cache/threads.h"
#include "heap/page/arena.h"
#include "heap/page/footprint.h"
#include "heap/page/mappings.h"
#include "heap/slab/alterations.h"
#include "os/cpu.h"
#include "os/process.h"
#include "tests/support/cmocka.h"
#include "tests/support/insider.h"
#include "tests/support/random.h"
#include "tests/support/require.h"
#include "tests/support/tasks.h"

enum lock_kind { OF_ARENA, OF_OFFICE, OF_SHARED_HEAP, OF_OTHER, OF_THREAD_HEAP, LOCK_KINDS };

typedef void lock_visitor(const struct lock *lock, enum lock_kind kind, void *context);

/* All but the outer ones and the registry's. */
static void each_inner_lock(lock_visitor *visit, void *context)
{
    for (size_t i = 0; i < ARENA_COUNT; i++)
        visit(&arenas[i].lock, OF_ARENA, context);
    for (size_t i = 0; i < OFFICES; i++)
        visit(&offices[i].lock, OF_OFFICE, context);
    for (size_t i = 0; i < SHARED_HEAPS; i++)
        visit(&shared_heaps[i].lock, OF_SHARED_HEAP, context);
    visit(&page_map.lock, OF_OTHER, context);
    visit(&mappings_lock, OF_OTHER, context);
    visit(&meta_lock, OF_OTHER, context);
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        visit(&cache->heap.lock, OF_THREAD_HEAP, context);
}

/* A crowd: threads that grow, churn and pass blocks on, with the same work for each. */

enum { MOST_THREADS = 256, GROWN = 128, WORKING = 1024, LARGEST = 1024 };

/* A thread's first rounds, in which its bins grow and it borrows, are counted apart. */
enum { FIRST_ROUNDS = 2, ROUNDS = 8 };

struct figures {
    size_t acquisitions[LOCK_KINDS], batches, blocks;
};

static void add_acquisitions(const struct lock *lock, enum lock_kind kind, void *figures)
{
    ((struct figures *)figures)->acquisitions[kind] += lock->acquisitions;
}

static void add_batches(struct figures *figures, const struct batch_pool *pool)
{
    figures->batches += pool->batches_sent;
    figures->blocks += pool->blocks_sent;
}

static struct figures read_figures(void)
{
    struct figures figures = {.acquisitions[OF_OTHER] = uncached_lock.acquisitions};
    each_inner_lock(add_acquisitions, &figures);
    for (size_t i = 0; i < OFFICES; i++)
        add_batches(&figures, &offices[i].pool);
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache))
        add_batches(&figures, &cache->batch_pool);
    return figures;
}

struct result {
    size_t threads;
    struct figures early, late;
};

static struct {
    size_t threads;
    struct result *result;
    pthread_barrier_t meeting;
    void *working[MOST_THREADS][WORKING];
} crowd;

static void *make_block(struct random *random)
{
    return insider_malloc(8 + random_below(random, LARGEST - 8));
}

/* It takes blocks from every other thread in turn. For each place, no two pick one giver. */
static void pass_on(size_t member, struct random *random)
{
    void *received[WORKING];
    pthread_barrier_wait(&crowd.meeting);
    for (size_t i = 0; i < WORKING; i++)
        received[i] = crowd.working[(member + 1 + i % (crowd.threads - 1)) % crowd.threads][i];
    pthread_barrier_wait(&crowd.meeting);
    for (size_t i = 0; i < WORKING; i++)
        insider_free(received[i]);
    for (size_t i = 0; i < WORKING; i++)
        crowd.working[member][i] = make_block(random);
}

static void meet_and_read(struct figures *figures)
{
    int role = pthread_barrier_wait(&crowd.meeting);
    if (role == PTHREAD_BARRIER_SERIAL_THREAD)
        *figures = read_figures();
    pthread_barrier_wait(&crowd.meeting);
}

static void *work_in_crowd(void *number)
{
    size_t member = (size_t)number;
    struct random random = random_create(member);
    void **working = crowd.working[member];
    for (size_t i = 0; i < WORKING; i++)
        working[i] = make_block(&random);
    for (size_t round = 0; round < FIRST_ROUNDS + ROUNDS; round++) {
        if (round == FIRST_ROUNDS)
            meet_and_read(&crowd.result->early);
        for (size_t i = 0; i < GROWN; i++)
            make_block(&random);
        for (size_t i = 0; i < WORKING; i++) {
            void **place = &working[random_below(&random, WORKING)];
            insider_free(*place);
            *place = make_block(&random);
        }
        pass_on(member, &random);
    }
    meet_and_read(&crowd.result->late);
    return NULL;
}

static void run_crowd(void *result)
{
    pthread_t members[MOST_THREADS] = {0};
    insider_advance_clock(0);
    current_cache(); /* the first cache never borrows, so no member may have it */
    crowd.result = result;
    crowd.threads = crowd.result->threads;
    pthread_barrier_init(&crowd.meeting, NULL, crowd.threads);
    for (size_t i = 0; i < crowd.threads; i++)
        members[i] = thread_start(work_in_crowd, (void *)i);
    for (size_t i = 0; i < crowd.threads; i++)
        thread_join(members[i]);
}

static double shared_per_thread(const struct figures *figures, size_t threads)
{
    size_t sum = 0;
    for (enum lock_kind kind = 0; kind <= OF_OTHER; kind++)
        sum += figures->acquisitions[kind];
    return (double)sum / (double)threads;
}

/* An operation is one malloc, with its free if it has one. */
#define THOUSANDS_OF_OPERATIONS (ROUNDS * (GROWN + 2 * WORKING) / 1000.0)

static double rate_of(const struct result *result, enum lock_kind kind)
{
    return (double)(result->late.acquisitions[kind] - result->early.acquisitions[kind]) /
           (double)result->threads / THOUSANDS_OF_OPERATIONS;
}

static double shared_rate(const struct result *result)
{
    return (shared_per_thread(&result->late, result->threads) -
            shared_per_thread(&result->early, result->threads)) /
           THOUSANDS_OF_OPERATIONS;
}

static double batch_length(const struct result *result)
{
    return (double)result->late.blocks / (double)result->late.batches;
}

static void print_result(const struct result *result)
{
    printf("# %3zu threads: %.1f blocks in a batch; %.0f shared locks as a thread starts; then in "
           "1000 operations %.1f (arenas %.1f, offices %.1f, shared heaps %.1f, others %.1f), and "
           "%.1f of threads' heaps\n",
           result->threads, batch_length(result),
           shared_per_thread(&result->early, result->threads), shared_rate(result),
           rate_of(result, OF_ARENA), rate_of(result, OF_OFFICE), rate_of(result, OF_SHARED_HEAP),
           rate_of(result, OF_OTHER), rate_of(result, OF_THREAD_HEAP));
    REQUIRE(fflush(stdout) == 0);
}

UNIT_TEST(a_larger_crowd_takes_no_more_shared_locks_and_keeps_its_batches)
{
    static const size_t sizes[] = {2, 16, 64, MOST_THREADS};
    struct result *all = mmap(NULL, COUNT_OF(sizes) * sizeof *all, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        all[i].threads = sizes[i];
        child_run(run_crowd, &all[i]);
        print_result(&all[i]);
    }
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_true(batch_length(&all[i]) >= 16);
        assert_true(shared_rate(&all[i]) <= 10);
    }
    /* Two threads are too few to compare with: their rate differs by half from run to run. */
    for (size_t i = 2; i < COUNT_OF(sizes); i++)
        assert_true(shared_rate(&all[i]) <= 1.25 * shared_rate(&all[1]));
}

/* Statistics. */

static void hold_and_cache_blocks(void *cache)
{
    for (size_t size = 16; size <= MIB; size *= 2) {
        for (size_t i = 0; i < 40; i++)
            insider_malloc(size);
        insider_free(insider_malloc(size));
    }
    *(struct cache **)cache = thread_cache;
}

static void count_thread(const struct thread_stats *thread, void *count)
{
    *(size_t *)count += thread->id != 0 && thread->cached_bytes > 0;
}

UNIT_TEST(reading_statistics_takes_no_lock_of_an_idle_thread)
{
    struct sleeper sleeper;
    struct cache *cache;
    struct smm_stats stats;
    size_t threads = 0;
    sleeper_start(&sleeper, hold_and_cache_blocks, (void *)&cache);
    size_t before = cache->lock.acquisitions + cache->heap.lock.acquisitions;
    smm_stats_get(&stats, sizeof stats);
    heap_stats_each_thread(count_thread, &threads);
    size_t after = cache->lock.acquisitions + cache->heap.lock.acquisitions;
    sleeper_dismiss(&sleeper);
    assert_int_equal(after, before);
    assert_true(stats.live_bytes >= 40 * MIB && threads == 1);
}

/* System calls. */

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker's names */
__typeof__(os_syscall) __real_os_syscall, __wrap_os_syscall;

static bool watches_calls, maps_slowly;
static _Atomic bool calls_seen[512], advice_seen[32];

static void require_not_held(const struct lock *lock, enum lock_kind kind, void *number)
{
    REQUIRE_THAT(!lock_is_held(lock), "call %ld is made under a lock of kind %d", *(long *)number,
                 (int)kind);
}

long __wrap_os_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    bool is_for_a_lock = number == SYS_futex && b != FUTEX_CMP_REQUEUE_PRIVATE;
    if (watches_calls && !is_for_a_lock) {
        each_inner_lock(require_not_held, &number);
        REQUIRE_THAT(locks_held == (outer_lock != NULL),
                     "call %ld is made under the registry's lock, or another thread's", number);
        REQUIRE_THAT(outer_lock != &uncached_lock, "call %ld is made under a shared outer lock",
                     number);
        calls_seen[number] = true;
        if (number == SYS_madvise)
            advice_seen[c] = true;
    }
    if (maps_slowly && number == SYS_mmap && (size_t)b > SEGMENT_BYTES)
        usleep(20000);
    return __real_os_syscall(number, a, b, c, d, e, f);
}

static void leave_survivors(void *unused)
{
    enum { COUNT = 10000 };
    static void *blocks[COUNT];
    (void)unused;
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = insider_malloc(4 * KIB);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 16 != 0)
            insider_free(blocks[i]);
}

static void use_large_blocks(void)
{
    void *blocks[40];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = smm_aligned_alloc(4 * MIB, 4 * MIB);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        insider_free(smm_realloc(blocks[i], 40 * MIB));
    void *live = insider_malloc(100 * MIB);
    for (size_t size = MIB; size < 100 * MIB; size *= 3) {
        void *block = smm_realloc(smm_calloc(1, size), 2 * size);
        if (size == MIB)
            alterations_note(block, ALTERATION_OTHER);
        insider_free(block);
    }
    insider_free(live);
}

static void hold_a_few_blocks(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < 16; i++)
        insider_malloc(MEDIUM_MAX);
}

/* The later ones have no cache at first, and need new slabs. */
static void start_many_threads(void)
{
    static struct sleeper sleepers[200];
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        sleeper_start(&sleepers[i], hold_a_few_blocks, NULL);
}

/* The heap's own destructor has run by now. */
static void work_while_exiting(void *unused)
{
    use_large_blocks();
    leave_survivors(unused);
}

static void *set_key(void *key)
{
    insider_free(insider_malloc(MIB));
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void reach_every_call(void *unused)
{
    struct sleeper sleeper;
    heap_start();
    watches_calls = true;
    insider_use_many_arenas();
    sleeper_start(&sleeper, leave_survivors, unused);
    run_crowd(&(struct result){.threads = 70});
    start_many_threads();
    use_large_blocks();
    pthread_key_t key;
    pthread_key_create(&key, work_while_exiting);
    thread_join(thread_start(set_key, &key));
    for (size_t tick = 0; tick < 1000; tick++) {
        insider_advance_clock(10);
        insider_free(insider_malloc(16 * KIB));
    }
    smm_trim();
    REQUIRE(calls_seen[SYS_mmap] && calls_seen[SYS_munmap] && calls_seen[SYS_mremap]);
    REQUIRE(calls_seen[SYS_clock_gettime] && calls_seen[SYS_futex]);
    REQUIRE(advice_seen[MADV_DONTNEED] && advice_seen[MADV_FREE]);
    REQUIRE(page_counts.huge == 0 || (advice_seen[MADV_NOHUGEPAGE] && advice_seen[MADV_COLD]));
}

UNIT_TEST(no_system_call_is_made_under_an_inner_lock)
{
    /* Only then does a lock know its holder. */
    if (!ASSERTIONS || os_page_size() != PAGE_BYTES)
        skip();
    child_run(reach_every_call, NULL);
}

static void grow_while_mapping_is_slow(void *unused)
{
    (void)unused;
    maps_slowly = true;
    run_crowd(&(struct result){.threads = MOST_THREADS});
    size_t mapped = page_counts.mapped;
    REQUIRE_THAT(mapped <= 2 * used_pages() + MOST_THREADS * PAGES_PER_SEGMENT,
                 "%zu pages are mapped for %zu", mapped, used_pages());
}

UNIT_TEST(threads_that_grow_at_once_do_not_each_map_ahead)
{
    child_run(grow_while_mapping_is_slow, NULL);
}

/* The last one alone uses this process's heap, so that the others' children start with none. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_larger_crowd_takes_no_more_shared_locks_and_keeps_its_batches),
        cmocka_unit_test(no_system_call_is_made_under_an_inner_lock),
        cmocka_unit_test(threads_that_grow_at_once_do_not_each_map_ahead),
        cmocka_unit_test(reading_statistics_takes_no_lock_of_an_idle_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
