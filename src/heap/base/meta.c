#include "heap/base/meta.h"

#include "os/memory.h"
#include "os/process.h"
#include "os/relaxed.h"

#define CHUNK_GRAIN (64 * KIB)

/* Holds all that a small program needs, the first leaf included, to save calls at start-up. */
#define FIRST_CHUNK (320 * KIB)

struct spare {
    struct spare *next;
};

struct lock meta_lock;
struct meta_area *meta_areas;

/* Under meta_lock. */
static struct {
    char *next;
    size_t left;
    _Atomic size_t bytes;     /* of all areas */
    struct spare *spares[48]; /* by the logarithm of their size */
} pool;

static void note_area(struct meta_area *area, void *start, size_t bytes)
{
    *area = (struct meta_area){extent_at(start, bytes), meta_areas};
    meta_areas = area;
    relaxed_add(&pool.bytes, bytes);
}

/* The lock is open meanwhile. If another thread adds a chunk too, that wastes only addresses. */
static bool add_chunk(size_t needed)
{
    ASSERT(lock_is_held(&meta_lock));
    size_t step = meta_areas ? meta_bytes() / 4 : FIRST_CHUNK;
    size_t bytes = align_up(max_size(CACHE_LINE + needed, step), CHUNK_GRAIN);
    lock_release(&meta_lock);
    char *chunk = os_map(NULL, bytes);
    lock_acquire(&meta_lock);
    if (!chunk)
        return false;
    note_area((struct meta_area *)chunk, chunk, bytes);
    pool.next = chunk + CACHE_LINE;
    pool.left = bytes - CACHE_LINE;
    return true;
}

static void *carve(size_t bytes)
{
    if (bytes > pool.left && !add_chunk(bytes))
        return NULL;
    pool.next += bytes;
    pool.left -= bytes;
    return pool.next - bytes;
}

void *meta_allocate(size_t bytes)
{
    lock_acquire(&meta_lock);
    void *memory = carve(align_up(bytes, CACHE_LINE));
    lock_release(&meta_lock);
    return memory;
}

static void *map_apart(size_t bytes)
{
    struct meta_area *area = meta_borrow(CACHE_LINE);
    void *memory = area ? os_map(NULL, bytes) : NULL;
    if (area && !memory)
        meta_return(area, CACHE_LINE);
    if (!memory)
        return NULL;
    lock_acquire(&meta_lock);
    note_area(area, memory, bytes);
    lock_release(&meta_lock);
    return memory;
}

/* From the chunk's end, which is aligned. */
void *meta_allocate_pages(size_t bytes)
{
    bytes = align_up(bytes, os_page_size());
    lock_acquire(&meta_lock);
    bool fits = bytes <= pool.left;
    pool.left -= fits ? bytes : 0;
    char *memory = fits ? pool.next + pool.left : NULL;
    lock_release(&meta_lock);
    return fits ? memory : map_apart(bytes);
}

void *meta_borrow(size_t bytes)
{
    ASSERT(is_power_of_two(bytes) && bytes >= CACHE_LINE);
    lock_acquire(&meta_lock);
    struct spare *spare = pool.spares[lowest_bit(bytes)];
    if (spare)
        pool.spares[lowest_bit(bytes)] = spare->next;
    void *memory = spare ?: carve(bytes);
    lock_release(&meta_lock);
    return memory;
}

void meta_return(void *memory, size_t bytes)
{
    ASSERT(is_power_of_two(bytes) && is_aligned(memory, CACHE_LINE));
    struct spare *spare = memory;
    lock_acquire(&meta_lock);
    spare->next = pool.spares[lowest_bit(bytes)];
    pool.spares[lowest_bit(bytes)] = spare;
    lock_release(&meta_lock);
}

size_t meta_bytes(void)
{
    return relaxed_load(&pool.bytes);
}

void meta_each_area(extent_visitor *visit, void *context)
{
    ASSERT(all_locks_are_held());
    for (const struct meta_area *area = meta_areas; area; area = area->next)
        visit(area->extent, context);
}
