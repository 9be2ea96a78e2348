/* What instrumented code calls. One thread runs at a time, so plain operations serve as atomics. */
#include <errno.h>
#include <pthread.h>

#include "tests/system/schedules/races.h"
#include "tests/system/schedules/scheduler.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN: the names and the parameters are the compiler's and the linker's */

static void step(struct access access)
{
    schedule_step(access);
    races_note_atomic(access.address, access.bytes, access.writes);
}

#define STEP(address, is_write)                                                                    \
    step((struct access){address, sizeof *(address), .writes = is_write})
#define ATOMIC(bits, name) __tsan_atomic##bits##_##name

#define UPDATE(bits, type, name, result)                                                           \
    type ATOMIC(bits, name)(volatile type * at, type value, int order)                             \
    {                                                                                              \
        STEP(at, true);                                                                            \
        races_note_load(at, order);                                                                \
        races_note_store(at, order, true);                                                         \
        type old = *at;                                                                            \
        *at = (result);                                                                            \
        return old;                                                                                \
    }

#define EXCHANGE_IF(bits, type, name)                                                              \
    int ATOMIC(bits, name)(volatile type * at, type * expected, type value, int order, int if_not) \
    {                                                                                              \
        type wanted = *expected;                                                                   \
        *expected = ATOMIC(bits, compare_exchange_val)(at, wanted, value, order, if_not);          \
        return *expected == wanted;                                                                \
    }

#define ATOMICS(bits, type)                                                                        \
    type ATOMIC(bits, load)(const volatile type *at, int order)                                    \
    {                                                                                              \
        STEP(at, false);                                                                           \
        races_note_load(at, order);                                                                \
        type value = *at;                                                                          \
        schedule_after_load(at);                                                                   \
        return value;                                                                              \
    }                                                                                              \
    void ATOMIC(bits, store)(volatile type * at, type value, int order)                            \
    {                                                                                              \
        STEP(at, true);                                                                            \
        races_note_store(at, order, false);                                                        \
        *at = value;                                                                               \
    }                                                                                              \
    type ATOMIC(bits, compare_exchange_val)(volatile type * at, type expected, type value,         \
                                            int order, int if_not)                                 \
    {                                                                                              \
        STEP(at, true);                                                                            \
        races_note_load(at, *at == expected ? order : if_not);                                     \
        if (*at == expected)                                                                       \
            races_note_store(at, order, true);                                                     \
        return __sync_val_compare_and_swap(at, expected, value);                                   \
    }                                                                                              \
    EXCHANGE_IF(bits, type, compare_exchange_strong)                                               \
    EXCHANGE_IF(bits, type, compare_exchange_weak)                                                 \
    UPDATE(bits, type, exchange, value)                                                            \
    UPDATE(bits, type, fetch_add, old + value)                                                     \
    UPDATE(bits, type, fetch_sub, old - value)                                                     \
    UPDATE(bits, type, fetch_or, old | value)                                                      \
    UPDATE(bits, type, fetch_and, old &value)

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)

/*
 * An atomic stack. Each try of a push writes its node's link, and then exchanges in assembly.
 * liburcu's loads are volatile, which the compiler reports as plain.
 */
#define BOX_STEP(address, is_write)                                                                \
    schedule_step((struct access){address, sizeof *(address), .writes = is_write})
static _Thread_local const volatile uint64_t *stack;
static _Thread_local bool is_posting, has_tried;

void AnnotateNoOp(const char *file, int line, const volatile uint64_t *looked_at)
{
    BOX_STEP(looked_at, false);
}

void __tsan_release(void *address)
{
    stack = address;
    BOX_STEP(stack, true);
    races_note_store(stack, __ATOMIC_RELEASE, true);
}

void __tsan_acquire(void *address)
{
    races_note_load(address, __ATOMIC_ACQUIRE);
}

void AnnotateIgnoreWritesBegin(const char *file, int line)
{
    is_posting = true;
    has_tried = false;
}

void AnnotateIgnoreWritesEnd(const char *file, int line)
{
    is_posting = false;
}

static inline void note_plain(const void *start, size_t bytes, bool writes)
{
    if (!schedule_is_running)
        return;
    if (!is_posting)
        races_note_plain(start, bytes, writes);
    else if (writes && has_tried)
        BOX_STEP(stack, true);
    has_tried |= writes;
}

#define PLAIN(name, writes, bytes)                                                                 \
    void __tsan_##name##bytes(const void *at)                                                      \
    {                                                                                              \
        note_plain(at, bytes, writes);                                                             \
    }                                                                                              \
    void __tsan_unaligned_##name##bytes(const void *at)                                            \
    {                                                                                              \
        note_plain(at, bytes, writes);                                                             \
    }

#define PLAINS(name, writes)                                                                       \
    void __tsan_##name##_range(const void *at, size_t bytes)                                       \
    {                                                                                              \
        note_plain(at, bytes, writes);                                                             \
    }                                                                                              \
    PLAIN(name, writes, 1)                                                                         \
    PLAIN(name, writes, 2) PLAIN(name, writes, 4) PLAIN(name, writes, 8) PLAIN(name, writes, 16)

PLAINS(read, false)
PLAINS(write, true)

/* Since clang 16, the compiler calls these by the second name. */
#define COPY(name, type, source)                                                                   \
    void *__real_##name(void *to, type from, size_t bytes);                                        \
    void *__wrap_##name(void *to, type from, size_t bytes)                                         \
    {                                                                                              \
        note_plain(source, source ? bytes : 0, false);                                             \
        note_plain(to, bytes, true);                                                               \
        return __real_##name(to, from, bytes);                                                     \
    }                                                                                              \
    __attribute__((alias("__wrap_" #name))) __typeof__(__wrap_##name) __tsan_##name;

COPY(memcpy, const void *, from)
COPY(memmove, const void *, from)
COPY(memset, int, NULL)

#define IGNORE(name)                                                                               \
    void __tsan_##name(void)                                                                       \
    {                                                                                              \
    }

IGNORE(init)
IGNORE(func_entry)
IGNORE(func_exit)
IGNORE(atomic_signal_fence)

void __wrap_os_relax(void)
{
    schedule_await_last_read();
}

void __wrap_os_back_off(size_t turn)
{
    schedule_await_any_read();
}

uint64_t __wrap_os_milliseconds(void)
{
    return 0;
}

uint64_t __wrap_os_nanoseconds(void)
{
    static _Thread_local uint64_t now;
    return now += 1000000;
}

uint64_t __wrap_os_thread_nanoseconds(int id)
{
    return schedule_read_clock(id);
}

/* Taking pages away counts as a write to each, so it races with any use that is not ordered. */
#define WIPE(name)                                                                                 \
    bool __real_##name(char *start, size_t bytes);                                                 \
    bool __wrap_##name(char *start, size_t bytes)                                                  \
    {                                                                                              \
        for (size_t offset = 0; offset < bytes; offset += 4096)                                    \
            note_plain(start + offset, 16, true);                                                  \
        return __real_##name(start, bytes);                                                        \
    }

WIPE(os_discard)
WIPE(os_discard_lazily)

int __real_pthread_mutex_trylock(pthread_mutex_t *mutex);

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    STEP(&schedule_deaths, false);
    int result = __real_pthread_mutex_trylock(mutex);
    if (result != EBUSY)
        races_note_load(&schedule_deaths, __ATOMIC_ACQUIRE);
    return result;
}

/* NOLINTEND */
