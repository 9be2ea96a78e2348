/* Answers each line of input with one. For "grow" it keeps 64 MiB more, for "lose" it leaks. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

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

static NOINLINE void append(void)
{
    for (int i = 0; i < 16384; i++) {
        sink = NULL;
        for (size_t bytes = 500; bytes <= 8000; bytes += 500)
            sink = realloc(sink, bytes);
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

static bool confine(void)
{
    struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow_all}) == 0;
}

int main(void)
{
    char line[16] = "";
    do {
        if (strcmp(line, "grow\n") == 0)
            grow_cache();
        if (strcmp(line, "append\n") == 0)
            append();
        if (strcmp(line, "churn\n") == 0)
            churn();
        if (strcmp(line, "lose\n") == 0)
            lose();
        if (strcmp(line, "confine\n") == 0 && !confine())
            return 1;
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
