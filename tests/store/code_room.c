/* The room in a code cache: its limit, what is evicted, and processes that fill it together. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/store/generator.h"

UNIT_TEST(the_least_recently_used_go_and_running_code_stays)
{
    smm_code_cache *cache = open_cache(2 * MIB);
    smm_code *first = get(cache, 0, 9000);
    for (long number = 1; number < 1000; number++) {
        call(get(cache, number, 9000), 0);
        call(get(cache, 1, 9000), 0);
        assert_in_range(file_size(CACHE), 0, 2 * MIB);
    }
    assert_true(call(first, -8) == 8 && stats_of(cache).evictions > 700);
    MUST(smm_code_close(cache) && (cache = open_cache(2 * MIB)));
    assert_true(!find(cache, 0) && !find(cache, 700) && *smm_code_counters(find(cache, 1)) == 1000);
    for (long number = 950; number < 1000; number++)
        assert_int_equal(*smm_code_counters(find(cache, number)), 1);
    MUST(smm_code_close(cache) && smm_code_close(open_cache(MIB)));
    assert_in_range(file_size(CACHE), 0, MIB);
}

/* Until another entry lies where entry 0 did. */
static void displace_the_first(void *inherited)
{
    MUST_FAIL(find(inherited, 0), ENDED, "parent");
    smm_code_cache *cache;
    MUST(smm_code_close(inherited) && (cache = open_cache(MIB)));
    char *old = smm_code_address(find(cache, 0)), *now = NULL;
    MUST(smm_code_close(cache));
    for (long number = 1; now != old; number++) {
        REQUIRE(number < 20);
        now = smm_code_address(get(cache = open_cache(MIB), number, 200000));
        MUST(smm_code_close(cache));
    }
}

UNIT_TEST(an_entry_at_an_evicted_ones_address_does_not_replace_it_under_a_process)
{
    smm_code_cache *cache = open_cache(MIB);
    MUST(get(cache, 0, 200000) && smm_code_close(cache));
    smm_code *old = find(cache = open_cache(MIB), 0);
    child_run(displace_the_first, cache);
    for (long number = 1; number < 20; number++)
        find(cache, number);
    assert_int_equal(stats_of(cache).stale, 1);
    assert_true(call(old, -2) == 2 && *(long *)smm_code_data(old) == 0 &&
                *smm_code_counters(old) == 1);
    MUST(smm_code_close(cache));
}

enum { PROCESSES = 6, ENTRIES = 300 };

static void use_all(size_t stream, size_t limit, size_t data_bytes)
{
    struct random random = random_create(stream);
    smm_code_cache *cache = open_cache(limit);
    for (long i = 0; i < ENTRIES; i++) {
        REQUIRE(call(get(cache, (i + 50 * (long)stream) % ENTRIES, data_bytes), -i) == i);
        if (random_below(&random, 60) == 0)
            MUST(smm_code_save(cache));
    }
    MUST(smm_code_close(cache));
}

UNIT_TEST(processes_accumulate_one_copy_of_each_and_lose_no_count)
{
    pid_t children[PROCESSES];
    for (size_t i = 0; i < PROCESSES; i++)
        if ((children[i] = fork()) == 0)
            use_all(i, 0, 500), _exit(0);
    for (size_t i = 0; i < PROCESSES; i++)
        child_await_success(children[i]);
    smm_code_cache *cache = open_cache(0);
    for (long number = 0; number < ENTRIES; number++)
        assert_int_equal(*smm_code_counters(get(cache, number, 0)), PROCESSES);
    assert_true(stats_of(cache).entries == ENTRIES && stats_of(cache).misses == 0);
    MUST(smm_code_close(cache));
}

UNIT_TEST(processes_that_evict_and_are_killed_leave_a_sound_cache)
{
    struct random random = random_create(0);
    for (size_t round = 0; round < 8; round++) {
        pid_t children[2];
        for (size_t i = 0; i < 2; i++)
            if ((children[i] = fork()) == 0)
                use_all(round + i, MIB, 5000), _exit(0);
        usleep(random_below(&random, 30000));
        kill(children[0], SIGKILL);
        waitpid(children[0], NULL, 0);
        child_await_success(children[1]);
    }
    smm_store *store;
    struct smm_store_findings found;
    MUST((store = smm_store_open(CACHE, SMM_STORE_ANY_SCHEMA, NULL, 0)) &&
         smm_store_check(store, &found, sizeof found));
    assert_int_equal(found.unreachable_blocks, 0);
    smm_store_close(store);
}

UNIT_TEST(a_small_limit_holds_at_high_addresses)
{
    smm_code_cache *cache = open_cache(MIB);
    struct smm_code_plan plan = {.code_bytes = 250000};
    smm_code *drafts[3000];
    for (size_t i = 0; i < COUNT_OF(drafts); i++)
        MUST(drafts[i] = smm_code_begin(cache, &(struct smm_code_key){0}, &plan, sizeof plan));
    MUST(get(cache, 1, 0) && smm_code_save(cache) && stats_of(cache).entries == 1);
    assert_in_range(file_size(CACHE), 0, MIB);
    for (size_t i = 0; i < COUNT_OF(drafts); i++)
        smm_code_discard(drafts[i]);
    MUST(smm_code_close(cache));
}

UNIT_TEST(the_limit_holds_for_entries_that_are_mostly_counters)
{
    size_t limit = MIB + 48 * KIB;
    struct random random = random_create(0);
    smm_code_cache *cache = open_cache(limit);
    for (long number = 0; number < 60; number++) {
        struct smm_code_key key = key_for(&number);
        struct smm_code_plan plan = {.code_bytes = 1, .data_bytes = random_below(&random, 12000)};
        if (number % 2)
            plan.counter_count = (limit / 4 - 12100) / sizeof(uint64_t);
        else
            plan.data_bytes *= 5;
        MUST(smm_code_publish(smm_code_begin(cache, &key, &plan, sizeof plan), "", 1) &&
             smm_code_save(cache));
        assert_in_range(file_size(CACHE), 0, limit);
    }
    MUST(smm_code_close(cache));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_least_recently_used_go_and_running_code_stays),
        STORE_TEST(an_entry_at_an_evicted_ones_address_does_not_replace_it_under_a_process),
        STORE_TEST(processes_accumulate_one_copy_of_each_and_lose_no_count),
        STORE_TEST(processes_that_evict_and_are_killed_leave_a_sound_cache),
        STORE_TEST(a_small_limit_holds_at_high_addresses),
        STORE_TEST(the_limit_holds_for_entries_that_are_mostly_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
