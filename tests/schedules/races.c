#include "tests/schedules/races.h"

#include "tests/schedules/scheduler.h"
#include "tests/support/require.h"

enum { WORD = 8, SLOTS = 1 << 18 };

struct clock {
    uint32_t times[MOST_ACTORS];
};

struct touch {
    uint32_t time : 24, bytes : 8;
};

/* For a word, under its address, and for an atomic, under the complement of its address. */
static struct slot {
    uintptr_t key;
    union {
        struct touch touches[MOST_ACTORS][2]; /* the last read, and the last write */
        struct clock released;
    };
} slots[SLOTS];

/* What each actor knows of the others' times. Its own is one ahead of what it has released. */
static struct clock clocks[MOST_ACTORS];

static struct slot *slot_of(uintptr_t key)
{
    size_t index = key / WORD % SLOTS;
    while (slots[index].key != key && slots[index].key != 0)
        index = (index + 4099) % SLOTS;
    slots[index].key = key;
    return &slots[index];
}

static void touch_word(size_t actor, uintptr_t word, uint8_t bytes, bool writes)
{
    struct slot *slot = slot_of(word);
    for (size_t other = 0; other < MOST_ACTORS; other++) {
        for (size_t kind = !writes; other != actor && kind < 2; kind++) {
            struct touch earlier = slot->touches[other][kind];
            REQUIRE_THAT(!(earlier.bytes & bytes) || earlier.time <= clocks[actor].times[other],
                         "data race at %p", (void *)word);
        }
    }
    struct touch *own = &slot->touches[actor][writes];
    uint32_t now = clocks[actor].times[actor] + 1;
    *own = (struct touch){now, own->time == now ? own->bytes | bytes : bytes};
}

void races_note_plain(const void *start, size_t bytes, bool writes)
{
    size_t actor = schedule_actor();
    for (uintptr_t at = (uintptr_t)start, end = at + bytes; actor < MOST_ACTORS && at < end;) {
        size_t count = end - at < WORD - at % WORD ? end - at : WORD - at % WORD;
        touch_word(actor, at - at % WORD, ((1U << count) - 1) << at % WORD, writes);
        at += count;
    }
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
