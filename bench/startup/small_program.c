/* A program that allocates a little and exits. Given an argument, it writes its RSS in binary. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/support/blocks.h"
#include "bench/support/memory.h"
#include "bench/support/random.h"

enum { BLOCKS = 100 };

int main(int argc, char **argv)
{
    (void)argv;
    struct random random = random_seeded(0);
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc_touched(random_size(&random, (struct size_range){8, 4 * KIB}));
    if (argc > 1) {
        /* Its parent cannot tell: ru_maxrss starts from the RSS of the process before the exec. */
        double resident = resident_bytes();
        if (write(STDOUT_FILENO, &resident, sizeof resident) != sizeof resident)
            fail("write");
    }
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return EXIT_SUCCESS;
}
