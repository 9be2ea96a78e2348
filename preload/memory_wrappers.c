/*
 * glibc unmaps a large block when it is freed, and with it whatever the program did to its pages.
 * We reuse them, and so have to hear of what would harm their next user.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "heap/api/trim.h"
#include "heap/page/address_limits.h"
#include "heap/page/retention.h"
#include "heap/slab/attributes.h"
#include "preload/wrapped.h"

enum { GUARD_INSTALL = 102 }; /* Linux 6.13 */

static void note(const char *start, size_t bytes, enum alteration alteration)
{
    if (bytes == 0)
        return;
    alterations_note(start, alteration);
    alterations_note((const void *)((uintptr_t)start + bytes - 1), alteration);
}

WRAPPER int madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == MADV_DONTDUMP ||
        advice == MADV_DODUMP || advice == GUARD_INSTALL)
        note(start, bytes, ALTERATION_OTHER);
    if (advice == MADV_NOHUGEPAGE)
        note(start, bytes, ALTERATION_DECLINES_HUGE_PAGES);
    return SUCCESSOR(madvise, WRAPPED_MADVISE)(start, bytes, advice);
}

static int after_protecting(void *start, size_t bytes, int protection, int result)
{
    bool allows_all = protection == (PROT_READ | PROT_WRITE | PROT_EXEC);
    if (result == 0)
        attributes_note(start, bytes, allows_all ? ALTERATION_EXECUTABLE : 0,
                        ALTERATION_EXECUTABLE);
    return result;
}

WRAPPER int mprotect(void *start, size_t bytes, int protection)
{
    if (protection != (PROT_READ | PROT_WRITE))
        note(start, bytes, ALTERATION_OTHER);
    return after_protecting(start, bytes, protection,
                            SUCCESSOR(mprotect, WRAPPED_MPROTECT)(start, bytes, protection));
}

WRAPPER int pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    note(start, bytes, ALTERATION_OTHER);
    return after_protecting(
        start, bytes, protection,
        SUCCESSOR(pkey_mprotect, WRAPPED_PKEY_MPROTECT)(start, bytes, protection, key));
}

/* After a call has failed. The kernel's limits count all that is mapped, our free pages too. */
static bool has_made_way(void (*make_way)(void))
{
    if (errno != ENOMEM || locks_held > 0 || retention_keeps_all())
        return false;
    make_way();
    return true;
}

static void *map(__typeof__(mmap) *next, void *start, size_t bytes, int protection, int flags,
                 int fd, off_t offset)
{
    if (flags & MAP_FIXED)
        note(start, bytes, ALTERATION_OTHER);
    void *result = next(start, bytes, protection, flags, fd, offset);
    return result == MAP_FAILED && has_made_way(heap_unmap_free_pages)
               ? next(start, bytes, protection, flags, fd, offset)
               : result;
}

WRAPPER void *mmap(void *start, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return map(SUCCESSOR(mmap, WRAPPED_MMAP), start, bytes, protection, flags, fd, offset);
}

WRAPPER void *mmap64(void *start, size_t bytes, int protection, int flags, int fd, off64_t offset)
{
    return map(SUCCESSOR(mmap64, WRAPPED_MMAP64), start, bytes, protection, flags, fd, offset);
}

WRAPPER void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *place = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    note(start, bytes, ALTERATION_OTHER);
    if (flags & MREMAP_FIXED)
        note(place, new_bytes, ALTERATION_OTHER);
    __typeof__(mremap) *next = SUCCESSOR(mremap, WRAPPED_MREMAP);
    void *result = next(start, bytes, new_bytes, flags, place);
    return result == MAP_FAILED && flags == MREMAP_MAYMOVE && has_made_way(heap_unmap_free_pages)
               ? next(start, bytes, new_bytes, flags)
               : result;
}

WRAPPER int munmap(void *start, size_t bytes)
{
    note(start, bytes, ALTERATION_OTHER);
    return SUCCESSOR(munmap, WRAPPED_MUNMAP)(start, bytes);
}

WRAPPER void *shmat(int segment, const void *start, int flags)
{
    if (flags & SHM_REMAP)
        note(start, 1, ALTERATION_OTHER);
    return SUCCESSOR(shmat, WRAPPED_SHMAT)(segment, start, flags);
}

/* A real-time program locks a block and frees it so that later ones are locked. */
static void note_locked(const void *start, size_t bytes)
{
    if (!retention_keeps_all())
        note(start, bytes, ALTERATION_OTHER);
}

static int after_locking(const void *start, size_t bytes, unsigned flags, int result)
{
    if (result == 0 && !retention_keeps_all())
        attributes_note(start, bytes,
                        flags & MLOCK_ONFAULT ? ALTERATION_LOCKED_ON_FAULT : ALTERATION_LOCKED,
                        LOCKS);
    return result;
}

WRAPPER int mlock(const void *start, size_t bytes)
{
    note_locked(start, bytes);
    return after_locking(start, bytes, 0, SUCCESSOR(mlock, WRAPPED_MLOCK)(start, bytes));
}

WRAPPER int mlock2(const void *start, size_t bytes, unsigned flags)
{
    note_locked(start, bytes);
    return after_locking(start, bytes, flags,
                         SUCCESSOR(mlock2, WRAPPED_MLOCK2)(start, bytes, flags));
}

WRAPPER int mlockall(int flags)
{
    __typeof__(mlockall) *next = SUCCESSOR(mlockall, WRAPPED_MLOCKALL);
    int result = next(flags);
    if (result != 0 && has_made_way(heap_make_way))
        result = next(flags);
    if (result == 0)
        address_limits_note_locking(flags & MCL_FUTURE);
    return result;
}

WRAPPER int munlockall(void)
{
    int result = SUCCESSOR(munlockall, WRAPPED_MUNLOCKALL)();
    if (result == 0)
        address_limits_note_locking(false);
    return result;
}
