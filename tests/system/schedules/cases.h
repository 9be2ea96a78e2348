/* A case sets its scene, calls schedule_run(), and then checks what must hold. */
#ifndef TESTS_SYSTEM_SCHEDULES_CASES_H
#define TESTS_SYSTEM_SCHEDULES_CASES_H

#include "tests/support/require.h"
#include "tests/system/schedules/scheduler.h"

/* clang-format off */
#define EACH_CASE(X) \
    X(toy_counters) X(toy_lockers) X(toy_race_in_a_shared_word) X(toy_race_with_an_atomic) \
    X(free_against_collecting) X(two_frees_at_once) X(batch_is_reused) X(sleeper_wakes) \
    X(office_against_its_flush) X(two_senders_open_a_batch) \
    X(purge_against_take) X(unmapping_against_take) \
    X(two_threads_grow) X(two_threads_open_a_leaf) X(page_crowd) \
    X(two_threads_begin_a_huge_page) X(two_threads_map) X(two_threads_start) \
    X(two_threads_add_a_shared_slab) X(remapping_against_growth) X(two_blocks_outgrow) \
    X(making_way_against_reuse) X(last_pages_against_start) \
    X(ceding_against_take) X(two_threads_keep) \
    X(adoption_against_unmapping) X(alteration_against_free) \
    X(slab_purge_against_last_free) X(slab_purge_against_refill) \
    X(slab_purge_against_restored_entry) \
    X(eviction_against_waking) X(eviction_against_a_stopped_clock) X(eviction_against_exit) \
    X(hand_over_against_free) X(two_adopters) \
    X(exit_against_free) X(exit_against_start) X(death_against_start) \
    X(exit_against_free_and_start) \
    X(heap_crowd) \
    X(two_markers_on_a_fork) X(two_markers_on_a_diamond) X(four_markers_on_a_tangle)
/* clang-format on */

#define DECLARE_CASE(name) void name(void);
EACH_CASE(DECLARE_CASE)

#define ACTOR(first, then) ((struct actor){.prepare = (first), .act = (then)})
#define LEAVER(first, then) ((struct actor){.prepare = (first), .act = (then), .exits = true})

/* The arguments for schedule_run(). */
#define CAST(...) (struct actor[]){__VA_ARGS__}, COUNT_OF(((struct actor[]){__VA_ARGS__}))

/* For a case that can end in several ways, numbered below 64. The ways are counted. */
void note_outcome(size_t outcome);

#endif
