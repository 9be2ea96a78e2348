/* `leaks`: reports tell of the blocks that nothing points to, with their stacks. */
#include "gc/roots/dead_stack.h"
#include "modes/mode.h"
#include "modes/shared_paths.h"

const struct mode leaks_mode = {.paths = &marked_paths,
                                .sample_bytes = 512 * KIB,
                                .policy.judges_malloc_blocks = true,
                                .searches_leaks = true,
                                .on_thread_exit = dead_stack_wipe};
