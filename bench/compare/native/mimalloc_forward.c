/*
 * Gives libc's and C++'s names to a mimalloc that exports only mi_*, with the targets that
 * mimalloc's own override build uses. Built with -O2 -fno-plt, each function is one indirect
 * jump. An ifunc would save the jump, but libc binds malloc before this library is relocated.
 */
#include <stddef.h>

#define FORWARD(type, name, target, parameters, ...)                                               \
    type target parameters;                                                                        \
    type name parameters                                                                           \
    {                                                                                              \
        return target(__VA_ARGS__);                                                                \
    }

/* clang-format off */
FORWARD(void *, malloc, mi_malloc, (size_t size), size)
FORWARD(void *, calloc, mi_calloc, (size_t count, size_t size), count, size)
FORWARD(void *, realloc, mi_realloc, (void *p, size_t size), p, size)
FORWARD(void *, reallocarray, mi_reallocarray, (void *p, size_t count, size_t size), p, count, size)
FORWARD(void, free, mi_free, (void *p), p)
FORWARD(size_t, malloc_usable_size, mi_usable_size, (void *p), p)
FORWARD(void *, aligned_alloc, mi_aligned_alloc, (size_t align, size_t size), align, size)
FORWARD(void *, memalign, mi_memalign, (size_t align, size_t size), align, size)
FORWARD(int, posix_memalign, mi_posix_memalign, (void **p, size_t align, size_t size), p, align, size)
FORWARD(void *, valloc, mi_valloc, (size_t size), size)
FORWARD(void *, pvalloc, mi_pvalloc, (size_t size), size)
FORWARD(char *, strdup, mi_strdup, (const char *text), text)
FORWARD(char *, strndup, mi_strndup, (const char *text, size_t size), text, size)

/* operator new and new[]; the nothrow_t argument comes last, so it can go undeclared. */
#define FORWARD_NEW(suffix, ...)                                                                   \
    FORWARD(void *, _Znwm##suffix, __VA_ARGS__) FORWARD(void *, _Znam##suffix, __VA_ARGS__)
FORWARD_NEW(, mi_new, (size_t size), size)
FORWARD_NEW(RKSt9nothrow_t, mi_new_nothrow, (size_t size), size)
FORWARD_NEW(St11align_val_t, mi_new_aligned, (size_t size, size_t align), size, align)
FORWARD_NEW(St11align_val_tRKSt9nothrow_t, mi_new_aligned_nothrow, (size_t size, size_t align), size, align)

/* operator delete and delete[]; mimalloc has no use for the size or the alignment. */
#define FORWARD_DELETE(suffix)                                                                     \
    FORWARD(void, _ZdlPv##suffix, mi_free, (void *p), p)                                           \
    FORWARD(void, _ZdaPv##suffix, mi_free, (void *p), p)
FORWARD_DELETE()
FORWARD_DELETE(m)
FORWARD_DELETE(RKSt9nothrow_t)
FORWARD_DELETE(St11align_val_t)
FORWARD_DELETE(mSt11align_val_t)
FORWARD_DELETE(St11align_val_tRKSt9nothrow_t)
/* clang-format on */
