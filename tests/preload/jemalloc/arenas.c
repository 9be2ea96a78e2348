/* Arenas, their hooks and their decay. Cases that begin with `both` run on jemalloc too. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/preload/jemalloc/control.h"
#include "tests/support/mapping_flags.h"
#include "tests/support/process.h"
#include "tests/support/stamp.h"

static unsigned arena_of(void *block)
{
    unsigned number;
    REQUIRE(control("arenas.lookup", &number, sizeof number, &block, sizeof block) == 0);
    return number;
}

CASE(both_arenas_come_and_go_and_their_numbers_are_reused)
{
    unsigned first = READ(unsigned, "arenas.narenas");
    REQUIRE(first >= READ(unsigned, "opt.narenas"));
    int flags = use_new_arena();
    REQUIRE(arena == first && READ(unsigned, "arenas.narenas") == first + 1);
    for (size_t i = 0; i < TIER_COUNT; i++)
        REQUIRE(arena_of(mallocx(tier_sizes[i], flags)) == first);
    REQUIRE(allocated_in_arena() > MAPPED_SIZE && READ(bool, "arena.#.initialized"));
    ACT("arena.#.destroy");
    next_epoch();
    REQUIRE(!READ(bool, "arena.#.initialized") && TRY_ACT("arena.#.reset") == EFAULT);
    REQUIRE(control("stats.arenas.#.pactive", NULL, 0, NULL, 0) == ENOENT);
    REQUIRE(use_new_arena() == flags && allocated_in_arena() == 0);
    arena = 0;
    REQUIRE(TRY_ACT("arena.#.reset") == EFAULT && TRY_ACT("arena.#.destroy") == EFAULT);
    arena = first + 2;
    REQUIRE(TRY_ACT("arena.#.purge") == ENOENT &&
            TRY_WRITE(unsigned, "thread.arena", arena) == EFAULT);
}

CASE(both_reset_frees_what_an_arena_holds)
{
    int flags = use_new_arena();
    size_t before = resident_bytes();
    for (size_t round = 0; round < 10; round++) {
        for (size_t i = 0; i < 20000; i++)
            memset(mallocx(1000, flags), 1, 1000);
        REQUIRE(allocated_in_arena() == 20000 * nallocx(1000, flags));
        ACT("arena.#.reset");
        REQUIRE(allocated_in_arena() == 0);
    }
    REQUIRE_THAT(growth(before, resident_bytes()) < 60 * MIB, "%zu", resident_bytes());
}

CASE(both_resizing_moves_a_block_to_the_arena_that_is_named)
{
    int flags = use_new_arena();
    char *block = mallocx(1, 0);
    for (size_t i = 0; i < TIER_COUNT; i++) {
        block = rallocx(block, tier_sizes[i], flags | (i % 2 ? 12 : 0));
        REQUIRE(arena_of(block) == arena && is_aligned(block, i % 2 ? 4096 : 16));
        REQUIRE(i == 0 || stamp_matches(block, tier_sizes[i - 1], 9));
        stamp_write(block, tier_sizes[i], 9);
    }
    dallocx(block, flags);
    REQUIRE(allocated_in_arena() == 0);
}

static void *look_at_own_settings(void *created)
{
    void *block = opaque(malloc(LARGE_SIZE));
    REQUIRE(READ(unsigned, "thread.arena") < (uintptr_t)created &&
            arena_of(block) < (uintptr_t)created);
    REQUIRE(READ(bool, "thread.tcache.enabled"));
    WRITE(unsigned, "thread.arena", (uintptr_t)created);
    free(block);
    return NULL;
}

CASE(both_each_thread_has_its_own_arena)
{
    unsigned usual = READ(unsigned, "thread.arena"), old;
    pthread_t thread;
    use_new_arena();
    WRITE(bool, "thread.tcache.enabled", false);
    REQUIRE(pthread_create(&thread, NULL, look_at_own_settings, (void *)arena) == 0);
    REQUIRE(control("thread.arena", &old, sizeof old, &(unsigned){arena}, sizeof old) == 0 &&
            old == usual);
    void *blocks[] = {malloc(10), calloc(1, SMALL_SIZE), memalign(4096, 100),
                      realloc(opaque(NULL), LARGE_SIZE)};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        REQUIRE(arena_of(blocks[i]) == arena);
    void *elsewhere = mallocx(10, (int)(usual + 1) << MALLOCX_ARENA_SHIFT);
    REQUIRE(arena_of(elsewhere) == usual && READ(unsigned, "thread.arena") == arena);
    REQUIRE(!READ(bool, "thread.tcache.enabled") && TRY_ACT("arena.#.destroy") == EFAULT);
    WRITE(unsigned, "thread.arena", usual);
    pthread_join(thread, NULL);
    ACT("arena.#.destroy");
    free(elsewhere);
}

static struct extent_hooks own_hooks, *usual_hooks;

static void *alloc_undumped(struct extent_hooks *hooks, void *address, size_t size,
                            size_t alignment, bool *zero, bool *commit, unsigned number)
{
    void *start = usual_hooks->alloc(hooks, address, size, alignment, zero, commit, number);
    REQUIRE(hooks == &own_hooks && (!start || madvise(start, size, MADV_DONTDUMP) == 0));
    return start;
}

CASE(both_hooks_keep_an_arena_out_of_core_dumps)
{
    for (size_t is_given_at_once = 0; is_given_at_once < 2; is_given_at_once++) {
        int flags = use_new_arena();
        own_hooks = *(usual_hooks = READ(void *, "arena.#.extent_hooks"));
        own_hooks.alloc = alloc_undumped;
        unsigned number = arena;
        if (is_given_at_once)
            REQUIRE(control("arenas.create", &number, sizeof number, &(void *){&own_hooks},
                            sizeof(void *)) == 0);
        else
            WRITE(void *, "arena.#.extent_hooks", &own_hooks);
        flags += (int)(number - arena) << MALLOCX_ARENA_SHIFT;
        arena = number;
        REQUIRE(READ(void *, "arena.#.extent_hooks") == &own_hooks);
        for (size_t i = 0; i < TIER_COUNT; i++) {
            char *secret = mallocx(tier_sizes[i], flags), *open = mallocx(tier_sizes[i], 0);
            REQUIRE(!is_dumped(secret) && !is_dumped(secret + tier_sizes[i] - 1) &&
                    is_dumped(open));
            dallocx(secret, flags);
            free(open);
        }
        ACT("arena.#.destroy");
    }
}

static void *alloc_own(struct extent_hooks *hooks, void *address, size_t size, size_t alignment,
                       bool *zero, bool *commit, unsigned number)
{
    static char memory[4096];
    return address ? usual_hooks->alloc(hooks, address, size, alignment, zero, commit, number)
                   : memory;
}

CASE(mallctl_refuses_hooks_that_it_cannot_serve)
{
    use_new_arena();
    own_hooks = *(usual_hooks = READ(void *, "arena.#.extent_hooks"));
    own_hooks.others[0] = abort;
    REQUIRE(TRY_WRITE(void *, "arena.#.extent_hooks", &own_hooks) == EINVAL);
    own_hooks = (struct extent_hooks){.alloc = alloc_own};
    REQUIRE(TRY_WRITE(void *, "arena.#.extent_hooks", &own_hooks) == EINVAL);
    REQUIRE(TRY_WRITE(void *, "arenas.create", &own_hooks) == EINVAL);
    REQUIRE(READ(void *, "arena.#.extent_hooks") == usual_hooks);
    REQUIRE(TRY_WRITE(void *, "arena.0.extent_hooks", usual_hooks) == EFAULT);
    arena++;
    REQUIRE(!READ(bool, "arena.#.initialized"));
}

static size_t hooked_bytes;

static void *alloc_with_a_record(struct extent_hooks *hooks, void *address, size_t size,
                                 size_t alignment, bool *zero, bool *commit, unsigned number)
{
    use_every_tier(malloc, free);
    hooked_bytes += size;
    return alloc_undumped(hooks, address, size, alignment, zero, commit, number);
}

CASE(mallctl_hooks_see_all_new_memory_and_may_allocate)
{
    int flags = use_new_arena();
    own_hooks = *(usual_hooks = READ(void *, "arena.#.extent_hooks"));
    own_hooks.alloc = alloc_with_a_record;
    char *block = mallocx(LARGE_SIZE, flags);
    WRITE(void *, "arena.#.extent_hooks", &own_hooks);
    WRITE(unsigned, "thread.arena", arena);
    for (size_t size = 2 * LARGE_SIZE; size < 400 * MIB; size *= 2) {
        REQUIRE(xallocx(block, size, 0, 0) < size || !is_dumped(block + size - 1));
        REQUIRE(!is_dumped((block = rallocx(block, size, 0)) + size - 1) && hooked_bytes >= size);
    }
    for (size_t i = 0; i < 20 * (size_t)TIER_COUNT; i++)
        REQUIRE(!is_dumped(mallocx(tier_sizes[i % TIER_COUNT], flags)));
    REQUIRE(smm_heap_check() == 0);
}

/* Returns what stays resident of so many bytes. */
static size_t use_and_free(int flags, size_t bytes)
{
    static void *blocks[100000];
    size_t before = resident_bytes();
    for (size_t i = 0; i < bytes / 4000; i++)
        memset(blocks[i] = mallocx(4000, flags), 1, 4000);
    for (size_t i = 0; i < bytes / 4000; i++)
        dallocx(blocks[i], flags);
    return growth(before, resident_bytes());
}

