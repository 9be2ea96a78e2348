#include "os/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "os/compiler.h"
#include "os/cpu.h"
#include "os/process.h"
#include "os/text.h"

/* Advice that glibc 2.34 does not name. */
enum { POPULATE_READ = 22, POPULATE_WRITE = 23 };

static char *address_or_null(long result)
{
    return os_failed(result) ? NULL : (char *)result;
}

static bool is_whole_pages(const void *start, size_t bytes)
{
    return (((uintptr_t)start | bytes) & (os_page_size() - 1)) == 0;
}

/* The kernel would round a length up, and an emulator may not even check the address. */
static void require_whole_pages(const void *start, size_t bytes)
{
    if (likely(is_whole_pages(start, bytes)))
        return;
    text_tell("internal error: a request to the kernel is not for whole pages", "");
    abort();
}

static bool advise(void *start, size_t bytes, int advice)
{
    require_whole_pages(start, bytes);
    return OS_CALL(madvise, start, bytes, advice) == 0;
}

char *os_map(void *hint, size_t bytes)
{
    require_whole_pages(hint, bytes);
    char *start = address_or_null(
        OS_CALL(mmap, hint, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start)
        os_use_huge_pages(start, bytes, false);
    return start;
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

char *os_remap(void *start, size_t bytes, size_t new_bytes)
{
    require_whole_pages(start, bytes | new_bytes);
    return address_or_null(OS_CALL(mremap, start, bytes, new_bytes, MREMAP_MAYMOVE));
}

bool os_unmap(void *start, size_t bytes)
{
    require_whole_pages(start, bytes);
    return OS_CALL(munmap, start, bytes) == 0;
}

void os_give_back(void *start, size_t bytes)
{
    if (!os_unmap(start, bytes))
        os_discard(start, bytes);
}

enum trust { UNTRIED, TRUSTED, DISTRUSTED };

/* A refusal, as under mlockall, shows that the advice is heard. */
static COLD enum trust try_discarding(void)
{
    char *page = os_map(NULL, os_page_size());
    if (!page)
        return UNTRIED;
    *page = 1;
    bool is_ignored = advise(page, os_page_size(), MADV_DONTNEED) && *page != 0;
    os_unmap(page, os_page_size());
    return is_ignored ? DISTRUSTED : TRUSTED;
}

/* An emulator may report success and do nothing. Threads that race here only repeat the trial. */
bool os_discard(void *start, size_t bytes)
{
    static _Atomic(enum trust) trust;
    if (!advise(start, bytes, MADV_DONTNEED))
        return false;
    if (unlikely(trust == UNTRIED))
        trust = try_discarding();
    return trust == TRUSTED;
}

/* An emulator that ignores the advice reports success even for the null page. */
bool os_make_readable(const void *address)
{
    return advise((void *)align_down((uintptr_t)address, os_page_size()), os_page_size(),
                  POPULATE_READ) &&
           !advise(NULL, os_page_size(), POPULATE_READ);
}

void os_populate(void *start, size_t bytes)
{
    if (is_whole_pages(start, bytes))
        advise(start, bytes, POPULATE_WRITE);
}

bool os_use_huge_pages(void *start, size_t bytes, bool huge)
{
    return advise(start, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void os_split_huge_page(void *page)
{
    advise(page, os_page_size(), MADV_COLD);
}
