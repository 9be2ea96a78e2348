#include "os/memory.h"

#include <errno.h>
#include <linux/futex.h>

#include "os/assertion.h"
#include "os/compiler.h"
#include "os/cpu.h"
#include "os/emulation.h"
#include "os/process.h"

static char *address_or_null(long result)
{
    return os_failed(result) ? NULL : (char *)result;
}

static bool is_whole_pages(const void *start, size_t bytes)
{
    return (((uintptr_t)start | bytes) & (os_page_size() - 1)) == 0;
}

static bool advise(void *start, size_t bytes, int advice)
{
    ASSERT(is_whole_pages(start, bytes));
    return OS_CALL(madvise, start, bytes, advice) == 0;
}

char *os_map(void *hint, size_t bytes)
{
    ASSERT(is_whole_pages(hint, bytes));
    return address_or_null(
        OS_CALL(mmap, hint, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

char *os_map_aligned(size_t bytes, size_t alignment)
{
    size_t slack = excess(alignment, os_page_size());
    size_t total;
    if (__builtin_add_overflow(bytes, slack, &total))
        return NULL;
    char *start = os_map(NULL, total);
    if (!start)
        return NULL;
    /* Slack that cannot be unmapped is never touched, so it costs only addresses. */
    size_t head = align_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (head > 0)
        os_unmap(start, head);
    if (slack > head)
        os_unmap(start + head + bytes, slack - head);
    return start + head;
}

char *os_map_shared(size_t bytes)
{
    ASSERT(is_whole_pages(NULL, bytes));
    return address_or_null(
        OS_CALL(mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

bool os_has_room_for(size_t bytes)
{
    long start = OS_CALL(mmap, NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!os_failed(start))
        OS_CALL(munmap, start, bytes);
    return !os_failed(start);
}

char *os_remap(void *start, size_t bytes, size_t new_bytes)
{
    ASSERT(is_whole_pages(start, bytes | new_bytes));
    return address_or_null(OS_CALL(mremap, start, bytes, new_bytes, MREMAP_MAYMOVE));
}

bool os_remap_in_place(void *start, size_t bytes, size_t new_bytes)
{
    ASSERT(is_whole_pages(start, bytes | new_bytes));
    return address_or_null(OS_CALL(mremap, start, bytes, new_bytes, 0));
}

bool os_unmap(void *start, size_t bytes)
{
    ASSERT(is_whole_pages(start, bytes));
    return OS_CALL(munmap, start, bytes) == 0;
}

void os_give_back(void *start, size_t bytes)
{
    if (!os_unmap(start, bytes))
        os_discard(start, bytes);
}

bool os_discard(void *start, size_t bytes)
{
    return advise(start, bytes, MADV_DONTNEED) && !emulator_ignores_discards();
}

bool os_discard_lazily(void *start, size_t bytes)
{
    return advise(start, bytes, MADV_FREE);
}

static long map_over(void *start, size_t bytes)
{
    return OS_CALL(mmap, start, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

/* Under mlockall, the kernel counts both the old pages and the new against the limit. */
bool os_replace(void *start, size_t bytes)
{
    ASSERT(is_whole_pages(start, bytes));
    long result = map_over(start, bytes);
    if (result == -EAGAIN && OS_CALL(munlock, start, bytes) == 0)
        result = map_over(start, bytes);
    return !os_failed(result);
}

char *os_map_between_guards(size_t bytes)
{
    size_t page = os_page_size();
    char *start = address_or_null(
        OS_CALL(mmap, NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!start || OS_CALL(mprotect, start + page, bytes, PROT_READ | PROT_WRITE) == 0)
        return start ? start + page : NULL;
    os_unmap(start, bytes + 2 * page);
    return NULL;
}

bool os_forbid(void *start, size_t bytes)
{
    ASSERT(is_whole_pages(start, bytes));
    return !os_failed(
        OS_CALL(mmap, start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

bool os_replace_with_zeros(void *start, size_t bytes)
{
    return !os_failed(
        OS_CALL(mmap, start, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

/* The kernel compares the word with 0 for us, and then wakes and moves no waiter. */
bool os_word_is_set(const void *word)
{
    uint32_t other = 0;
    return OS_CALL(futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0) == -EAGAIN;
}

void os_populate(void *start, size_t bytes)
{
    if (is_whole_pages(start, bytes))
        advise(start, bytes, MADV_POPULATE_WRITE);
}

bool os_use_huge_pages(void *start, size_t bytes, bool huge)
{
    return advise(start, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

/* The two errors say that this place is untouched or busy, or else that Linux is older than 6.1. */
bool os_make_huge_page(void *start, size_t bytes)
{
    long result = OS_CALL(madvise, start, bytes, MADV_COLLAPSE);
    return result == 0 || result == -EINVAL || result == -EAGAIN;
}

bool os_keep_out_of_dumps(void *start, size_t bytes)
{
    return advise(start, bytes, MADV_DONTDUMP);
}

bool os_make_executable(void *start, size_t bytes)
{
    ASSERT(is_whole_pages(start, bytes));
    return OS_CALL(mprotect, start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

bool os_lock(void *start, size_t bytes, bool only_once_touched)
{
    return (only_once_touched ? OS_CALL(mlock2, start, bytes, MLOCK_ONFAULT)
                              : OS_CALL(mlock, start, bytes)) == 0;
}

/* This advice does no harm, and the kernel refuses it for locked pages. */
bool os_is_locked(void *page)
{
    return OS_CALL(madvise, page, os_page_size(), MADV_COLD) == -EINVAL;
}

void os_split_huge_page(void *page)
{
    advise(page, os_page_size(), MADV_COLD);
}