CASE(both_purge_gives_free_pages_back)
{
    int flags = use_new_arena();
    const size_t arenas[] = {arena, READ(unsigned, "arenas.narenas"), MALLCTL_ARENAS_ALL};
    for (size_t i = 0; i < COUNT_OF(arenas); i++) {
        size_t before = resident_bytes();
        REQUIRE(use_and_free(flags, 20 * MIB) > 12 * MIB);
        arena = arenas[i];
        ACT("arena.#.purge");
        REQUIRE(growth(before, resident_bytes()) < 4 * MIB);
    }
}

CASE(both_decay_times_decide_what_stays)
{
    size_t before = resident_bytes();
    arena = READ(unsigned, "thread.arena");
    REQUIRE(READ(ssize_t, "arena.#.dirty_decay_ms") == READ(ssize_t, "opt.dirty_decay_ms"));
    REQUIRE(READ(ssize_t, "arena.#.muzzy_decay_ms") == READ(ssize_t, "opt.muzzy_decay_ms"));
    REQUIRE(TRY_WRITE(ssize_t, "arena.#.dirty_decay_ms", -2) == EFAULT);
    WRITE(ssize_t, "arena.#.dirty_decay_ms", -1);
    REQUIRE(use_and_free(0, 200 * MIB) > 190 * MIB);
    ACT("arena.#.decay");
    REQUIRE(resident_bytes() > 190 * MIB);
    WRITE(ssize_t, "arena.#.dirty_decay_ms", 0);
    REQUIRE_THAT(growth(before, resident_bytes()) < 12 * MIB, "%zu", resident_bytes());
    REQUIRE(use_and_free(0, 30 * MIB) < 4 * MIB);
}

CASE(both_new_arenas_get_their_own_decay_times)
{
    ssize_t usual = READ(ssize_t, "arenas.dirty_decay_ms");
    WRITE(ssize_t, "arenas.dirty_decay_ms", 0);
    WRITE(ssize_t, "arenas.muzzy_decay_ms", 7);
    int flags = use_new_arena();
    REQUIRE(READ(ssize_t, "arena.#.dirty_decay_ms") == 0 &&
            READ(ssize_t, "arena.#.muzzy_decay_ms") == 7);
    WRITE(ssize_t, "arena.#.muzzy_decay_ms", 0);
    REQUIRE(READ(ssize_t, "arena.0.dirty_decay_ms") == usual &&
            use_and_free(flags, 30 * MIB) < 4 * MIB);
    ACT("arena.#.destroy");
    REQUIRE(use_and_free(0, 20 * MIB) > 12 * MIB);
}
