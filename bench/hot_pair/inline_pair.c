/* The pair of <scalemm/inline.h>. */
#include <scalemm/inline.h>

#include "bench/support/blocks.h"
#include "hot_loop.h"

static inline void pair(void)
{
    void *block = smm_malloc_inline(HOT_SIZE);
    escape(block);
    smm_free_sized_inline(block, HOT_SIZE);
}

static void run_pair_loop(const struct row *row)
{
    hot_loop(row, pair);
}

static const struct row rows[] = {
    {"inline-pair", run_pair_loop, .operations = HOT_OPERATIONS},
    {"bare-loop", run_bare_loop, .operations = HOT_OPERATIONS},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
