#include "mark/work_list.h"

#include <string.h>

#include "os/memory.h"

/* A whole number of pages of any size. */
_Static_assert(FIRST_STACK_ENTRIES * sizeof(struct work) % (64 * KIB) == 0, "");

static size_t capacity_of(const struct work_list *list)
{
    return list->limit - list->base;
}

void work_list_open(struct work_list *list, size_t most)
{
    list->base = list->bottom = list->top = list->first_stack;
    list->limit = list->base + min_size(most, FIRST_STACK_ENTRIES);
    list->most = most;
    list->is_moving = false;
    atomic_store_explicit(&list->offered, 0, memory_order_relaxed);
    atomic_flag_clear_explicit(&list->offer_lock, memory_order_relaxed);
}

static void release_stack(struct work_list *list)
{
    if (list->base != list->first_stack)
        os_give_back(list->base, capacity_of(list) * sizeof *list->base);
}

void work_list_close(struct work_list *list)
{
    if (!list->is_moving)
        release_stack(list);
}

static void set_moving(struct work_list *list, bool is_moving)
{
    atomic_signal_fence(memory_order_seq_cst);
    list->is_moving = is_moving;
    atomic_signal_fence(memory_order_seq_cst);
}

static void move_entries(struct work_list *list, struct work *base, size_t capacity)
{
    size_t count = list->top - list->bottom;
    memmove(base, list->bottom, count * sizeof *base);
    set_moving(list, true);
    if (base != list->base)
        release_stack(list);
    list->base = list->bottom = base;
    list->top = base + count;
    list->limit = base + capacity;
    set_moving(list, false);
}

bool work_list_make_room(struct work_list *list)
{
    size_t capacity = capacity_of(list);
    if ((size_t)(list->bottom - list->base) > capacity / 2) {
        move_entries(list, list->base, capacity);
        return true;
    }
    if (capacity < FIRST_STACK_ENTRIES || 4 * capacity > list->most)
        return false;
    struct work *larger = (struct work *)os_map(NULL, 4 * capacity * sizeof *larger);
    if (larger)
        move_entries(list, larger, 4 * capacity);
    else
        list->most = capacity;
    return larger;
}

/* Nobody waits for the lock, so a marker that loses its CPU with it holds up no other. */
static bool try_lock(struct work_list *list)
{
    /* Acquire, pairs with unlock(). */
    return !atomic_flag_test_and_set_explicit(&list->offer_lock, memory_order_acquire);
}

static void unlock(struct work_list *list, size_t offered)
{
    /* Release, pairs with take_back_offer(): an owner that sees 0 sees the thief awake. */
    atomic_store_explicit(&list->offered, offered, memory_order_release);
    /* Release, pairs with try_lock(). */
    atomic_flag_clear_explicit(&list->offer_lock, memory_order_release);
}

void work_list_offer(struct work_list *list)
{
    size_t count = min_size((list->top - list->bottom) / 2, OFFER_ENTRIES);
    if (count == 0 || !try_lock(list))
        return;
    memcpy(list->offer, list->bottom, count * sizeof *list->offer);
    list->bottom += count;
    unlock(list, count);
}

/* Thieves take the oldest entries, and the owner the newest. */
bool work_list_steal(struct work_list *thief, struct work_list *victim)
{
    if (!work_list_has_offer(victim) || !try_lock(victim))
        return false;
    size_t offered = atomic_load_explicit(&victim->offered, memory_order_relaxed);
    size_t count = min_size(divide_up(offered, 2), capacity_of(thief));
    size_t left = offered - count;
    memcpy(thief->base, victim->offer + (thief == victim ? left : 0), count * sizeof *thief->base);
    if (thief != victim)
        memmove(victim->offer, victim->offer + count, left * sizeof *victim->offer);
    thief->bottom = thief->base;
    thief->top = thief->base + count;
    unlock(victim, left);
    return count > 0;
}
