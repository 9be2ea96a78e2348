/* Frees that cross threads, blocks that change hands, and threads that exit. */
#include <scalemm.h>
#include <string.h>

#include "heap/threads.h"
#include "tests/schedules/cases.h"

enum { SIZE = 4096, ITEMS = 4, MOST_HELD = 64 };

/* The owner's items, which others free; and what each thread has allocated since. */
static void *items[ITEMS];
static struct {
    void *items[MOST_HELD];
    size_t count;
} held[MOST_ACTORS];

static struct manager *owner;

/* A thread that is new to a class would borrow, and own no block. */
static void attach(size_t actor)
{
    (void)actor;
    current_cache()->never_borrows = true;
}

static void allocate_items(size_t actor)
{
    attach(actor);
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = smm_malloc(SIZE);
    cache_flush(current_cache());
    owner = &current_cache()->manager;
}

static void allocate_one(size_t actor)
{
    void *item = smm_malloc(SIZE);
    REQUIRE(item);
    held[actor].items[held[actor].count++] = memset(item, 'A' + (int)actor, SIZE);
}

/* With an open bin, a free goes by parcel. */
static void open_bin(size_t actor)
{
    attach(actor);
    smm_free(smm_malloc(SIZE));
    cache_flush(current_cache());
}

static void free_item(size_t index)
{
    smm_free(items[index]);
    items[index] = NULL;
    cache_flush(current_cache());
}

static void free_two_items(size_t actor)
{
    free_item(actor);
    free_item(actor + 1);
}

static void set_owners_attendance(enum attendance attendance)
{
    lock_acquire(&owner->lock);
    manager_set_attendance(owner, attendance);
    lock_release(&owner->lock);
}

static void add_used_bytes(struct manager *manager, void *sum)
{
    *(size_t *)sum += manager->used_bytes;
}

static size_t count_held(void)
{
    size_t count = 0;
    for (size_t i = 0; i < ITEMS; i++)
        count += items[i] != NULL;
    for (size_t actor = 0; actor < MOST_ACTORS; count += held[actor++].count)
        for (size_t i = 0; i < held[actor].count; i++)
            REQUIRE_THAT(((char *)held[actor].items[i])[SIZE - 1] == 'A' + (char)actor,
                         "two threads were given one item");
    return count;
}

static void run_and_check(const struct actor *actors, size_t count)
{
    schedule_run(actors, count);
    size_t expected = count_held();
    size_t occupied = 0;
    for (struct cache *cache = threads_first_cache(); cache; cache = threads_next_cache(cache)) {
        bool is_attended = manager_attendance(&cache->manager) == MANAGER_ATTENDED;
        REQUIRE_THAT(is_attended || mailbox_seems_empty(&cache->manager.inbox),
                     "a parcel lies where nobody will collect it");
        REQUIRE_THAT(cache->is_occupied || !is_attended, "a vacant cache is attended");
        expected += bin_count(&cache->bins[class_of(SIZE)]);
        occupied += cache->is_occupied;
    }
    REQUIRE(smm_heap_check() == 0);
    size_t used_bytes = 0;
    threads_each_manager(add_used_bytes, &used_bytes);
    REQUIRE_THAT(used_bytes == expected * class_size(class_of(SIZE)),
                 "an item was lost or doubled");
    threads_reap_all();
    REQUIRE(smm_heap_check() == 0 && occupied <= count);
}

#define RUN(...)                                                                                   \
    run_and_check((struct actor[]){__VA_ARGS__}, COUNT_OF(((struct actor[]){__VA_ARGS__})))

#define ACTOR(first, then)                                                                         \
    {                                                                                              \
        .prepare = (first), .act = (then)                                                          \
    }
#define LEAVER(first, then)                                                                        \
    {                                                                                              \
        .prepare = (first), .act = (then), .exits = true                                           \
    }

/* Cross-thread free. */

static void collect_parcels(size_t actor)
{
    (void)actor;
    cache_attend(current_cache());
}

static void free_and_allocate(size_t actor)
{
    free_item(actor);
    allocate_one(actor);
}

void free_against_collecting(void)
{
    RUN(ACTOR(allocate_items, free_and_allocate), ACTOR(open_bin, free_two_items));
}

void two_frees_at_once(void)
{
    RUN(ACTOR(allocate_items, collect_parcels), ACTOR(open_bin, free_item),
        ACTOR(open_bin, free_item));
}

static void collect_twice(size_t actor)
{
    collect_parcels(actor);
    collect_parcels(actor);
}

static void free_three_items(size_t actor)
{
    free_two_items(actor);
    free_item(actor + 2);
}

void parcel_is_reused(void)
{
    RUN(ACTOR(allocate_items, collect_twice), ACTOR(open_bin, free_three_items));
}

/* The next parcel is the one too many. */
static void allocate_and_neglect(size_t actor)
{
    allocate_items(actor);
    owner->inbox_weight = 1 << 30;
}

void sleeper_wakes(void)
{
    RUN(ACTOR(allocate_and_neglect, free_and_allocate), ACTOR(open_bin, free_two_items));
}

/* Block hand-over. */

/* Comes last in a cast, so that nobody adopts the block while preparing. */
static void allocate_and_share(size_t actor)
{
    allocate_items(actor);
    set_owners_attendance(MANAGER_VACANT);
}

void hand_over_against_free(void)
{
    RUN(ACTOR(open_bin, free_item), ACTOR(attach, allocate_one), ACTOR(attach, free_item),
        ACTOR(allocate_and_share, NULL));
}

void two_adopters(void)
{
    RUN(ACTOR(attach, allocate_one), ACTOR(attach, allocate_one), ACTOR(allocate_and_share, NULL));
}

/* Thread exit. */

void exit_against_free(void)
{
    RUN(LEAVER(allocate_items, NULL), ACTOR(open_bin, free_two_items));
}

void exit_against_free_and_start(void)
{
    RUN(LEAVER(allocate_items, NULL), ACTOR(open_bin, free_item), ACTOR(NULL, allocate_one));
}

static void allocate_and_cache(size_t actor)
{
    allocate_items(actor);
    allocate_one(actor);
}

void exit_against_start(void)
{
    RUN(LEAVER(allocate_and_cache, NULL), ACTOR(NULL, allocate_one));
}

static void start_heap(size_t actor)
{
    (void)actor;
    heap_start();
}

/* The thread gets its cache too late for a destructor, so only its lifeline tells of its end. */
void death_against_start(void)
{
    RUN({.prepare = start_heap, .exits = true, .last_words = attach}, ACTOR(NULL, allocate_one));
}

/* All at once: too much for a full search. */

static void churn(size_t actor)
{
    for (size_t i = 0; i < 12; i++)
        allocate_one(actor);
    free_item(actor);
    static _Atomic(void *) market;
    while (held[actor].count > 4) {
        smm_free(atomic_exchange(&market, held[actor].items[--held[actor].count]));
        if (held[actor].count % 3 == 0)
            cache_flush(current_cache());
    }
    smm_free(atomic_exchange(&market, NULL));
    allocate_one(actor);
}

void heap_crowd(void)
{
    RUN(LEAVER(allocate_items, churn), LEAVER(open_bin, churn), ACTOR(NULL, churn),
        ACTOR(open_bin, churn));
}
