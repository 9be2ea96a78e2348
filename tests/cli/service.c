/* Answers each line of input with one. For "grow" it keeps 64 MiB more, for "lose" it leaks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static void *volatile sink, *cache;

static NOINLINE void grow_cache(void)
{
    for (int i = 0; i < 16384; i++) {
        void **entry = malloc(4096);
        *entry = cache;
        cache = entry;
    }
}

static NOINLINE void churn(void)
{
    for (int i = 0; i < 32768; i++)
        free(sink = malloc(4096));
}

static NOINLINE void lose(void)
{
    for (int i = 0; i < 100; i++)
        sink = malloc(700);
    sink = NULL;
}

int main(void)
{
    char line[16] = "";
    do {
        if (strcmp(line, "grow\n") == 0)
            grow_cache();
        if (strcmp(line, "churn\n") == 0)
            churn();
        if (strcmp(line, "lose\n") == 0)
            lose();
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
