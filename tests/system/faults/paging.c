/* Workloads for the page layer: arenas, huge pages, retention, eviction, alterations and limits. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "tests/support/case.h"
#include "tests/support/insider.h"
#include "tests/support/pages.h"
#include "tests/support/process.h"
#include "tests/support/stamp.h"
#include "tests/support/tasks.h"
#include "tests/system/faults/injector.h"

enum { KEY = 9, COUNT = 320, SIZE = 32000, SURVIVOR_EVERY = 20 };

static void *blocks[COUNT];
static sem_t is_asleep, may_wake;

/* From heap/api/slow_paths.h and heap/base/meta.h, whose other names clash with the tests'. */
void *plain_allocate(size_t size, size_t alignment, bool zeroed);
void *meta_allocate(size_t bytes);
size_t meta_bytes(void);

static void *stamp_over(void *block, size_t size, unsigned char old_key, size_t old_size)
{
    REQUIRE_THAT(block || (errno == ENOMEM && faults_have_begun()), "errno is %d", errno);
    REQUIRE(!block || stamp_matches(block, old_size, old_key));
    if (block)
        stamp_write(block, size, KEY);
    return block;
}

/* Its zeros show that no failed purge was taken for done. */
static void *stamped(size_t size)
{
    return stamp_over(calloc(1, size), size, 0, size);
}

static void release(void *block, size_t size)
{
    REQUIRE(!block || stamp_matches(block, size, KEY));
    free(block);
}

static void *leave_survivors_and_sleep(void *unused)
{
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = stamped(SIZE);
    for (size_t i = 0; i < COUNT; i++)
        if (i % SURVIVOR_EVERY != 0)
            release(blocks[i], SIZE);
    sem_post(&is_asleep);
    sem_wait(&may_wake);
    release(stamped(SIZE), SIZE);
    return unused;
}

/* The second round earns the pages, which are then offered to the kernel. */
static void make_temporaries(void)
{
    void *live = stamped(24 * MIB);
    for (size_t round = 0; round < 3; round++)
        release(stamped(48 * MIB), 48 * MIB);
    release(live, 24 * MIB);
}

/* If its pages cannot be replaced, they must not be used again. */
static void free_a_protected_block(void)
{
    void *block = memalign(64 * KIB, MIB);
    REQUIRE(!block || mprotect(block, MIB, PROT_NONE) == 0);
    free(block);
    release(stamped(MIB), MIB);
}

/* A part of a segment, and whole ones. */
static void reuse_after_trims(void)
{
    for (size_t round = 0; round < 4; round++) {
        size_t size = round < 2 ? 256 * KIB : 6 * MIB;
        release(stamped(size), size);
        malloc_trim(0);
    }
}

static void let_time_pass(void)
{
    for (size_t tick = 0; tick < 40; tick++) {
        insider_advance_clock(100);
        release(stamped(SIZE), SIZE);
    }
}

CASE(paging)
{
    pthread_t sleeper;
    insider_advance_clock(0);
    insider_use_many_arenas();
    sem_init(&is_asleep, 0, 0);
    sem_init(&may_wake, 0, 0);
    if (pthread_create(&sleeper, NULL, leave_survivors_and_sleep, NULL) != 0) {
        REQUIRE(faults_have_begun());
        return;
    }
    sem_wait(&is_asleep);
    free_a_protected_block();
    make_temporaries();
    let_time_pass();
    REQUIRE(smm_heap_check() == 0);
    for (size_t i = 0; i < COUNT; i += SURVIVOR_EVERY)
        release(blocks[i], SIZE);
    sem_post(&may_wake);
    thread_join(sleeper);
    reuse_after_trims();
    REQUIRE(faults_have_begun() || insider_arena_count() > 1);
    REQUIRE(!faults_are_over() || stamped(8 * MIB));
    REQUIRE(smm_heap_check() == 0);
}

/* A failure leaves the block as it was. */
static void grow_and_release(void *block, size_t old_size, size_t size)
{
    if (!block)
        return;
    void *grown = realloc(block, size);
    stamp_over(grown, size, KEY, old_size);
    REQUIRE(smm_heap_check() == 0);
    release(grown ?: block, grown ? size : old_size);
}

/* Between neighbours, so that it cannot grow in place. */
static void outgrow(size_t old_size, size_t size)
{
    void *before = stamped(MIB), *block = stamped(old_size), *after = stamped(2 * MIB);
    grow_and_release(block, old_size, size);
    release(before, MIB);
    release(after, 2 * MIB);
}

