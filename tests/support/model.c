#include "tests/support/model.h"

#include <string.h>

#include "tests/support/require.h"
#include "tests/support/stamp.h"

#define EXPECT(condition, block)                                                                   \
    REQUIRE_THAT(condition, "step %zu, %zu bytes at %p: %s", model->steps, (block).usable,         \
                 (void *)(block).start, #condition)

void model_start(struct model *model, const struct allocator *allocator,
                 size_t (*choose_size)(struct random *random), uint64_t stream)
{
    *model = (struct model){
        .allocator = allocator, .choose_size = choose_size, .random = random_create(stream)};
}

static bool one_in(struct model *model, size_t odds)
{
    return random_below(&model->random, odds) == 0;
}

static size_t next_size(struct model *model)
{
    if (model->favourite_size == 0 || one_in(model, 1000))
        model->favourite_size = model->choose_size(&model->random);
    bool is_favourite = model->favourite_size <= MIB && one_in(model, 3);
    return is_favourite ? model->favourite_size : model->choose_size(&model->random);
}

static size_t blocks_below(const struct model *model, const unsigned char *address)
{
    size_t low = 0;
    for (size_t high = model->count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)model->blocks[middle].start < (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool ends_before(struct model_block low, struct model_block high)
{
    return (uintptr_t)low.start + low.usable <= (uintptr_t)high.start;
}

/* The stamp leaves out the last byte, which is where a neighbour would intrude. */
static void write_contents(struct model_block block)
{
    stamp_write(block.start, block.usable - 1, block.key);
    block.start[block.usable - 1] = block.key;
}

static bool has_contents(const unsigned char *start, size_t size, struct model_block original)
{
    if (size < original.usable)
        return stamp_matches(start, size, original.key);
    return stamp_matches(start, original.usable - 1, original.key) &&
           start[original.usable - 1] == original.key;
}

static void enter(struct model *model, void *start, size_t size, size_t alignment)
{
    struct model_block block = {start, size, 1 + random_below(&model->random, 255)};
    EXPECT(start && is_aligned(start, alignment) && is_aligned(start, 16), block);
    block.usable = model->allocator->usable_size(start);
    EXPECT(block.usable >= size, block);

    size_t place = blocks_below(model, start);
    struct model_block *slot = &model->blocks[place];
    EXPECT(place == 0 || ends_before(slot[-1], block), block);
    EXPECT(place == model->count || ends_before(block, *slot), block);
    memmove(slot + 1, slot, (model->count++ - place) * sizeof *slot);
    *slot = block;
    model->live_bytes += block.usable;
    write_contents(block);
}

static struct model_block withdraw_any(struct model *model)
{
    size_t place = random_below(&model->random, model->count);
    struct model_block *slot = &model->blocks[place];
    struct model_block block = *slot;
    memmove(slot, slot + 1, (--model->count - place) * sizeof *slot);
    model->live_bytes -= block.usable;
    EXPECT(has_contents(block.start, block.usable, block), block);
    EXPECT(model->allocator->usable_size(block.start) == block.usable, block);
    return block;
}

static void add_zeroed(struct model *model, size_t size)
{
    size_t count = size % 4 == 0 ? 4 : 1;
    struct model_block zeroes = {model->allocator->allocate_zeroed(count, size / count), size, 0};
    EXPECT(zeroes.start && has_contents(zeroes.start, size, zeroes), zeroes);
    EXPECT(holds_only(zeroes.start, 0, size < 256 * KIB ? size : 256 * KIB), zeroes);
    enter(model, zeroes.start, size, 1);
}

static void add_aligned(struct model *model, size_t size)
{
    size_t alignment = (size_t)1 << random_below(&model->random, one_in(model, 10) ? 24 : 13);
    enter(model, model->allocator->allocate_aligned(alignment, size), size, alignment);
}

static void add_block(struct model *model)
{
    size_t size = next_size(model);
    if (one_in(model, 5))
        add_zeroed(model, size);
    else if (one_in(model, 8))
        add_aligned(model, size);
    else if (one_in(model, 20))
        enter(model, model->allocator->resize(NULL, size), size, 1);
    else
        enter(model, model->allocator->allocate(size), size, 1);
}

/* Sizes near the old one reach the paths that resize in place. */
static void resize_block(struct model *model)
{
    struct model_block old = withdraw_any(model);
    size_t size = one_in(model, 3) || old.usable > 64 * MIB
                      ? next_size(model)
                      : 1 + random_below(&model->random, 2 * old.usable);
    void *start = model->allocator->resize(old.start, size);
    EXPECT(start && has_contents(start, size, old), old);
    enter(model, start, size, 1);
}

static void free_block(struct model *model)
{
    struct model_block block = withdraw_any(model);
    if (one_in(model, 20))
        EXPECT(!model->allocator->resize(block.start, 0), block);
    else
        model->allocator->release(block.start);
}

static void take_step(struct model *model)
{
    if (model->count == model->goal)
        model->goal = random_below(&model->random, one_in(model, 3) ? 20 : MODEL_CAPACITY);
    bool towards_goal = !one_in(model, 3);
    bool adds = (model->count < model->goal) == towards_goal;
    if (one_in(model, 3000))
        model->allocator->trim();
    else if (model->count > 0 && one_in(model, 5))
        resize_block(model);
    else if (model->count == 0 || (adds && model->count < MODEL_CAPACITY))
        add_block(model);
    else
        free_block(model);
}

void model_run(struct model *model, size_t steps)
{
    for (size_t end = model->steps + steps; model->steps < end; model->steps++)
        take_step(model);
}

void model_free_all(struct model *model)
{
    while (model->count > 0)
        free_block(model);
}
