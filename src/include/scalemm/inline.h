/*
 * Allocation that the compiler inlines. For a constant size up to 256 bytes, choosing the size
 * class folds away, and what is left is a pop from, or a push on, one of this thread's stacks.
 *
 * The blocks are ordinary ones: smm_free() and smm_realloc() take them, and so do free() and
 * realloc() wherever scalemm is the process's malloc.
 */
#ifndef SCALEMM_INLINE_H
#define SCALEMM_INLINE_H

#include <scalemm.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Not for programs to use, though compiled into them and so fixed for good. Bin n holds free blocks
 * of 16 n bytes in [bottom, top). The library may aim a thread at bins that are empty and full.
 */
struct smm_inline_bin {
    void **top, **bottom, **limit;
    uint64_t reserved;
};

extern __thread struct smm_inline_bin *smm_inline_bins
    __attribute__((visibility("default"), tls_model("initial-exec")));

enum { SMM_INLINE_STEP = 16, SMM_INLINE_MAX = 256 };

#define SMM_INLINE static inline __attribute__((always_inline))

SMM_INLINE struct smm_inline_bin *smm_inline_bin_for(size_t size)
{
    return &smm_inline_bins[(size + SMM_INLINE_STEP - 1) / SMM_INLINE_STEP];
}

/* As smm_malloc(). */
SMM_INLINE __attribute__((malloc, alloc_size(1))) void *smm_malloc_inline(size_t size)
{
    if (size - 1 >= SMM_INLINE_MAX)
        return smm_malloc(size);
    struct smm_inline_bin *bin = smm_inline_bin_for(size);
    void **top = __atomic_load_n(&bin->top, __ATOMIC_RELAXED);
    if (__builtin_expect(top == bin->bottom, 0))
        return smm_malloc(size);
    void *block = top[-1];
    /* Release: a thread that is stopped here has the block in a register or in the bin. */
    __atomic_store_n(&bin->top, top - 1, __ATOMIC_RELEASE);
    /* The collector does not search a block in a bin, so no store to it may move above that. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    /* The second word may hold the mark by which free() suspects a double free. */
    __builtin_memset((char *)block + sizeof(uint64_t), 0, sizeof(uint64_t));
    return block;
}

/*
 * Frees a block that an allocation of exactly `size` bytes returned, and that was not resized or
 * specially aligned. Unlike free() it checks nothing, and does not take NULL.
 */
SMM_INLINE __attribute__((nonnull)) void smm_free_sized_inline(void *block, size_t size)
{
    if (size - 1 < SMM_INLINE_MAX) {
        struct smm_inline_bin *bin = smm_inline_bin_for(size);
        void **top = __atomic_load_n(&bin->top, __ATOMIC_RELAXED);
        if (__builtin_expect(top != bin->limit, 1)) {
            *top = block;
            /* Release, as above. */
            __atomic_store_n(&bin->top, top + 1, __ATOMIC_RELEASE);
            return;
        }
    }
    smm_free(block);
}

#undef SMM_INLINE

#ifdef __cplusplus
}
#endif

#endif
