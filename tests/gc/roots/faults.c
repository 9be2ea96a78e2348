/* Memory that faults when it is read. */
#include <errno.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/gc/bait.h"
#include "tests/gc/setting.h"
#include "tests/support/case.h"
#include "tests/support/pages.h"
#include "tests/support/process.h"
#include "tests/support/seccomp.h"

CASE(root_beyond_a_guard_page)
{
    char *start = map_pages(3 * page_size(), MAP_PRIVATE, -1);
    guard_by_protection(start + page_size());
    require_root_at(start + 2 * page_size(), 0);
}

CASE(root_beyond_a_guard_region)
{
    char *start = map_pages(3 * page_size(), MAP_PRIVATE, -1);
    guard_by_advice(start + page_size());
    require_root_at(start + 2 * page_size(), 0);
}

static void *wait_for_lock(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void collect_beside_a_stack(void (*guard)(void *page))
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char *stack = map_pages(page_size() + MIB, MAP_PRIVATE | MAP_STACK, -1);
    pthread_attr_t attributes;
    pthread_t thread;
    guard(stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack + page_size(), MIB);
    pthread_mutex_lock(&lock);
    REQUIRE(pthread_create(&thread, &attributes, wait_for_lock, &lock) == 0);
    require_root_at(stack + page_size(), 0);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    require_root_at(stack + page_size(), 0);
}

/* glibc guards stacks by advice from 2.42 on. */
CASE(root_beside_guarded_stacks)
{
    collect_beside_a_stack(guard_by_protection);
    collect_beside_a_stack(guard_by_advice);
}

CASE(root_beside_guarded_stacks_where_mincore_fails)
{
    make_call_fail(SYS_mincore, EPERM);
    root_beside_guarded_stacks();
}

CASE(root_beside_guarded_stacks_where_mincore_kills)
{
    make_call_kill(SYS_mincore);
    root_beside_guarded_stacks();
}

/* No page map is asked about a block this small, so it is as on a kernel that flags no guards. */
CASE(root_beside_a_guard_in_a_block_where_mincore_kills)
{
    make_call_kill(SYS_mincore);
    char *block = aligned_alloc(page_size(), 2 * page_size());
    guard_by_advice(block);
    require_root_at(block + page_size(), 0);
    opaque(block);
}

CASE(root_in_what_is_left_of_a_truncated_file)
{
    int fd = file_of(MIB);
    char *shared = memset(map_pages(MIB, MAP_SHARED, fd), 1, MIB);
    char *private = memset(map_pages(MIB, MAP_PRIVATE, fd), 1, MIB);
    REQUIRE(ftruncate(fd, page_size()) == 0);
    require_root_at(private, 0);
    require_root_at(shared, 0);
}

CASE(root_in_a_truncated_file_where_mincore_kills)
{
    make_call_kill(SYS_mincore);
    root_in_what_is_left_of_a_truncated_file();
}

CASE(root_in_vast_posix_shared_memory_where_mincore_kills)
{
    char *start = map_posix_memory(128 * MIB);
    make_call_kill(SYS_mincore);
    require_root_at(start + MIB, 0);
}

