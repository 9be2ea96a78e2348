/*
 * Tells ThreadSanitizer, in a program that has it, of the order that it cannot see: it knows
 * neither this library's atomics nor liburcu's grace periods.
 */
#ifndef REF_ORDERING_H
#define REF_ORDERING_H

#pragma GCC visibility push(default)
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);
#pragma GCC visibility pop

static inline void note_acquire(const void *address)
{
    if (__builtin_expect(__tsan_acquire != 0, 0) && address)
        __tsan_acquire((void *)address);
}

static inline void note_release(const void *address)
{
    if (__builtin_expect(__tsan_release != 0, 0) && address)
        __tsan_release((void *)address);
}

/* For a function of liburcu's that allocates what its thread frees. */
static inline void call_unwatched(void (*function)(void))
{
    if (AnnotateIgnoreWritesBegin)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    function();
    if (AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

#endif
