#include "modes/checked.h"

#include <string.h>

#include "check/damage.h"
#include "check/errors.h"
#include "check/guarded.h"
#include "check/red_zones.h"
#include "modes/modes.h"
#include "profile/sampling.h"

bool checked_measure(const void *block, size_t *size)
{
    return red_zones_measure(block, size) || guarded_measure(block, size);
}

bool checked_set_family(const void *block, enum family family)
{
    return red_zones_set_family(block, family) || guarded_set_family(block, family);
}

void *checked_move(void *block, size_t size, void *moved_or_null, const void *caller)
{
    size_t old_size = 0;
    if (!moved_or_null)
        return NULL;
    checked_measure(block, &old_size);
    memcpy(moved_or_null, block, min_size(old_size, size));
    if (!checked_free(block, (struct release){FAMILY_MALLOC, SIZE_UNTOLD, caller}))
        misuse_stop(CALL_REALLOC, block, MISUSE_FREED);
    return moved_or_null;
}

/* A write to the freed block came before this call, and so is the error to tell of. */
static void note_misuse(enum heap_call call, const void *pointer, enum misuse misuse)
{
    struct suspect block = {0};
    if (!guarded_describe(pointer, &block))
        damage_describe_around(pointer, &block);
    bool is_freed = block.start ? block.is_freed && block.start == pointer : misuse == MISUSE_FREED;
    if (is_freed && damage_note_if_recorded(pointer))
        return;
    enum error_kind kind = !is_freed                  ? ERROR_INVALID_FREE
                           : call == CALL_USABLE_SIZE ? ERROR_USE_AFTER_FREE
                                                      : ERROR_DOUBLE_FREE;
    struct suspect *copy = error_note(kind, pointer, ACCESS_UNKNOWN);
    if (copy)
        *copy = block;
}

void checked_explain_misuse(enum heap_call call, const void *pointer, enum misuse misuse,
                            const void *caller)
{
    if (!caller || !no_lock_is_held() ||
        (!current_mode->checks_every_block && !guarded_owns(pointer)))
        return;
    lock_acquire(&profile_lock);
    note_misuse(call, pointer, misuse);
    lock_release(&profile_lock);
    error_stop(FOUND_BY_CALL, caller);
}
