#include "report/recorder.h"

#include <errno.h>

#include "gc/collector.h"
#include "gc/sampling.h"
#include "os/clock.h"
#include "os/tasks.h"
#include "report/stacks.h"
#include "report/unwinder.h"

/* Ours, between the unwinder and malloc's caller, in a build without optimization. */
enum { MOST_OWN_FRAMES = 12 };

const struct unwinder *unwinder;

static _Thread_local bool is_recording;

/* All atomics here are sequentially consistent. */
static struct {
    _Atomic uint32_t is_closed;
    _Atomic size_t inside;
    bool was_busy; /* the last fork gave up waiting */
    bool is_stuck; /* so a lock of the unwinder's may be held in this child */
    _Atomic uint32_t loader;
} gate;

enum { LOADER_WORKS, LOADER_UNTRIED, LOADER_IS_LATE };

void recorder_try_loader(void)
{
    if (gate.loader == LOADER_WORKS)
        return;
    modules_refresh();
    gate.loader = LOADER_WORKS;
    os_wake_all(&gate.loader);
}

bool recorder_may_unwind(void)
{
    uint32_t state = gate.loader;
    if (unlikely(state == LOADER_UNTRIED)) {
        for (uint64_t end = os_nanoseconds() + SECOND;
             gate.loader == state && os_nanoseconds() < end;)
            os_wait(&gate.loader, state, SECOND);
        atomic_compare_exchange_strong(&gate.loader, &state, LOADER_IS_LATE);
    }
    return gate.loader == LOADER_WORKS && !gate.is_stuck;
}

void recorder_pause(bool is_paused)
{
    is_recording = is_paused;
}

static void pass_gate(void)
{
    for (gate.inside++; unlikely(gate.is_closed); gate.inside++) {
        gate.inside--;
        os_wait(&gate.is_closed, true, UNTIL_WOKEN);
    }
}

/*
 * The loader may be calling malloc to grow this thread's table of thread-local storage, which the
 * quick way would then use. What that way has learnt is wrong once code has been replaced.
 */
static size_t read_stack(void **addresses, size_t most, const void *caller)
{
    if (!unwinder)
        return 0;
    return modules_loader_has(caller) || modules_have_replaced_code()
               ? unwinder->trace_afresh(addresses, most)
               : unwinder->trace_quickly(addresses, most);
}

static void take_trace(struct trace *trace, void **addresses, size_t most, const void *caller)
{
    pass_gate();
    trace->generation = modules_refresh();
    size_t count = read_stack(addresses, most, caller);
    gate.inside--;
    for (size_t own = 0; own < min_size(count, MOST_OWN_FRAMES); own++) {
        if (addresses[own] == caller) {
            trace->addresses = addresses + own;
            trace->depth = min_size(count - own, MOST_FRAMES);
            return;
        }
    }
}

static void add(void *block, size_t size, struct trace trace)
{
    double weight = sample_weight(size);
    lock_acquire(&collector_lock);
    size_t number = stacks_add(trace);
    if (number && samples_add((struct sample){(uintptr_t)block, size, number})) {
        stack_numbered(number)->total.blocks += weight;
        stack_numbered(number)->total.bytes += weight * (double)size;
    }
    lock_release(&collector_lock);
}

void recorder_record(void *block, size_t size, const void *caller)
{
    if (is_recording)
        return;
    is_recording = true;
    int saved_errno = errno;
    void *addresses[MOST_OWN_FRAMES + MOST_FRAMES];
    struct trace trace = {(void *const *)&caller, 1, 0};
    /* A fork handler would wait at the gate that its own thread closed. */
    if (lock_exclusive_depth == 0 && recorder_may_unwind())
        take_trace(&trace, addresses, COUNT_OF(addresses), caller);
    add(block, size, trace);
    errno = saved_errno;
    is_recording = false;
}

/* A thread inside may be waiting for the loader's lock, whose holder is at the gate or is us. */
void recorder_before_fork(void)
{
    gate.is_closed = true;
    uint64_t deadline = os_nanoseconds() + SECOND;
    size_t turn = 0;
    while ((gate.was_busy = gate.inside > 0) && os_nanoseconds() < deadline)
        os_back_off(turn++);
}

void recorder_after_fork_in_parent(void)
{
    gate.is_closed = false;
    os_wake_all(&gate.is_closed);
}

void recorder_after_fork_in_child(void)
{
    gate.is_stuck |= gate.was_busy;
    gate.loader = LOADER_UNTRIED;
    gate.inside = 0;
    gate.is_closed = false;
}
