#include "profile/samples.h"

#include "heap/base/meta.h"
#include "os/exponential.h"

enum { FILTER_SLOTS = 1 << 18 };

_Atomic size_t sampling_bytes;

NOT_A_ROOT static uintptr_t newest_block;

/* One slot for all pages serves when nothing is sampled, or memory is out. */
static _Atomic uint32_t only_slot;
struct sample_filter sample_filter = {&only_slot, 0};

static bool was_any_ignored;

void samples_start(void)
{
    void *slots = meta_allocate_pages(FILTER_SLOTS * sizeof only_slot);
    if (slots)
        sample_filter = (struct sample_filter){slots, FILTER_SLOTS - 1};
}

double sample_weight(const struct sample *sample)
{
    size_t mean = sampling_bytes, size = sample->first_size ?: sample->size;
    return mean <= 1 ? 1 : 1 / exponential_chance_below((double)(size + PADDING) / (double)mean);
}

static ALWAYS_INLINE void count(const struct sample *sample, enum event event)
{
    ASSERT(lock_is_held(&profile_lock));
    _Atomic uint32_t *slot = sample_filter_slot((const void *)sample->block);
    int change = event == FREED || event == FREED_AT_ONCE ? -1 : 1;
    atomic_store_explicit(slot, atomic_load_explicit(slot, memory_order_relaxed) + change,
                          memory_order_relaxed);
    if (sample->stack && sample->generation == ledger_generation) {
        double weight = sample_weight(sample);
        own_ledger_count(sample->stack, (struct estimate){weight, weight * (double)sample->size},
                         event);
    }
}

/* It replaces the block's earlier sample, as is left if a free went unseen. */
static ALWAYS_INLINE void add(const struct sample *sample, enum event event)
{
    if (may_be_sample((const void *)sample->block)) {
        struct sample old = sample_store_take(sample->block);
        if (unlikely(old.block))
            count(&old, FREED);
    }
    if (sample_store_put(sample, sampling_bytes == 1))
        count(sample, event);
    was_any_ignored |= sample->is_ignored;
}

void samples_add(const void *block, size_t size, uint32_t stack, bool is_ignored)
{
    lock_acquire(&profile_lock);
    newest_block = (uintptr_t)block;
    add(&(struct sample){(uintptr_t)block, size, 0, stack, ledger_generation, is_ignored},
        ALLOCATED);
    lock_release(&profile_lock);
}

struct sample samples_remove(const void *block)
{
    if (!may_be_sample(block))
        return (struct sample){0};
    __builtin_prefetch(block); /* which the free will need next */
    lock_acquire(&profile_lock);
    struct sample removed = sample_store_take((uintptr_t)block);
    if (removed.block)
        count(&removed, removed.block == newest_block ? FREED_AT_ONCE : FREED);
    lock_release(&profile_lock);
    return removed;
}

void samples_put_back(struct sample sample)
{
    if (!sample.block)
        return;
    lock_acquire(&profile_lock);
    add(&sample, KEPT_AFTER_ALL);
    lock_release(&profile_lock);
}

void samples_resize(const void *block, size_t size)
{
    _Static_assert(MEDIUM_MAX <= UINT16_MAX, "first_size holds it");
    if (!may_be_sample(block))
        return;
    lock_acquire(&profile_lock);
    struct sample sample = samples_find((uintptr_t)block);
    sample.first_size = sample.first_size ?: sample.size;
    sample.size = size;
    if (sample.block)
        add(&sample, KEPT_AFTER_ALL);
    lock_release(&profile_lock);
}

void samples_ignore(const void *block)
{
    lock_acquire(&profile_lock);
    struct sample sample = samples_find((uintptr_t)block);
    sample.block = (uintptr_t)block;
    sample.is_ignored = true;
    add(&sample, KEPT_AFTER_ALL);
    lock_release(&profile_lock);
}

struct visitor {
    void (*visit)(uintptr_t block, void *context);
    void *context;
};

static bool visit_if_ignored(struct sample sample, void *context)
{
    const struct visitor *visitor = context;
    if (sample.is_ignored)
        visitor->visit(sample.block, visitor->context);
    return true;
}

void samples_each_ignored(void (*visit)(uintptr_t block, void *context), void *context)
{
    ASSERT(lock_is_held(&profile_lock));
    if (was_any_ignored)
        sample_store_filter(visit_if_ignored, &(struct visitor){visit, context});
}

struct verdict {
    bool (*is_dead)(uintptr_t block, const void *context);
    const void *context;
};

static bool survives(struct sample sample, void *context)
{
    const struct verdict *verdict = context;
    if (!verdict->is_dead(sample.block, verdict->context))
        return true;
    count(&sample, FREED);
    return false;
}

void samples_remove_dead(bool (*is_dead)(uintptr_t block, const void *context), const void *context)
{
    sample_store_filter(survives, &(struct verdict){is_dead, context});
}
