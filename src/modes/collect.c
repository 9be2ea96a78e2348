/* `collect`: malloc's blocks are reclaimed once nothing points to them. */
#include "modes/mode.h"
#include "modes/shared_paths.h"

const struct mode collect_mode = {.paths = &marked_paths,
                                  .policy = {.judges_malloc_blocks = true,
                                             .reclaims_malloc_blocks = true,
                                             .may_mark_in_copy = true},
                                  .is_paced = true,
                                  .reports_collections = true};
