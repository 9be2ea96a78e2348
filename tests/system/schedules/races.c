#include "tests/system/schedules/races.h"

#include "tests/support/require.h"
#include "tests/system/schedules/scheduler.h"

enum { WORD = 8, SLOTS = 1 << 16 };

struct clock {
    uint32_t times[MOST_ACTORS];
};

/* The bits of a kind of touch. */
enum { WRITES = 1, ATOMIC = 2, KINDS = 4 };

/* For a word, under its address, and for an atomic, under the complement of its address. */
static struct slot {
    uintptr_t key;
    actor_set touchers;
    union {
        uint16_t times[MOST_ACTORS][KINDS][WORD]; /* of the last touch of each byte */
        struct clock released;
    };
} slots[SLOTS];

/* Slots are used in order, from 1, since page faults are much of the time of a run. */
static uint16_t slot_numbers[SLOTS];
static size_t slots_used;

/* What each actor knows of the others' times. Its own is one ahead of what it has released. */
static struct clock clocks[MOST_ACTORS];

static struct slot *slot_of(uintptr_t key)
{
    size_t index = key / WORD % SLOTS;
    for (; slot_numbers[index] != 0; index = (index + 4099) % SLOTS)
        if (slots[slot_numbers[index]].key == key)
            return &slots[slot_numbers[index]];
    REQUIRE(++slots_used < SLOTS);
    slot_numbers[index] = slots_used;
    slots[slots_used].key = key;
    return &slots[slots_used];
}

static void touch_bytes(size_t actor, struct slot *slot, size_t first, size_t end, size_t kind)
{
    actor_set others = slot->touchers & ~(1U << actor);
    slot->touchers |= 1U << actor;
    for (size_t other = 0; others >> other; other++)
        for (size_t earlier = 0; others >> other & 1 && earlier < KINDS; earlier++)
            for (size_t i = first;
                 (kind | earlier) & WRITES && !(kind & earlier & ATOMIC) && i < end; i++)
                REQUIRE_THAT(slot->times[other][earlier][i] <= clocks[actor].times[other],
                             "data race at %p", (void *)(slot->key + i));
    REQUIRE(clocks[actor].times[actor] < UINT16_MAX);
    for (size_t i = first; i < end; i++)
        slot->times[actor][kind][i] = clocks[actor].times[actor] + 1;
}

static void touch(uintptr_t at, size_t bytes, size_t kind)
{
    size_t actor = schedule_actor();
    for (uintptr_t end = at + bytes; actor < MOST_ACTORS && at < end;) {
        size_t count = end - at < WORD - at % WORD ? end - at : WORD - at % WORD;
        touch_bytes(actor, slot_of(at - at % WORD), at % WORD, at % WORD + count, kind);
        at += count;
    }
}

void races_note_plain(const void *start, size_t bytes, bool writes)
{
    touch((uintptr_t)start, bytes, writes ? WRITES : 0);
}

void races_note_atomic(const volatile void *start, size_t bytes, bool writes)
{
    touch((uintptr_t)start, bytes, ATOMIC | (writes ? WRITES : 0));
}

static void join(struct clock *clock, const struct clock *other)
{
    for (size_t i = 0; i < MOST_ACTORS; i++)
        if (other->times[i] > clock->times[i])
            clock->times[i] = other->times[i];
}

void races_note_load(const volatile void *address, int order)
{
    size_t actor = schedule_actor();
    if (actor < MOST_ACTORS && order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE)
        join(&clocks[actor], &slot_of(~(uintptr_t)address)->released);
}

void races_note_store(const volatile void *address, int order, bool is_update)
{
    size_t actor = schedule_actor();
    if (actor >= MOST_ACTORS)
        return;
    struct clock *released = &slot_of(~(uintptr_t)address)->released;
    if (!is_update)
        *released = (struct clock){0};
    if (order >= __ATOMIC_RELEASE) {
        clocks[actor].times[actor]++;
        join(released, &clocks[actor]);
    }
}
