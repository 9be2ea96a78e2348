/* The smm_* names, for the model to run on. */
#ifndef TESTS_SUPPORT_SMM_ALLOCATOR_H
#define TESTS_SUPPORT_SMM_ALLOCATOR_H

#include <scalemm.h>

#include "tests/support/model.h"

static const struct allocator smm_allocator = {
    smm_malloc, smm_calloc, smm_aligned_alloc, smm_realloc, smm_free, smm_usable_size, smm_trim};

#endif
