/* Dense memory gets huge pages, and sparse memory does not. */
#include <malloc.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/heap/page/usage/usage.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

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

enum { HERD = 8 };

static sem_t may_run_out, is_asking, may_go_on, is_done;
static _Thread_local volatile bool has_asked;

static void stay_in_the_call(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (has_asked)
        return;
    has_asked = true;
    sem_post(&is_asking);
    while (sem_wait(&may_go_on) != 0)
        ;
}

/* A heap that only grows, and is past its small pages, calls madvise only to ask for a huge one. */
static void *run_out(void *last_block)
{
    REQUIRE(sem_wait(&may_run_out) == 0);
    trap_calls((int[]){SYS_madvise}, 1, stay_in_the_call);
    for (size_t bytes = 0; !has_asked; bytes += KIB) {
        REQUIRE_THAT(bytes < 8 * MIB, "no huge page was asked for");
        *(void **)last_block = filled(KIB);
    }
    sem_post(&is_done);
    for (;;) /* glibc ends a thread with a madvise that no handler may take */
        pause();
}

static void run_out_together(size_t heap_bytes)
{
    void *blocks[HERD];
    cpu_set_t one_arena = {0};
    skip_without_huge_pages();
    CPU_SET(sched_getcpu(), &one_arena);
    REQUIRE(sched_setaffinity(0, sizeof one_arena, &one_arena) == 0);
    sem_init(&may_run_out, 0, 0);
    sem_init(&is_asking, 0, 0);
    sem_init(&may_go_on, 0, 0);
    sem_init(&is_done, 0, 0);
    for (size_t i = 0; i < HERD; i++)
        thread_start(run_out, &blocks[i]);
    for (size_t bytes = 0; bytes < heap_bytes; bytes += KIB)
        filled(KIB);
    for (size_t i = 0; i < HERD; i++)
        REQUIRE(sem_post(&may_run_out) == 0 && sem_wait(&is_asking) == 0);
    for (size_t i = 0; i < HERD; i++)
        sem_post(&may_go_on);
    for (size_t i = 0; i < HERD; i++)
        REQUIRE(sem_wait(&is_done) == 0);
    for (size_t i = 1; i < HERD; i++)
        REQUIRE(((uintptr_t)blocks[i] ^ (uintptr_t)blocks[0]) < 2 * MIB);
}

CASE(threads_that_run_out_together_share_a_huge_page)
{
    run_out_together(8 * MIB);
}

CASE(threads_that_run_out_of_a_large_heap_share_one_too)
{
    run_out_together(48 * MIB);
}
