/* Limits on address space and on writable memory, and running out of either. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "tests/support/case.h"
#include "tests/support/process.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

static void set_limit(int resource, size_t bytes)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){bytes, bytes}) == 0);
}

/* Blocks linked through their first word. */
struct hoard {
    void *first;
    size_t bytes;
};

static void hoard_until_refused(struct hoard *hoard, size_t size)
{
    for (;;) {
        errno = 0;
        void **block = malloc(size);
        if (!block)
            break;
        *block = hoard->first;
        hoard->first = block;
        hoard->bytes += size;
    }
    REQUIRE_THAT(errno == ENOMEM, "malloc(%zu) failed with errno %d", size, errno);
}

static void hoard_free(struct hoard *hoard)
{
    while (hoard->first) {
        void **block = hoard->first;
        hoard->first = *block;
        free(block);
    }
}

static size_t bytes_available_as(size_t size)
{
    struct hoard hoard = {0};
    hoard_until_refused(&hoard, size);
    hoard_free(&hoard);
    return hoard.bytes;
}

static void start_under_256_mib(int resource)
{
    if (!case_was_restarted()) {
        set_limit(resource, 256 * MIB);
        case_restart();
    }
    size_t usable = bytes_available_as(30000);
    REQUIRE_THAT(usable >= 128 * MIB, "only %zu MiB are usable", usable / MIB);
    void *whole = malloc(128 * MIB);
    REQUIRE_THAT(whole, "%zu MiB were freed, yet 128 MiB are refused", usable / MIB);
    free(whole);
}

CASE(address_space_limit)
{
    start_under_256_mib(RLIMIT_AS);
}

/* This limit counts what strict overcommit counts: private writable mappings. */
CASE(data_limit)
{
    start_under_256_mib(RLIMIT_DATA);
}

CASE(tight_address_space_limit_is_used_up)
{
    set_limit(RLIMIT_AS, address_space_bytes() + 12 * MIB);
    size_t usable = bytes_available_as(MEDIUM_SIZE);
    REQUIRE_THAT(usable >= 6 * MIB, "only %zu KiB of 12 MiB are usable", usable / KIB);
}

CASE(address_space_limit_needs_no_room_for_two_copies)
{
    enum { OLD = 30 * MIB, NEW = 48 * MIB };
    char *before = opaque(malloc(MIB)), *block = opaque(malloc(OLD)),
         *after = opaque(malloc(3 * MIB));
    for (size_t at = 0; at < OLD; at += 1000)
        block[at] = (char)(at % 251);
    set_limit(RLIMIT_AS, address_space_bytes() + (NEW - OLD) + 6 * MIB);
    REQUIRE(!opaque(realloc(opaque(block), 2 * (size_t)NEW)));
    REQUIRE((block = realloc(block, NEW)));
    for (size_t at = 0; at < OLD; at += 1000)
        REQUIRE(block[at] == (char)(at % 251));
    free(memset(block, 1, NEW));
    use_every_tier(malloc, free);
    free(before);
    free(after);
}

