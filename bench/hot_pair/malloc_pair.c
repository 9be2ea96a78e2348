/* The hot pair of whichever malloc is in charge, called through the PLT. */
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "hot_loop.h"

static inline void pair(void)
{
    void *block = malloc(HOT_SIZE);
    escape(block);
    free(block);
}

static void run_pair_loop(const struct row *row)
{
    free(malloc_touched(HOT_SIZE)); /* the loop would not notice a malloc that always fails */
    hot_loop(row, pair);
}

static const struct row rows[] = {
    {"hot-pair", run_pair_loop, .operations = HOT_OPERATIONS},
    {"bare-loop", run_bare_loop, .operations = HOT_OPERATIONS},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
