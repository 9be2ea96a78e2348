/* Leaks a block, and is then unloaded. */
#include <stdlib.h>

static void *volatile sink;

void lose_in_plugin(void)
{
    sink = malloc(507); /* plugin */
    sink = NULL;
}
