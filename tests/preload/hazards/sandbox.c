/* Programs that must stay single-threaded, filter their system calls, or have no /proc. */
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/process.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

static void grow_and_shrink_heap(void)
{
    char *blocks[2000];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            blocks[i] = malloc(i % 500 ? (size_t)24 << i % 15 : 300 * MIB);
            REQUIRE(blocks[i]);
            blocks[i][0] = 1;
        }
        char *grown = realloc(blocks[0], 400 * MIB);
        REQUIRE(grown);
        blocks[0] = grown;
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            free(blocks[i]);
    }
    malloc_trim(0);
    mallinfo2();
}

CASE(no_thread_is_started)
{
    grow_and_shrink_heap();
    REQUIRE(thread_count() == 1);
    /* This changes nothing and needs no privilege. EINVAL means that there are other threads. */
    REQUIRE(unshare(CLONE_THREAD) == 0 || errno != EINVAL);
}

#define ALLOCATOR_CALLS                                                                            \
    SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk, SYS_futex,               \
        SYS_clock_gettime

CASE(only_memory_futex_and_clock_calls)
{
    static const int calls[] = {ALLOCATOR_CALLS, SYS_write, SYS_exit_group};
    free(opaque(malloc(1)));
    allow_only_calls(calls, COUNT_OF(calls));
    grow_and_shrink_heap();
}

CASE(only_glibcs_calls_in_fork_and_setrlimit)
{
    static const int calls[] = {ALLOCATOR_CALLS, SYS_write,           SYS_exit_group,
                                SYS_clone,       SYS_set_robust_list, SYS_rt_sigprocmask,
                                SYS_wait4,       SYS_prlimit64};
    struct rlimit limit;
    free(opaque(malloc(1)));
    allow_only_calls(calls, COUNT_OF(calls));
    REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0 && setrlimit(RLIMIT_AS, &limit) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    child_await_success(child);
}

static void *work_under_filter(void *foreign_blocks)
{
    /* The last two are glibc's, as a thread ends. */
    static const int calls[] = {ALLOCATOR_CALLS, SYS_write, SYS_exit_group, SYS_rt_sigprocmask,
                                SYS_exit};
    allow_only_calls(calls, COUNT_OF(calls));
    block_set_free(foreign_blocks);
    grow_and_shrink_heap();
    return NULL;
}

/* A thread's first malloc, its exit, cross-thread frees and contended locks. */
CASE(only_those_calls_in_new_threads)
{
    struct block_set sets[3];
    pthread_t threads[COUNT_OF(sets)];
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        sets[i] = block_set_create(malloc, free, tier_sizes[i], 2 * MIB);
        block_set_allocate(&sets[i]);
    }
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        threads[i] = thread_start(work_under_filter, &sets[i]);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        thread_join(threads[i]);
}

static void hide_proc_and_sys(void)
{
    if (unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        exit_skipped("may not make a mount namespace");
    /* Private first, or the mounts would spread to the rest of the machine. */
    if (mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("none", "/proc", "tmpfs", MS_RDONLY, NULL) != 0 ||
        mount("none", "/sys", "tmpfs", MS_RDONLY, NULL) != 0)
        exit_skipped("may not mount");
}

CASE(starts_without_proc_and_sys)
{
    if (!case_was_restarted()) {
        hide_proc_and_sys();
        case_restart();
    }
    REQUIRE(access("/proc/self", F_OK) != 0 && access("/sys/kernel", F_OK) != 0);
    struct block_set dense = block_set_create(malloc, free, SMALL_SIZE, 16 * MIB);
    block_set_fill(&dense);
    grow_and_shrink_heap();
    REQUIRE(block_set_is_intact(&dense));
}