/* Reading the reservation would take hours. */
CASE(root_beside_a_vast_reservation)
{
    char *start = mmap(NULL, 1024 * GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        exit_skipped("no room");
    REQUIRE(mprotect(start + GIB, page_size(), PROT_READ | PROT_WRITE) == 0);
    require_root_at(start + GIB, 0);
}

static void require_root_under(char *page, int protection)
{
    struct bait bait = bait_make();
    bait_put(bait, page, 0);
    REQUIRE(mprotect(page, page_size(), protection) == 0);
    require_kept(bait);
    REQUIRE(mprotect(page, page_size(), PROT_READ | PROT_WRITE) == 0);
    explicit_bzero(page, sizeof(void *));
    require_reclaimed(bait);
}

CASE(root_in_a_page_made_read_only)
{
    require_root_under(map_pages(page_size(), MAP_PRIVATE, -1), PROT_READ);
}

CASE(protected_root_in_a_mapping)
{
    require_root_under(map_pages(page_size(), MAP_PRIVATE, -1), PROT_NONE);
}

CASE(protected_root_in_blocks_of_each_tier)
{
    size_t sizes[] = {page_size(), LARGE_SIZE, MAPPED_SIZE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *block = aligned_alloc(page_size(), sizes[i]);
        require_root_under(block, PROT_NONE);
        free(block);
    }
}

CASE(protected_root_under_a_key)
{
    int key = pkey_alloc(0, 0);
    if (key < 0)
        exit_skipped("no protection keys");
    char *page = map_pages(page_size(), MAP_PRIVATE, -1);
    struct bait bait = bait_make();
    bait_put(bait, page, 0);
    REQUIRE(pkey_mprotect(page, page_size(), PROT_READ | PROT_WRITE, key) == 0);
    pkey_set(key, PKEY_DISABLE_ACCESS);
    require_kept(bait);
    REQUIRE(pkey_get(key) == PKEY_DISABLE_ACCESS);
    munmap(page, page_size());
    require_reclaimed(bait);
}

static __attribute__((noinline)) struct bait make_large_bait(void)
{
    return (struct bait){~(uintptr_t)aligned_alloc(page_size(), LARGE_SIZE)};
}

static __attribute__((noinline)) void protect(struct bait bait, int protection)
{
    REQUIRE(mprotect((void *)~bait.complement, page_size(), protection) == 0);
}

static bool is_reclaimed_under(struct bait bait, int protection)
{
    protect(bait, protection);
    scrub();
    collect();
    return gc_stats().reclaimed_bytes >= LARGE_SIZE;
}

CASE(protected_block_is_not_handed_out_again)
{
    static void *volatile first; /* it may start a segment, to which stray numbers often point */
    first = malloc(LARGE_SIZE);
    struct bait bait = make_large_bait();
    REQUIRE(first && !is_reclaimed_under(bait, PROT_NONE));
    REQUIRE(is_reclaimed_under(bait, PROT_READ | PROT_WRITE));
}

static __attribute__((noinline)) void leak_altered(size_t size, void (*alter)(void *, size_t))
{
    void *block = aligned_alloc(size, size);
    REQUIRE(block);
    alter(block, size);
}

static size_t reclaimed_of_leaks(size_t size, size_t count, void (*alter)(void *, size_t))
{
    scrub();
    collect();
    size_t before = gc_stats().reclaimed_bytes;
    for (size_t i = 0; i < count; i++)
        leak_altered(size, alter);
    scrub();
    collect();
    return (gc_stats().reclaimed_bytes - before) / size;
}

static void leave_alone(void *block, size_t size)
{
    (void)block, (void)size;
}

/* The largest size splits a mapping only where the heap's own advice might. */
static void require_never_handed_out(void (*alter)(void *block, size_t size))
{
    enum { COUNT = 4 };
    for (size_t size = 2 * MIB; size >= page_size(); size /= 8) {
        REQUIRE_THAT(reclaimed_of_leaks(size, COUNT, alter) == 0, "%zu bytes", size);
        REQUIRE_THAT(reclaimed_of_leaks(size, COUNT, leave_alone) > 0, "%zu bytes", size);
    }
}

static void guard_last_page(void *block, size_t size)
{
    guard_by_advice((char *)block + size - page_size());
}

CASE(altered_block_with_a_guard_region_is_not_handed_out)
{
    require_never_handed_out(guard_last_page);
}

static void give_a_key(void *block, size_t size)
{
    static int key;
    if (!key && (key = pkey_alloc(0, 0)) < 0)
        exit_skipped("no protection keys");
    REQUIRE(pkey_mprotect(block, size, PROT_READ | PROT_WRITE, key) == 0);
}

CASE(altered_block_with_a_key_is_not_handed_out)
{
    require_never_handed_out(give_a_key);
}

static void keep_from_children(void *block, size_t size)
{
    REQUIRE(madvise(block, size, MADV_DONTFORK) == 0);
}

static void wipe_in_children(void *block, size_t size)
{
    REQUIRE(madvise(block, size, MADV_WIPEONFORK) == 0);
}

CASE(altered_block_that_children_lack_is_not_handed_out)
{
    require_never_handed_out(keep_from_children);
}

CASE(altered_block_that_children_see_wiped_is_not_handed_out)
{
    require_never_handed_out(wipe_in_children);
}

static volatile sig_atomic_t faults_seen;

static void count_fault(int number)
{
    (void)number;
    faults_seen++;
}

CASE(protected_page_is_no_business_of_the_programs_handler)
{
    signal(SIGSEGV, count_fault);
    require_root_under(map_pages(page_size(), MAP_PRIVATE, -1), PROT_NONE);
    REQUIRE(faults_seen == 0);
    raise(SIGSEGV);
    REQUIRE(faults_seen == 1);
}

static void collect_beside_an_unreadable_page(void *unused)
{
    (void)unused;
    char *page = memset(map_pages(page_size(), MAP_PRIVATE, -1), 1, page_size());
    struct bait bait = bait_make();
    mprotect(page, page_size(), PROT_NONE);
    make_call_fail(SYS_pread64, EACCES);
    REQUIRE(!smm_gc_collect() && bait_is_intact(bait));
    munmap(page, page_size());
    require_reclaimed(bait);
}

CASE(doubt_about_an_unreadable_page_reclaims_nothing)
{
    require_complaint(collect_beside_an_unreadable_page, "some memory could not be read");
}

/* A mincore that succeeds and writes nothing makes every page seem to be in swap. */
CASE(doubt_about_an_unreadable_page_in_swap_reclaims_nothing)
{
    make_call_fail(SYS_mincore, 0);
    doubt_about_an_unreadable_page_reclaims_nothing();
}

static void collect_with_no_descriptor(void *unused)
{
    (void)unused;
    struct rlimit limit;
    struct bait bait = bait_make();
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    REQUIRE(!smm_gc_collect() && bait_is_intact(bait));
    setrlimit(RLIMIT_NOFILE, &limit);
    require_reclaimed(bait);
}

CASE(doubt_for_lack_of_descriptors_reclaims_nothing)
{
    require_complaint(collect_with_no_descriptor, "/proc cannot be read");
}

static void serve_missing_pages(void *start, size_t bytes)
{
    int fd = (int)syscall(SYS_userfaultfd, 0);
    struct uffdio_register area = {.range = {(uintptr_t)start, bytes},
                                   .mode = UFFDIO_REGISTER_MODE_MISSING};
    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0 ||
        ioctl(fd, UFFDIO_REGISTER, &area) != 0)
        exit_skipped("there is no userfaultfd");
}

/* Whoever serves such pages may be one of the stopped threads. */
CASE(root_beside_pages_that_the_program_has_yet_to_serve)
{
    size_t bytes = 4 * page_size();
    char *block = memset(aligned_alloc(page_size(), bytes), 0, bytes);
    REQUIRE(madvise(block, bytes - page_size(), MADV_DONTNEED) == 0);
    serve_missing_pages(block, bytes);
    require_root_at(block + bytes - page_size(), 0);
}

/* Without mincore, nothing tells such a page from a missing one. */
CASE(doubt_is_needless_for_a_served_page_that_is_not_mapped)
{
    char *start = map_pages(2 * page_size(), MAP_SHARED, -1);
    struct bait bait = bait_make();
    bait_put(bait, start, 0);
    REQUIRE(madvise(start, page_size(), MADV_DONTNEED) == 0);
    serve_missing_pages(start, 2 * page_size());
    require_kept(bait);
}
