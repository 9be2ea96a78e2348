#include "mark/marking.h"

#include "mark/rounds.h"
#include "mark/shortcuts.h"
#include "os/tasks.h"

enum {
    ROOTS_PER_DEAL = 4,
    REGIONS_PER_DEAL = 16,
    TURNS_BETWEEN_CHECKS = 4096,
    /* Shortcuts cost a fast step for each object, so a list must have cost this part of that. */
    OBJECTS_PER_NARROW_STEP = 128,
    LEAST_PATIENCE = 1024,
};

/* The markers run until all rest. Between two rounds, worker 0 acts alone. */
struct round {
    struct dealer roots;
    struct dealer regions; /* those in which to look for GREY objects */
    const struct extent *root_array;
    struct marking *marking;
    struct marker *markers;
    size_t count; /* of markers; that of the workers falls when one is lost */
    _Alignas(CACHE_LINE) _Atomic size_t awake;
};

bool marking_prepare(struct marking *marking, size_t workers)
{
    return scratch_fit(&marking->memory, workers * sizeof(struct marker));
}

static bool take_roots(struct round *round, struct marker *marker)
{
    size_t next, end;
    if (!dealer_deal(&round->roots, ROOTS_PER_DEAL, &next, &end))
        return false;
    for (; next < end; next++)
        marker_add_part(round->root_array[next], marker);
    return true;
}

static void take_grey_of(struct marker *marker, const struct region *region)
{
    for (size_t index = 0; (index = region_next_grey(region, index)) < region->objects; index++) {
        colour_set(&region->colours[index], BLACK);
        struct work work = {region_object(region, index), region->scanned_bytes};
        while (work.bytes > 0 && !work_list_push(&marker->list, work))
            rounds_drain(marker);
    }
}

static bool take_grey(struct round *round, struct marker *marker)
{
    size_t next, end;
    if (!dealer_deal(&round->regions, REGIONS_PER_DEAL, &next, &end))
        return false;
    for (; next < end; next++)
        take_grey_of(marker, &round->marking->map->index.regions[next]);
    return true;
}

/* Only worker 0 can tell. Once it has given up, the host ends the others. */
static bool must_give_up(const struct round *round, size_t worker, size_t turn)
{
    return worker == 0 && (turn + 1) % TURNS_BETWEEN_CHECKS == 0 &&
           !round->marking->workers->are_alive();
}

static bool take_back_offer(struct round *round, size_t worker)
{
    struct work_list *list = &round->markers[worker].list;
    /* Acquire, pairs with unlock() in work_list.c. */
    for (size_t turn = 0; atomic_load_explicit(&list->offered, memory_order_acquire); turn++) {
        if (work_list_steal(list, list))
            return true;
        /* A thief may have died with the lock. */
        if (must_give_up(round, worker, turn))
            break;
        os_back_off(turn);
    }
    return false;
}

/* The count is sequentially consistent: W2 relies on one order of its changes. */
static bool steal_while_resting(struct round *round, size_t worker)
{
    size_t count = round->count;
    for (size_t i = 1; i < count; i++) {
        struct work_list *victim = &round->markers[(worker + i) % count].list;
        if (!work_list_has_offer(victim))
            continue;
        atomic_fetch_add(&round->awake, 1);
        if (work_list_steal(&round->markers[worker].list, victim))
            return true;
        atomic_fetch_sub(&round->awake, 1);
    }
    return false;
}

/* Returns true with stolen work, or false when the round is over. */
static bool rest(struct round *round, size_t worker)
{
    struct mark_counts *counts = &round->markers[worker].counts;
    atomic_fetch_sub(&round->awake, 1);
    for (size_t turn = 0; atomic_load(&round->awake) > 0; turn++) {
        if (steal_while_resting(round, worker)) {
            counts->steals++;
            return true;
        }
        counts->stalls += turn == 0;
        if (must_give_up(round, worker, turn))
            break;
        os_back_off(turn);
    }
    return false;
}

