/* Runs a command under a filter, as a container does. */
#include <unistd.h>

#include "tests/cli/uncopyable.h"

int main(int argc, char **argv)
{
    confine();
    return argc > 1 ? execv(argv[1], argv + 1) : 1;
}