CASE(address_space_limit_leaves_freed_memory_to_mmap)
{
    set_limit(RLIMIT_AS, address_space_bytes() + 48 * MIB);
    free(memset(opaque(malloc(30 * MIB)), 1, 30 * MIB));
    REQUIRE(mmap(NULL, 30 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* libc maps the stack without calling the mmap that we wrap. */
static void require_room_for_a_stack(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstacksize(&attributes, bytes) == 0);
    REQUIRE_THAT(pthread_create(&thread, &attributes, do_nothing, NULL) == 0,
                 "no stack of %zu MiB, with %zu MiB mapped", bytes / MIB,
                 address_space_bytes() / MIB);
    thread_join(thread);
}

CASE(address_space_limit_leaves_a_freed_buffer_to_libc)
{
    set_limit(RLIMIT_AS, address_space_bytes() + 48 * MIB);
    free(memset(opaque(malloc(24 * MIB)), 1, 24 * MIB));
    require_room_for_a_stack(36 * MIB);
}

CASE(data_limit_leaves_freed_blocks_to_libc)
{
    struct block_set set = block_set_create(malloc, free, 4 * KIB, 24 * MIB);
    size_t limit = writable_bytes() + 48 * MIB;
    REQUIRE(prlimit(0, RLIMIT_DATA, &(struct rlimit){limit, limit}, NULL) == 0);
    block_set_allocate(&set);
    block_set_free(&set);
    require_room_for_a_stack(36 * MIB);
}

/* Without a limit, the heap maps a quarter more than it needs. */
CASE(inherited_limit_leaves_the_rest_to_libc)
{
    if (!case_was_restarted()) {
        set_limit(RLIMIT_AS, 512 * MIB);
        case_restart();
    }
    struct block_set set = block_set_create(malloc, free, 64 * KIB, 400 * MIB);
    size_t before = address_space_bytes(), most_spare = 0;
    for (size_t i = 0; i < set.count; i++) {
        REQUIRE((set.blocks[i] = malloc(63 * KIB)));
        size_t spare = i % 16 ? 0 : growth(before + i * 64 * KIB, address_space_bytes());
        most_spare = spare > most_spare ? spare : most_spare;
    }
    REQUIRE_THAT(most_spare <= 512 * MIB / 64 + 4 * MIB, "%zu MiB were spare", most_spare / MIB);
    require_room_for_a_stack(500 * MIB - 400 * MIB - before);
}

/* A core dump, mlockall and strict overcommit each pay for what is mapped. */
CASE(start_is_modest)
{
    REQUIRE_THAT(address_space_bytes() < 128 * MIB, "%zu MiB mapped", address_space_bytes() / MIB);
    REQUIRE_THAT(writable_bytes() < 16 * MIB, "%zu MiB writable", writable_bytes() / MIB);
}

/* Each GiB has tables of its own. Where the heap begins is left to chance in every run. */
CASE(start_leaves_room_in_its_gigabyte)
{
    char *first = opaque(malloc(MIB));
    REQUIRE(heap_stats().live_bytes == 0 || (size_t)first % (1024 * MIB) < 800 * MIB);
    free(first);
}

static bool was_refused(void *block)
{
    bool refused = !block && errno == ENOMEM;
    free(block);
    errno = 0;
    return refused;
}

static void require_every_entry_to_refuse(size_t size, char *kept)
{
    void *block = NULL;
    errno = 0;
    REQUIRE(was_refused(calloc(1, size)));
    REQUIRE(was_refused(aligned_alloc(16, size)));
    REQUIRE(posix_memalign(&block, 16, size) == ENOMEM);
    REQUIRE(was_refused(realloc(opaque(kept), size)));
    REQUIRE(strcmp(kept, "kept") == 0);
}

static void run_out_in_every_tier(int resource, size_t in_use)
{
    char *kept = strdup("kept");
    set_limit(resource, in_use + 48 * MIB);
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        size_t size = tier_sizes[tier];
        struct hoard hoard = {0};
        hoard_until_refused(&hoard, size);
        REQUIRE_THAT(hoard.bytes >= 24 * MIB, "only %zu KiB as blocks of %zu", hoard.bytes / KIB,
                     size);
        require_every_entry_to_refuse(size, kept);
        hoard_free(&hoard);
    }
    use_every_tier(malloc, free);
    free(kept);
}

CASE(out_of_address_space_in_every_tier)
{
    run_out_in_every_tier(RLIMIT_AS, address_space_bytes());
}

CASE(out_of_writable_memory_in_every_tier)
{
    run_out_in_every_tier(RLIMIT_DATA, writable_bytes());
}

static sem_t memory_is_gone;

static void *arrive_when_memory_is_gone(void *hoard)
{
    sem_wait(&memory_is_gone);
    hoard_until_refused(hoard, MINI_SIZE);
    hoard_free(hoard);
    void *block = malloc(MINI_SIZE);
    REQUIRE(block);
    return block;
}

/* There is no room for the new thread's own bookkeeping either. */
CASE(first_calls_of_a_thread_when_out_of_memory)
{
    struct hoard hoard = {0};
    sem_init(&memory_is_gone, 0, 0);
    pthread_t latecomer = thread_start(arrive_when_memory_is_gone, &hoard);
    set_limit(RLIMIT_DATA, writable_bytes() + 8 * MIB);
    for (size_t tier = HEAP_TIER_COUNT; tier-- > 0;)
        hoard_until_refused(&hoard, tier_sizes[tier]);
    while (mmap(NULL, page_size(), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        continue;
    sem_post(&memory_is_gone);
    free(thread_join(latecomer));
}

/* With MAP_NORESERVE it would succeed, and the program be killed later. */
CASE(absurd_request_fails_as_in_glibc)
{
    struct sysinfo machine;
    REQUIRE(sysinfo(&machine) == 0);
    size_t size = 4 * (machine.totalram + machine.totalswap) * machine.mem_unit;
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        exit_skipped("the kernel overcommits without bound");

    void *mapped = malloc(MAPPED_SIZE);
    size_t before = address_space_bytes();
    errno = 0;
    REQUIRE(was_refused(malloc(size)));
    REQUIRE(was_refused(calloc(1, size)));
    REQUIRE(was_refused(memalign(4 * MIB, size)));
    REQUIRE(was_refused(realloc(opaque(mapped), size)));
    REQUIRE(growth(before, address_space_bytes()) < 256 * MIB);
    free(mapped);
    use_every_tier(malloc, free);
}

CASE(locked_reserve_makes_way)
{
    if (mlockall(MCL_FUTURE) != 0)
        exit_skipped("may not lock memory");
    struct block_set set = block_set_create(malloc, free, MIB, 30 * MIB);
    void *probe = mmap(NULL, 48 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        exit_skipped("may not lock 48 MiB");
    munmap(probe, 48 * MIB);
    set_limit(RLIMIT_AS, address_space_bytes() + 48 * MIB);
    block_set_allocate(&set);
    block_set_free(&set);
    void *block = malloc(MAPPED_SIZE);
    REQUIRE(block);
    free(block);
}

CASE(realloc_grows_to_the_limit)
{
    void *block = malloc(64 * MIB);
    set_limit(RLIMIT_AS, address_space_bytes() + MIB);
    void *grown = realloc(block, 64 * MIB + 512 * KIB);
    REQUIRE(grown);
    free(grown);
}

CASE(addresses_stay_in_proportion_without_huge_pages)
{
    make_call_fail(SYS_madvise, EINVAL);
    struct block_set set = block_set_create(malloc, free, KIB, 60 * MIB);
    size_t before = address_space_bytes();
    block_set_allocate(&set);
    size_t taken = growth(before, address_space_bytes());
    REQUIRE_THAT(taken < 90 * MIB, "%zu MiB of addresses", taken / MIB);
}
