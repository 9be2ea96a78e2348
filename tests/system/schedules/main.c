/* `explore CASE all` or `explore CASE COUNT` prints how many schedules it ran. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/system/schedules/cases.h"
#include "tests/system/schedules/explorer.h"

#define LIST_CASE(name) {#name, name},

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {EACH_CASE(LIST_CASE)};

static uint64_t *outcomes;

void note_outcome(size_t outcome)
{
    *outcomes |= (uint64_t)1 << outcome;
}

int main(int argc, char **argv)
{
    outcomes =
        mmap(NULL, sizeof *outcomes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; argc == 3 && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        size_t count = strcmp(argv[2], "all") == 0
                           ? explore_all(cases[i].run)
                           : explore_some(cases[i].run, strtoul(argv[2], NULL, 10));
        printf(*outcomes ? "%zu schedules, %d outcomes\n" : "%zu schedules\n", count,
               __builtin_popcountll(*outcomes));
        return 0;
    }
    exit_failed(__FILE__, __LINE__, "usage: explore CASE all|COUNT");
}
