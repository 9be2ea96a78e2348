/* Control blocks: making and ending them, and weak references. */
#include <errno.h>
#include <scalemm/ref.h>
#include <stdalign.h>
#include <stdio.h>

#include "ref/ordering.h"

smm_ref smm_ref_allocate_unusual(size_t size, size_t alignment, smm_deleter *deleter, void *context)
{
    size_t offset =
        alignment > sizeof(struct smm_ref_control) ? alignment : sizeof(struct smm_ref_control);
    void *block = NULL;
    if (alignment == 0 || alignment & (alignment - 1))
        errno = EINVAL;
    else if (offset > PTRDIFF_MAX || size > PTRDIFF_MAX - offset)
        errno = EOVERFLOW;
    else if (posix_memalign(&block, offset, offset + size) == 0)
        return smm_ref_start(block, (char *)block + offset, deleter, context);
    else
        errno = ENOMEM;
    return (smm_ref){0};
}

smm_ref smm_ref_wrap(void *pointer, smm_deleter *deleter, void *context)
{
    struct smm_ref_control *control = malloc(sizeof *control);
    if (control)
        return smm_ref_start(control, pointer, deleter, context);
    if (deleter)
        deleter(pointer, context);
    errno = ENOMEM;
    return (smm_ref){0};
}

struct wrapped_handle {
    uint64_t handle;
    smm_handle_deleter *deleter;
};

static void delete_handle(void *pointer, void *context)
{
    const struct wrapped_handle *wrapped = pointer;
    if (wrapped->deleter)
        wrapped->deleter(wrapped->handle, context);
}

smm_ref smm_ref_wrap_handle(uint64_t handle, smm_handle_deleter *deleter, void *context)
{
    struct wrapped_handle wrapped = {handle, deleter};
    smm_ref ref =
        smm_ref_allocate(sizeof wrapped, alignof(struct wrapped_handle), delete_handle, context);
    if (!ref.control) {
        delete_handle(&wrapped, context);
        errno = ENOMEM;
        return ref;
    }
    memcpy(ref.value, &wrapped, sizeof wrapped);
    return (smm_ref){(void *)(uintptr_t)handle, ref.control};
}

void smm_ref_call_free(void *pointer, void *context)
{
    (void)context;
    free(pointer);
}

static inline void release_weak(struct smm_ref_control *control)
{
    note_release(control);
    if (smm_ref_counts(control) == SMM_REF_WEAK ||
        smm_ref_add(control, -SMM_REF_WEAK, __ATOMIC_ACQ_REL) == SMM_REF_WEAK) {
        note_acquire(control);
        free(control);
    }
}

void smm_ref_finish(struct smm_ref_control *control)
{
    /* A sole owner has not counted itself out, and nobody else can be looking. */
    if ((uint32_t)smm_ref_counts(control) != 0)
        __atomic_store_n(&control->counts, SMM_REF_WEAK, __ATOMIC_RELAXED);
    note_acquire(control);
    if (control->deleter)
        control->deleter(control->pointer, control->context);
    release_weak(control);
}

void smm_ref_free(struct smm_ref_control *control)
{
    note_acquire(control);
    free(control);
}

void smm_ref_overflow(void)
{
    fputs("scalemm: a counted handle has more than 2^31 owners or weak references\n", stderr);
    abort();
}

smm_ref smm_weak_lock(smm_weak weak)
{
    uint64_t counts = weak.control ? smm_ref_counts(weak.control) : 0;
    while ((uint32_t)counts != 0) {
        if (counts & SMM_REF_TOO_MANY)
            smm_ref_overflow();
        /* Acquire, pairs with the releases of earlier owners. */
        if (__atomic_compare_exchange_n(&weak.control->counts, &counts, counts + SMM_REF_STRONG,
                                        true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            note_acquire(weak.control);
            return (smm_ref){weak.value, weak.control};
        }
    }
    return (smm_ref){0};
}

void smm_weak_reset(smm_weak *weak)
{
    struct smm_ref_control *control = weak->control;
    *weak = (smm_weak){0};
    if (control)
        release_weak(control);
}