/* Its alignment gets it a mapping at any size. */
static void *stamped_mapping(size_t size)
{
    return stamp_over(plain_allocate(size, 4 * MIB, true), size, 0, size);
}

static void grow_with_attributes(unsigned lock_flags)
{
    void *block = stamped(256 * KIB);
    REQUIRE(!block || mprotect(block, 256 * KIB, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    REQUIRE(!block || mlock2(block, 256 * KIB, lock_flags) == 0);
    grow_and_release(block, 256 * KIB, 512 * KIB);
}

CASE(keeping)
{
    grow_with_attributes(0);
    grow_with_attributes(MLOCK_ONFAULT);
    outgrow(MIB, 4 * MIB); /* it gets a mapping, which earns the next one a span */
    outgrow(MIB, 4 * MIB);
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    void *reserve = stamped_mapping(16 * MIB);
    uintptr_t place = (uintptr_t)reserve;
    release(reserve, 16 * MIB);
    void *block = stamped_mapping(4 * MIB);
    REQUIRE((uintptr_t)block - place < 16 * MIB || faults_have_begun());
    grow_and_release(block, 4 * MIB, 6 * MIB);
    block = stamped_mapping(4 * MIB);
    REQUIRE(!block || mprotect(block, 4 * MIB, PROT_NONE) == 0);
    free(block);
    if ((block = stamped_mapping(4 * MIB)))
        madvise(block, 4 * MIB, MADV_NOHUGEPAGE);
    grow_and_release(block, 4 * MIB, 6 * MIB);
    malloc_trim(0);
    REQUIRE(!faults_are_over() || stamped_mapping(4 * MIB));
    REQUIRE(smm_heap_check() == 0);
}

/* Neither call can succeed, but each is tried again once the free pages are unmapped. */
static void make_way(void)
{
    size_t most = address_space_bytes() + 1024 * MIB;
    void *page = map_pages(page_size(), MAP_PRIVATE, -1);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    for (size_t round = 0; round < 2; round++) {
        release(stamped(4 * MIB), 4 * MIB);
        size_t before = heap_stats().mapped_bytes;
        REQUIRE((round ? mremap(page, page_size(), most, MREMAP_MAYMOVE)
                       : mmap(NULL, most, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) ==
                MAP_FAILED);
        REQUIRE(heap_stats().mapped_bytes < before || faults_have_begun());
    }
}

/* The heap's own destructor has run by now. */
static void work_while_exiting(void *unused)
{
    (void)unused;
    release(stamped(8 * MIB), 8 * MIB);
    malloc_trim(0);
}

static void *set_key(void *key)
{
    release(stamped(SIZE), SIZE);
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void run_thread_with_last_words(void (*destructor)(void *))
{
    pthread_key_t key;
    pthread_t thread;
    REQUIRE(pthread_key_create(&key, destructor) == 0);
    if (pthread_create(&thread, NULL, set_key, &key) == 0)
        thread_join(thread);
    else
        REQUIRE(faults_have_begun());
}

/* Under a limit of 24 MiB. */
CASE(running_short)
{
    outgrow(8 * MIB, 16 * MIB); /* there is no room for a copy */
    make_way();
    run_thread_with_last_words(work_while_exiting);
    REQUIRE(!faults_are_over() || stamped(20 * MIB));
    REQUIRE(smm_heap_check() == 0);
}

/* It fills a chunk of the heap's own memory, so the next record that `work` makes needs mmap. */
static void with_no_room_for_records(void (*work)(void))
{
    meta_allocate(4 * MIB - 64);
    size_t before = meta_bytes();
    work();
    REQUIRE(meta_bytes() > before || faults_have_begun());
}

static void grow_the_table_of_mappings(void)
{
    enum { MAPPINGS = 12 };
    for (size_t i = 0; i < MAPPINGS; i++)
        blocks[i] = stamped_mapping(SIZE);
    for (size_t i = 0; i < MAPPINGS; i++)
        release(blocks[i], SIZE);
}

static void grow_the_heap(void)
{
    release(stamped(16 * MIB), 16 * MIB);
}

static void grow_while_exiting(void *unused)
{
    (void)unused;
    with_no_room_for_records(grow_the_heap);
}

static void start_a_thread(void)
{
    run_thread_with_last_words(grow_while_exiting);
}

CASE(keeping_records)
{
    release(stamped(SIZE), SIZE);
    with_no_room_for_records(grow_the_table_of_mappings);
    with_no_room_for_records(start_a_thread);
    REQUIRE(!faults_are_over() || stamped_mapping(4 * MIB));
    REQUIRE(smm_heap_check() == 0);
}
