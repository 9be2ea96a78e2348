/*
 * What whole patterns of use cost in resident memory and page faults, by the kernel's figures.
 * The heap's clock moves only when a case says so. With VERBOSE=1 the figures are printed.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/insider.h"
#include "tests/support/pages.h"
#include "tests/support/process.h"
#include "tests/support/random.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

#define REQUIRE_AT_MOST(figure, most) require_at_most(__LINE__, #figure, figure, most)

static void require_at_most(int line, const char *name, size_t figure, size_t most)
{
    if (figure > most)
        exit_failed(__FILE__, line, "%s is %zu, above %zu", name, figure, most);
    if (getenv("VERBOSE"))
        dprintf(2, "%s is %zu, of at most %zu\n", name, figure, most);
}

__attribute__((constructor)) static void stop_the_clock(void)
{
    insider_advance_clock(0);
}

static size_t faults(void)
{
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt;
}

/* Writes to every page. */
static void *touched(void *block, size_t size)
{
    REQUIRE(block);
    for (size_t offset = 0; offset < size; offset += 4 * KIB)
        ((volatile char *)block)[offset] = 1;
    return block;
}

static void *filled(size_t size)
{
    return touched(malloc(size), size);
}

struct link {
    struct link *next;
};

static struct link *chain_of(size_t size, size_t total)
{
    struct link *chain = NULL;
    for (size_t i = 0; i < total / size; i++) {
        struct link *link = filled(size);
        link->next = chain;
        chain = link;
    }
    return chain;
}

static void free_chain(struct link *chain)
{
    for (struct link *next; chain; chain = next) {
        next = chain->next;
        free(chain);
    }
}

/* Reuse. */

/* 128 MiB of blocks are replaced in random batches, ten times over. */
static void churn_aligned(size_t size, size_t alignment)
{
    static void *blocks[4096];
    struct random random = random_create(0);
    size_t count = 128 * MIB / size, faults_before = 0, pages_rewritten = 0;
    for (size_t round = 0; round <= 80; round++) {
        for (size_t i = 0; i < count; i++) {
            pages_rewritten += round > 0 && !blocks[i] ? size / (4 * KIB) : 0;
            blocks[i] = blocks[i] ?: touched(memalign(alignment, size), size);
        }
        faults_before = faults_before ?: faults();
        for (size_t i = 0; i < count; i++) {
            if (random_below(&random, 8) == 0) {
                free(blocks[i]);
                blocks[i] = NULL;
            }
        }
    }
    REQUIRE_AT_MOST(faults() - faults_before, pages_rewritten / 10);
    REQUIRE_AT_MOST(peak_resident_bytes(), 160 * MIB);
}

CASE(aligned_holes_are_reused)
{
    churn_aligned(64 * KIB, 64 * KIB);
}

CASE(holes_aligned_beyond_their_size_are_reused)
{
    skip_if_all_pages_are_huge();
    churn_aligned(40 * KIB, 256 * KIB);
}

/* Huge pages. */

CASE(replaced_sparse_calloc_tables_stay_sparse)
{
    char *tables[32] = {0};
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < 10 * COUNT_OF(tables); i++) {
        char **table = &tables[i % COUNT_OF(tables)];
        free(*table);
        *table = opaque(calloc(1, 8 * MIB));
        for (size_t offset = 0; offset < 8 * MIB; offset += MIB / 2)
            REQUIRE((*table)[offset]++ == 0);
    }
    REQUIRE_AT_MOST(resident_bytes(), 32 * MIB);
}

/* Each of the eight wrong guesses costs a huge page. */
CASE(barely_touched_buffers_stay_small)
{
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < 128; i++)
        touched(malloc(8 * MIB), 1);
    REQUIRE_AT_MOST(resident_bytes(), 8 * (2 * MIB) + 4 * MIB);
}

CASE(filling_a_large_buffer_takes_few_faults)
{
    skip_without_huge_pages();
    size_t refused = huge_pages_refused();
    for (size_t round = 0; round < 3; round++)
        free(filled(512 * MIB));
    if (huge_pages_refused() > refused)
        exit_skipped("the kernel is short of huge pages");
    REQUIRE_AT_MOST(faults(), 20000);
}

/* Each stretch with other advice than its neighbours is a mapping to the kernel. */
CASE(mappings_stay_few_where_huge_and_purged_segments_alternate)
{
    enum { COUNT = 512, MOST = 3 * 128 }; /* for the three leaves that they may touch */
    static void *blocks[COUNT];
    size_t before = mapping_count();
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = realloc(opaque(malloc(64 * KIB)), 2 * MIB); /* one that grows is dense */
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = round % 2; i < COUNT; i += 2)
            free(blocks[i]);
        malloc_trim(0);
        REQUIRE_AT_MOST(growth(before, mapping_count()), MOST);
        for (size_t i = round % 2; i < COUNT; i += 2)
            blocks[i] = realloc(opaque(malloc(64 * KIB)), 2 * MIB);
        REQUIRE_AT_MOST(growth(before, mapping_count()), MOST);
    }
}

