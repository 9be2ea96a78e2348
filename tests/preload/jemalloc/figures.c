/* What mallctl tells. Cases that begin with `both` run on jemalloc too. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "tests/preload/jemalloc/control.h"
#include "tests/support/process.h"

static void require_read_only(const char *name, size_t size)
{
    uint64_t value = 0;
    control_read(name, &value, size);
    REQUIRE_THAT(control(name, NULL, 0, &value, size) == EPERM, "%s", name);
    REQUIRE_THAT(control(name, &value, size / 2, NULL, 0) == EINVAL, "%s", name);
    REQUIRE_THAT(size != sizeof(bool) || value <= 1, "%s", name);
}

CASE(both_tell_how_they_were_built_and_started)
{
    static const char *const truths[] = {
        "config.cache_oblivious", "config.debug", "config.fill",
        "config.lazy_lock",       "config.prof",  "config.prof_libgcc",
        "config.prof_libunwind",  "config.stats", "config.utrace",
        "config.xmalloc",         "opt.retain",   "opt.tcache"};
    static const char *const falsehoods[] = {
        "opt.abort", "opt.abort_conf",  "opt.background_thread",
        "opt.prof",  "opt.stats_print", "opt.zero"};
    static const char *const words[][2] = {{"config.malloc_conf", ""},
                                           {"opt.dss", ""},
                                           {"opt.junk", "false"},
                                           {"opt.metadata_thp", "disabled"},
                                           {"opt.percpu_arena", "disabled"},
                                           {"opt.thp", "default"},
                                           {"opt.zero_realloc", "free"},
                                           {"version", "5."}};
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        require_read_only(truths[i], sizeof(bool));
    for (size_t i = 0; i < COUNT_OF(falsehoods); i++) {
        require_read_only(falsehoods[i], sizeof(bool));
        REQUIRE_THAT(!READ(bool, falsehoods[i]), "%s", falsehoods[i]);
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        require_read_only(words[i][0], sizeof(char *));
        REQUIRE_THAT(strncmp(READ(char *, words[i][0]), words[i][1], strlen(words[i][1])) == 0,
                     "%s", words[i][0]);
    }
    REQUIRE(READ(bool, "config.stats") &&
            READ(size_t, "opt.tcache_max") == READ(size_t, "arenas.tcache_max"));
    REQUIRE(READ(size_t, "arenas.page") == page_size() && READ(size_t, "arenas.quantum") == 16);
    REQUIRE(READ(unsigned, "arenas.nhbins") >= READ(unsigned, "arenas.nbins"));
    REQUIRE(READ(size_t, "stats.background_thread.num_threads") == thread_count() - 1);
}

CASE(both_answer_mistakes_alike)
{
    static const char *const unknown[] = {
        ".",           "stats",         "stats.",           "stats.nothing",
        "arena.purge", "arena.x.purge", "arena.4098.purge", "arenas.bin.999.size",
        "Epoch"};
    size_t value = 7, size = sizeof value, mib[4], depth = COUNT_OF(mib);
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        REQUIRE_THAT(mallctl(unknown[i], &value, &size, NULL, 0) == ENOENT, "%s", unknown[i]);
    REQUIRE(mallctlnametomib("stats", mib, &depth) == 0 && depth == 1);
    REQUIRE(mallctlbymib(mib, depth, NULL, NULL, NULL, 0) == ENOENT);
    REQUIRE(control("thread.tcache.flush", &value, size, NULL, 0) == EPERM);
    REQUIRE(control("tcache.flush", &value, sizeof(unsigned), NULL, 0) == EPERM);
    REQUIRE(TRY_ACT("tcache.destroy") == EINVAL && TRY_WRITE(unsigned, "epoch", 1) == EINVAL);
    REQUIRE(control("experimental.utilization.query", &value, size, mib, size) == EINVAL);
    REQUIRE(control("experimental.utilization.batch_query", &value, size, mib, size) == EINVAL);
}

CASE(both_remember_hints)
{
    WRITE(size_t, "max_background_threads", 1);
    WRITE(bool, "background_thread", true);
    WRITE(size_t, "arena.0.retain_grow_limit", GIB);
    REQUIRE(READ(bool, "background_thread") && READ(size_t, "max_background_threads") == 1);
    REQUIRE(READ(size_t, "arena.#.retain_grow_limit") == GIB);
}

CASE(both_caches_have_numbers_and_can_be_flushed)
{
    unsigned first = READ(unsigned, "tcache.create"), second = READ(unsigned, "tcache.create");
    int flags = (use_new_arena() & ~MALLOCX_TCACHE_BITS) | (int)(second + 2) << 8;
    sdallocx(mallocx(100, flags), 100, flags);
    WRITE(unsigned, "tcache.flush", second);
    REQUIRE(first != second && allocated_in_arena() == 0);
    WRITE(unsigned, "tcache.destroy", second);
    REQUIRE(READ(unsigned, "tcache.create") == second);
    ACT("thread.tcache.flush");
    ACT("thread.idle");
}

CASE(both_totals_are_as_of_the_epoch_and_add_up)
{
    int flags = use_new_arena();
    size_t created = arena, page = READ(size_t, "arenas.page");
    next_epoch();
    uint64_t epoch = READ(uint64_t, "epoch");
    size_t before = READ(size_t, "stats.allocated");
    for (size_t i = 0; i < 100; i++)
        REQUIRE(mallocx(i % 10 ? 4096 : MIB, flags));
    REQUIRE(READ(size_t, "stats.allocated") == before);
    next_epoch();
    REQUIRE(READ(uint64_t, "epoch") == epoch + 1);
    size_t small = READ(size_t, "stats.arenas.#.small.allocated"),
           large = READ(size_t, "stats.arenas.#.large.allocated");
    REQUIRE(small == 90 * nallocx(4096, 0) && large == 10 * nallocx(MIB, 0));
    REQUIRE(READ(size_t, "stats.allocated") == before + small + large);
    REQUIRE(READ(size_t, "stats.arenas.#.pactive") * page >= small + large);
    REQUIRE(READ(size_t, "stats.allocated") <= READ(size_t, "stats.active") &&
            READ(size_t, "stats.metadata") > 0);
    REQUIRE(READ(size_t, "stats.active") <= READ(size_t, "stats.resident"));
    REQUIRE(READ(size_t, "stats.active") < READ(size_t, "stats.mapped"));
    static const char *const sums[] = {
        "stats.arenas.#.pactive",         "stats.arenas.#.pdirty",
        "stats.arenas.#.pmuzzy",          "stats.arenas.#.resident",
        "stats.arenas.#.mapped",          "stats.arenas.#.retained",
        "stats.arenas.#.small.allocated", "stats.arenas.#.large.allocated"};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        size_t sum = 0;
        for (arena = 0; arena <= created; arena++)
            sum += READ(bool, "arena.#.initialized") ? READ(size_t, sums[i]) : 0;
        size_t above_the_last = READ(size_t, sums[i]);
        arena = MALLCTL_ARENAS_ALL;
        REQUIRE_THAT(sum == above_the_last && sum == READ(size_t, sums[i]), "%s", sums[i]);
    }
    REQUIRE(READ(size_t, "stats.arenas.#.pactive") == READ(size_t, "stats.active") / page);
    REQUIRE(READ(size_t, "stats.arenas.#.retained") == READ(size_t, "stats.retained"));
}

CASE(both_bins_tell_their_sizes_and_their_use)
{
    int flags = use_new_arena();
    size_t bins = READ(unsigned, "arenas.nbins"), size = 0;
    for (bin = 0; bin < bins; bin++) {
        REQUIRE(READ(size_t, "arenas.bin.%.size") > size);
        size = READ(size_t, "arenas.bin.%.size");
        size_t capacity = READ(uint32_t, "arenas.bin.%.nregs");
        REQUIRE(nallocx(size, 0) == size &&
                capacity * size <= READ(size_t, "arenas.bin.%.slab_size"));
        for (size_t i = 0; i <= capacity; i++)
            REQUIRE(mallocx(size, flags));
        next_epoch();
        REQUIRE(READ(size_t, "stats.arenas.#.bins.%.curregs") == capacity + 1);
        REQUIRE(READ(size_t, "stats.arenas.#.bins.%.curslabs") == 2);
    }
}

CASE(both_tell_how_full_a_blocks_slab_is)
{
    struct {
        void *next_slab;
        size_t free, blocks, bytes, all_free, all_blocks;
    } one;
    static void *blocks[1000];
    size_t both[6];
    int flags = use_new_arena() & (getenv("ANY_MALLOC") ? ~0 : MALLOCX_TCACHE_BITS);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = mallocx(2048, flags);
    void *asked[] = {blocks[500], mallocx(MIB, flags)};
    REQUIRE(control("experimental.utilization.query", &one, sizeof one, asked, sizeof(void *)) ==
            0);
    REQUIRE(one.free == 0 && one.blocks == one.bytes / 2048 &&
            one.all_blocks - one.all_free >= 1000);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (i != 500)
            dallocx(blocks[i], flags);
    REQUIRE(control("experimental.utilization.batch_query", both, sizeof both, asked,
                    sizeof asked) == 0);
    REQUIRE(both[0] == one.blocks - 1 && both[1] == one.blocks && both[2] == one.bytes);
    REQUIRE(both[3] == 0 && both[4] == 1 && both[5] >= MIB);
}

static void *count_own_bytes(void *flags)
{
    const uint64_t *allocated = READ(uint64_t *, "thread.allocatedp"),
                   *freed = READ(uint64_t *, "thread.deallocatedp");
    uint64_t expected = READ(uint64_t, "thread.allocated"),
             held = expected - READ(uint64_t, "thread.deallocated");
    ACT("thread.peak.reset");
    for (size_t i = 0; i < 200 * (size_t)HEAP_TIER_COUNT; i++) {
        size_t size = tier_sizes[i % HEAP_TIER_COUNT];
        void *block = i % 3 == 0   ? malloc(size)
                      : i % 3 == 1 ? calloc(size, 1)
                                   : mallocx(size, (int)(intptr_t)flags);
        expected += malloc_usable_size(block);
        REQUIRE(*allocated == expected && *freed + held + malloc_usable_size(block) == expected);
        block = opaque(realloc(block, 3 * size));
        expected += malloc_usable_size(block);
        free(block);
        REQUIRE(*(volatile const uint64_t *)allocated == expected &&
                *(volatile const uint64_t *)freed + held == expected);
    }
    uint64_t peak = READ(uint64_t, "thread.peak.read");
    REQUIRE_THAT(peak > 2 * LARGE_SIZE && peak < 6 * LARGE_SIZE, "%lu", peak);
    ACT("thread.peak.reset");
    REQUIRE(READ(uint64_t, "thread.peak.read") == 0 &&
            READ(uint64_t, "thread.allocated") == expected);
    return NULL;
}

CASE(both_threads_count_their_own_bytes)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, count_own_bytes, (void *)(intptr_t)use_new_arena()) == 0);
    count_own_bytes(NULL);
    pthread_join(thread, NULL);
}
