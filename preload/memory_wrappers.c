/*
 * glibc unmaps a large block when it is freed, and with it whatever the program did to its pages.
 * We reuse them, and so have to hear of what would harm their next user.
 */
#include <sys/mman.h>

#include "heap/slab/large.h"
#include "preload/libc_names.h"
#include "preload/wrapped.h"

/* Weak, so that a program with its own can be linked with the archive. */
#define WRAPPER EXPORTED __attribute__((weak))

enum { GUARD_INSTALL = 102 }; /* Linux 6.13 */

static void note_altered(const char *start, size_t bytes)
{
    if (bytes == 0)
        return;
    large_note_altered(start);
    large_note_altered((const void *)((uintptr_t)start + bytes - 1));
}

WRAPPER int madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == MADV_DONTDUMP ||
        advice == MADV_DODUMP || advice == MADV_NOHUGEPAGE || advice == GUARD_INSTALL)
        note_altered(start, bytes);
    if (advice == MADV_NOHUGEPAGE)
        large_note_huge_pages_declined(start);
    return ((__typeof__(madvise) *)wrapped_successor(WRAPPED_MADVISE))(start, bytes, advice);
}

WRAPPER int mprotect(void *start, size_t bytes, int protection)
{
    if (protection != (PROT_READ | PROT_WRITE))
        note_altered(start, bytes);
    return ((__typeof__(mprotect) *)wrapped_successor(WRAPPED_MPROTECT))(start, bytes, protection);
}

WRAPPER int pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    note_altered(start, bytes);
    return ((__typeof__(pkey_mprotect) *)wrapped_successor(WRAPPED_PKEY_MPROTECT))(start, bytes,
                                                                                   protection, key);
}