/* Retention. */

/* Nothing is called after the last free, as in a program that then sleeps. */
static void spike_once_and_again(size_t size)
{
    size_t before = resident_bytes();
    free_chain(chain_of(size, GIB));
    REQUIRE_AT_MOST(growth(before, resident_bytes()), 16 * MIB);
    for (size_t round = 0; round < 3; round++) {
        free_chain(chain_of(size, GIB));
        REQUIRE_AT_MOST(growth(before, resident_bytes()), 32 * MIB);
    }
    for (size_t total = GIB / 4; total >= 64 * MIB; total /= 2) {
        for (size_t round = 0; round < 3; round++) {
            free_chain(chain_of(size, total));
            REQUIRE_AT_MOST(growth(before, resident_bytes()), KEPT_AFTER_FREEING);
        }
    }
}

CASE(spikes_of_small_blocks_leave_little)
{
    spike_once_and_again(SMALL_SIZE);
}

CASE(spikes_of_large_blocks_leave_little)
{
    spike_once_and_again(LARGE_SIZE);
}

CASE(spikes_of_mappings_leave_little)
{
    spike_once_and_again(64 * MIB);
}

/* As an array expression does. Each round takes 10 ms. */
static void make_temporaries(size_t size, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++) {
        void *first = filled(size), *second = filled(size);
        free(first);
        free(second);
        insider_advance_clock(10);
    }
}

CASE(temporaries_beside_live_data_stop_faulting)
{
    static const size_t sizes[] = {8 * MIB, 24 * MIB, 80 * MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        void *live = filled(sizes[i]);
        make_temporaries(sizes[i], 5);
        size_t before = faults();
        make_temporaries(sizes[i], 120);
        REQUIRE_AT_MOST(faults() - before, 100);
        free(live);
    }
}

CASE(earned_pages_are_the_kernels_to_take)
{
    void *live = filled(80 * MIB);
    make_temporaries(80 * MIB, 5);
    REQUIRE(resident_bytes() >= 3 * (80 * MIB));
    REQUIRE_AT_MOST(resident_bytes() - lazily_freed_bytes(), 80 * MIB + KEPT_AFTER_FREEING);
    free(live);
}

/* After the first, no request misses a bin. */
static void serve_small_requests(size_t milliseconds)
{
    for (size_t request = 0; request < milliseconds; request++) {
        void *parts[20];
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            parts[i] = filled(40 + 16 * i);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            free(parts[i]);
        insider_advance_clock(1);
    }
}

CASE(a_spike_decays_under_a_steady_load)
{
    struct link *kept = chain_of(KIB, 400 * MIB);
    serve_small_requests(1);
    free_chain(chain_of(KIB, 190 * MIB));
    REQUIRE(resident_bytes() > 440 * MIB);
    serve_small_requests(3000);
    REQUIRE_AT_MOST(resident_bytes(), 416 * MIB);
    opaque(kept);
}

CASE(no_trim_threshold_keeps_everything)
{
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    for (size_t tier = 1; tier < TIER_COUNT; tier++) {
        free_chain(chain_of(tier_sizes[tier], 4 * MAPPED_SIZE));
        serve_small_requests(3000);
        REQUIRE(resident_bytes() >= 4 * MAPPED_SIZE && lazily_freed_bytes() == 0);
        size_t before = faults();
        free_chain(chain_of(tier_sizes[tier], 3 * MAPPED_SIZE));
        REQUIRE_AT_MOST(faults() - before, 20);
    }
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), 4 * MIB);
}

/* As a real-time program makes its reserve, and then uses it for blocks of any size. */
CASE(no_trim_threshold_keeps_the_largest_blocks_too)
{
    enum { RESERVE = 1100 * MIB, TABLES = 300 };
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    free(filled(RESERVE));
    REQUIRE(resident_bytes() >= RESERVE);
    size_t before = faults();
    free_chain(chain_of(MIB, 200 * MIB));
    free(memset(opaque(memalign(16 * MIB, 64 * MIB)), 1, 64 * MIB));
    char *table = opaque(calloc(1, RESERVE));
    for (size_t at = 0; at < RESERVE; at += 4 * KIB)
        REQUIRE(table[at]++ == 0);
    free(opaque(realloc(table, MIB)));
    REQUIRE_AT_MOST(faults() - before, TABLES);
    REQUIRE(resident_bytes() >= RESERVE);
    REQUIRE_AT_MOST(peak_resident_bytes(), RESERVE + 16 * MIB);
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), 4 * MIB);
}

