/* What other threads do while one is about to ask for a huge page. */
#include <malloc.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>

#include "tests/heap/page/usage/usage.h"
#include "tests/support/mapping_flags.h"
#include "tests/support/tasks.h"

enum { HERD = 8 };

static sem_t may_run_out, is_asking, may_ask;
static _Thread_local volatile bool is_to_be_late;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
bool __real_os_use_huge_pages(void *start, size_t bytes, bool huge);
bool __wrap_os_use_huge_pages(void *start, size_t bytes, bool huge);

bool __wrap_os_use_huge_pages(void *start, size_t bytes, bool huge)
{
    if (huge && is_to_be_late) {
        is_to_be_late = false;
        REQUIRE(sem_post(&is_asking) == 0 && sem_wait(&may_ask) == 0);
    }
    return __real_os_use_huge_pages(start, bytes, huge);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Returns the block for which it asked. */
static void *run_out(void *block)
{
    REQUIRE(sem_wait(&may_run_out) == 0);
    is_to_be_late = true;
    for (size_t bytes = 0; is_to_be_late; bytes += KIB) {
        REQUIRE_THAT(bytes < 8 * MIB, "no huge page was asked for");
        block = filled(KIB);
    }
    return block;
}

/* Returns when they are all about to ask. One CPU keeps them in one arena. */
static void start_late_threads(pthread_t *threads, size_t count, size_t heap_bytes)
{
    cpu_set_t here = {0};
    skip_without_huge_pages();
    CPU_SET(sched_getcpu(), &here);
    REQUIRE(sched_setaffinity(0, sizeof here, &here) == 0);
    sem_init(&may_run_out, 0, 0);
    sem_init(&is_asking, 0, 0);
    sem_init(&may_ask, 0, 0);
    for (size_t i = 0; i < count; i++)
        threads[i] = thread_start(run_out, NULL);
    for (size_t bytes = 0; bytes < heap_bytes; bytes += KIB)
        filled(KIB);
    for (size_t i = 0; i < count; i++)
        REQUIRE(sem_post(&may_run_out) == 0 && sem_wait(&is_asking) == 0);
}

static bool share_a_segment(const void *a, const void *b)
{
    return ((uintptr_t)a ^ (uintptr_t)b) < 2 * MIB;
}

static void run_out_together(size_t heap_bytes)
{
    pthread_t threads[HERD];
    start_late_threads(threads, HERD, heap_bytes);
    for (size_t i = 0; i < HERD; i++)
        sem_post(&may_ask);
    void *first = thread_join(threads[0]);
    for (size_t i = 1; i < HERD; i++)
        REQUIRE(share_a_segment(thread_join(threads[i]), first));
}

CASE(threads_that_run_out_together_share_a_huge_page)
{
    run_out_together(8 * MIB);
}

CASE(threads_that_run_out_of_a_large_heap_share_one_too)
{
    run_out_together(48 * MIB);
}

CASE(a_late_request_does_not_override_the_programs_advice)
{
    pthread_t thread;
    start_late_threads(&thread, 1, 8 * MIB);
    char *block = opaque(valloc(MIB));
    REQUIRE(madvise(block, MIB, MADV_NOHUGEPAGE) == 0);
    sem_post(&may_ask);
    REQUIRE(share_a_segment(thread_join(thread), block));
    REQUIRE(mapping_has_flag(block, " nh "));
}

CASE(a_late_request_brings_back_no_purged_pages_unseen)
{
    pthread_t thread;
    skip_if_all_pages_are_huge(); /* the thread's stack may be one */
    start_late_threads(&thread, 1, 8 * MIB);
    malloc_trim(0);
    sem_post(&may_ask);
    thread_join(thread);
    REQUIRE_AT_MOST(resident_bytes(), heap_stats().resident_bytes + MIB);
    malloc_trim(0);
    REQUIRE(mallinfo2().keepcost == 0);
}