static void run_marker(size_t worker, void *context)
{
    struct round *round = context;
    struct marker *marker = &round->markers[worker];
    do
        rounds_drain(marker);
    while (take_roots(round, marker) || take_back_offer(round, worker) ||
           take_grey(round, marker) || rest(round, worker));
}

static void open_markers(struct round *round)
{
    const struct marking *marking = round->marking;
    for (size_t i = 0; i < round->count; i++) {
        struct marker *marker = &round->markers[i];
        marker->index = marking->map->index;
        marker->sieve = sieve_for(&marker->index, marking->reader);
        marker->sifter = os_sifter();
        marker->sift = sieve_sift(&marker->sieve, marker->index.mask,
                                  extent_at((void *)marker->index.lowest, marker->index.span));
        marker->marking = marking;
        marker->shares = round->count > 1;
        marker->left_grey = false;
        marker->counts = (struct mark_counts){0};
        marker->parked_count = marker->credit = 0;
        work_list_open(&marker->list, marking->most_work ? marking->most_work : SIZE_MAX);
    }
}

static void close_markers(struct round *round)
{
    struct marking *marking = round->marking;
    for (size_t i = 0; i < round->count; i++) {
        marking->counts.steals += round->markers[i].counts.steals;
        marking->counts.stalls += round->markers[i].counts.stalls;
        marking->counts.shortcuts += round->markers[i].counts.shortcuts;
        work_list_close(&round->markers[i].list);
    }
}

static bool run_round(struct round *round, size_t patience)
{
    for (size_t i = 0; i < round->count; i++)
        round->markers[i].patience = patience;
    atomic_store(&round->awake, round->count);
    return round->marking->workers->run(run_marker, round);
}

/* Gives parked work back to its markers, with the shortcuts from it. */
static bool unpark(struct round *round, bool *had_work)
{
    struct shortcuts shortcuts = {0};
    bool is_sound = true;
    for (size_t i = 0; i < round->count; i++) {
        struct marker *marker = &round->markers[i];
        *had_work |= marker->parked_count > 0;
        while (marker->parked_count > 0) {
            struct work head = marker->parked[--marker->parked_count];
            is_sound = is_sound && shortcuts_take(&shortcuts, marker, head);
            /* As a part, a sparse object would be read in full. */
            if (!work_list_push(&marker->list, head))
                marker_add_part(extent_at((void *)head.start, head.bytes & ~WORK_IS_PART), marker);
        }
    }
    shortcuts_close(&shortcuts);
    return is_sound;
}

static bool reopen_grey(struct round *round)
{
    bool has_grey = false;
    for (size_t i = 0; i < round->count; i++) {
        has_grey |= round->markers[i].left_grey;
        round->markers[i].left_grey = false;
    }
    if (has_grey)
        round->regions = (struct dealer){1, round->marking->map->count};
    round->marking->counts.overflows += has_grey;
    return has_grey;
}

static bool mark(struct round *round)
{
    size_t patience = LEAST_PATIENCE + round->marking->map->objects / OBJECTS_PER_NARROW_STEP;
    bool is_sound = true;
    round->markers = round->marking->memory.start;
    round->count = round->marking->workers->count;
    open_markers(round);
    for (bool has_work = true; is_sound && has_work;) {
        has_work = false;
        is_sound = run_round(round, patience) && unpark(round, &has_work);
        /* So that many lists in turn cannot each cost a walk over the heap. */
        patience *= has_work ? 2 : 1;
        has_work |= reopen_grey(round);
    }
    close_markers(round);
    return is_sound;
}

bool mark_from_roots(struct marking *marking, const struct extent *roots, size_t count)
{
    return mark(&(struct round){.roots = {0, count}, .root_array = roots, .marking = marking});
}

bool mark_from_grey(struct marking *marking)
{
    return mark(&(struct round){.regions = {1, marking->map->count}, .marking = marking});
}