CASE(no_trim_threshold_reuses_what_growing_blocks_leave)
{
    static const size_t steps[][3] = {{16, 40 * MIB, 100 * MIB}, {4 * MIB, 4 * MIB, 64 * MIB}};
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    size_t before = 0;
    for (size_t round = 0; round < 8; round++) {
        before = round == 3 ? faults() : before;
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            char *block = opaque(memalign(steps[i][0], steps[i][1])), *obstacle = filled(40 * MIB);
            free(opaque(memset(realloc(block, steps[i][2]), 1, steps[i][2])));
            free(obstacle);
        }
    }
    REQUIRE_AT_MOST(faults() - before, 20);
    REQUIRE_AT_MOST(resident_bytes(), 256 * MIB);
}

static void *unmap_pages(void *is_done)
{
    while (!*(_Atomic bool *)is_done)
        munmap(map_pages(page_size(), MAP_PRIVATE, -1), page_size());
    return NULL;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

CASE(no_trim_threshold_keeps_a_block_whatever_is_done_to_others)
{
    _Atomic bool is_done = false;
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    char *block = memset(opaque(memalign(4 * MIB, 64 * MIB)), 1, 64 * MIB);
    char *other = opaque(valloc(MIB));
    madvise(other, MIB, MADV_NOHUGEPAGE);
    free(opaque(realloc(other, 8 * MIB)));
    pthread_t thread = thread_start(unmap_pages, (void *)&is_done);
    for (size_t i = 0; i < 50; i++)
        child_run(do_nothing, NULL);
    is_done = true;
    thread_join(thread);
    free(opaque(block));
    REQUIRE(resident_bytes() >= 64 * MIB);
}

CASE(no_trim_threshold_does_not_keep_a_protection)
{
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    char *block = opaque(memalign(4 * MIB, 4 * MIB));
    REQUIRE(mprotect(block, 4 * MIB, PROT_NONE) == 0);
    free(block);
    free_chain(chain_of(MIB, 16 * MIB));
}

/* Threads that sleep. */

static void do_job_of_32_mib(void *random)
{
    static void *blocks[1 << 16];
    for (size_t round = 0; round < 3; round++) {
        size_t count = 0;
        for (size_t total = 0, size; total < 32 * MIB; total += size)
            blocks[count++] = filled(size = 32 + random_below(random, 2 * KIB));
        while (count > 0) {
            size_t i = random_below(random, count);
            free(blocks[i]);
            blocks[i] = blocks[--count];
        }
    }
}

static void take_turns(size_t threads)
{
    static struct sleeper pool[96];
    struct random random = random_create(0);
    for (size_t i = 0; i < threads; i++)
        sleeper_start(&pool[i], do_job_of_32_mib, &random);
    REQUIRE_AT_MOST(peak_resident_bytes(), 3 * (32 * MIB));
}

CASE(pool_of_24_threads_shares_one_jobs_memory)
{
    take_turns(24);
}

CASE(pool_of_96_threads_shares_one_jobs_memory)
{
    take_turns(96);
}

static void hold_a_few_blocks(void *unused)
{
    static const size_t sizes[] = {16,  32,  48,  64,  96,  128,  160,  192,
                                   256, 320, 384, 512, 768, 1024, 1536, 2048};
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        filled(sizes[i]);
}

/* Their blocks are 7.4 MiB, and their stacks about 8. */
CASE(a_thousand_idle_threads_stay_small)
{
    static struct sleeper threads[1000];
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        sleeper_start(&threads[i], hold_a_few_blocks, NULL);
    REQUIRE_AT_MOST(peak_resident_bytes(), 20 * MIB);
}

static sem_t is_asking;

static void *allocate_meanwhile(void *unused)
{
    (void)unused;
    while (sem_wait(&is_asking) != 0)
        ;
    size_t before = resident_bytes();
    for (size_t i = 0; i < 512; i++)
        filled(KIB);
    REQUIRE_AT_MOST(resident_bytes(), before + MIB);
    _exit(0);
}

static void stay_in_the_call(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    sem_post(&is_asking);
    for (;;)
        pause();
}

CASE(threads_that_run_out_together_begin_one_huge_page)
{
    skip_without_huge_pages();
    skip_if_all_pages_are_huge();
    sem_init(&is_asking, 0, 0);
    thread_start(allocate_meanwhile, NULL);
    /* A heap that is past its small pages calls madvise only to ask for a huge one. */
    for (size_t i = 0; i < 16 * KIB; i++) {
        if (i == 8 * KIB)
            trap_calls((int[]){SYS_madvise}, 1, stay_in_the_call);
        filled(KIB);
    }
    REQUIRE_THAT(false, "no huge page was asked for");
}
