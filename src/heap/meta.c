#include "heap/meta.h"

#include "os/memory.h"
#include "os/process.h"

#define CHUNK_GRAIN (64 * KIB)

/* Holds all that a small program needs, the first zone included, to save calls at start-up. */
#define FIRST_CHUNK (320 * KIB)

struct spare {
    struct spare *next;
};

struct lock meta_lock;

static _Atomic size_t mapped_bytes;

/* Under meta_lock. */
static struct {
    char *next;
    size_t left;
    size_t chunk_bytes;       /* of all chunks */
    struct spare *spares[48]; /* by the logarithm of their size */
} pool;

static void *map(size_t bytes)
{
    void *memory = os_map(NULL, bytes);
    if (memory)
        atomic_fetch_add_explicit(&mapped_bytes, bytes, memory_order_relaxed);
    return memory;
}

static bool add_chunk(size_t needed)
{
    size_t step = pool.chunk_bytes ? pool.chunk_bytes / 4 : FIRST_CHUNK;
    size_t bytes = align_up(max_size(needed, step), CHUNK_GRAIN);
    char *chunk = map(bytes);
    if (!chunk)
        return false;
    pool.next = chunk;
    pool.left = bytes;
    pool.chunk_bytes += bytes;
    return true;
}

void *meta_allocate(size_t bytes)
{
    void *memory = NULL;
    bytes = align_up(bytes, CACHE_LINE);
    lock_acquire(&meta_lock);
    if (bytes <= pool.left || add_chunk(bytes)) {
        memory = pool.next;
        pool.next += bytes;
        pool.left -= bytes;
    }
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
    return fits ? memory : map(bytes);
}

void *meta_borrow(size_t bytes)
{
    lock_acquire(&meta_lock);
    struct spare *spare = pool.spares[lowest_bit(bytes)];
    if (spare)
        pool.spares[lowest_bit(bytes)] = spare->next;
    lock_release(&meta_lock);
    return spare ? spare : meta_allocate(bytes);
}

void meta_return(void *memory, size_t bytes)
{
    struct spare *spare = memory;
    lock_acquire(&meta_lock);
    spare->next = pool.spares[lowest_bit(bytes)];
    pool.spares[lowest_bit(bytes)] = spare;
    lock_release(&meta_lock);
}

size_t meta_mapped_bytes(void)
{
    return atomic_load_explicit(&mapped_bytes, memory_order_relaxed);
}
