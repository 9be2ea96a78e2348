#include "heap/cache/bin.h"

#include <scalemm/inline.h>

const struct bin constant_bins[CLASS_COUNT] = {{.bottom = NULL}};
_Thread_local struct fast_state fast_state = {closed_bins, LONGEST_COUNTDOWN, LONGEST_COUNTDOWN};
_Thread_local struct smm_inline_bin *smm_inline_bins = (struct smm_inline_bin *)closed_bins;

#define SAME_PLACE(field) (offsetof(struct bin, field) == offsetof(struct smm_inline_bin, field))

_Static_assert(sizeof(struct bin) == sizeof(struct smm_inline_bin) && SAME_PLACE(top) &&
                   SAME_PLACE(bottom) && SAME_PLACE(limit) && SMM_INLINE_STEP == MIN_ALIGNMENT &&
                   SMM_INLINE_MAX <= MINI_MAX,
               "programs have this layout compiled in");

void bins_aim(struct bin *bins)
{
    fast_state.bins = bins;
    smm_inline_bins = (struct smm_inline_bin *)closed_bins;
}

/* The slots are the owner's plain memory, and racing with it is the point. */
RACY static void *peek(void *volatile const *slot)
{
    return *slot;
}

bool bin_visit(const struct bin *bin, bool (*visit)(void *block, void *context), void *context)
{
    /* Acquire, pairs with bin_set_top(). */
    void **top = atomic_load_explicit(&bin->top, memory_order_acquire);
    for (void **slot = bin->bottom; slot < top; slot++)
        if (visit(peek(slot), context))
            return true;
    return false;
}
