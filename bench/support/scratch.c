#include "scratch.h"

#include <sys/mman.h>

#include "row.h"

void *scratch_array(size_t count, size_t item_size)
{
    void *array = mmap(NULL, count * item_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (array == MAP_FAILED)
        fail("mmap");
    return array;
}
