/* A program that knows nothing of scalemm, and does what its arguments say, in their order. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/blocks.h"
#include "tests/support/require.h"
#include "tests/support/tasks.h"

/* The values are written COUNTxSIZE. */
static struct block_set parse_blocks(const char *value)
{
    char *rest;
    size_t count = strtoull(value, &rest, 10);
    size_t size = strtoull(rest + 1, NULL, 10);
    return block_set_create(malloc, free, size, count * size);
}

static void hold(char *value)
{
    struct block_set set = parse_blocks(value);
    block_set_fill(&set);
}

static void hold_barely_touched(char *value)
{
    struct block_set set = parse_blocks(value);
    block_set_allocate(&set);
    for (size_t i = 0; i < set.count; i++)
        for (size_t offset = 0; offset < set.size; offset += 2 * MIB)
            ((char *)set.blocks[i])[offset] = 1;
}

static void hold_and_free(char *value)
{
    struct block_set set = parse_blocks(value);
    block_set_fill(&set);
    block_set_destroy(&set);
}

static void hold_and_print_id(void *value)
{
    hold(value);
    dprintf(STDOUT_FILENO, "%d\n", gettid());
}

static void hold_in_thread(char *value)
{
    static struct sleeper sleepers[8], *next = sleepers;
    REQUIRE(next < sleepers + COUNT_OF(sleepers));
    sleeper_start(next++, hold_and_print_id, value);
}

static void print_id_and_exit(void *unused)
{
    (void)unused;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    exit(0);
}

static void print_file(const char *path)
{
    char text[4096];
    int file = open(path, O_RDONLY);
    REQUIRE(file >= 0);
    for (ssize_t length; (length = read(file, text, sizeof text)) > 0;)
        REQUIRE(write(STDOUT_FILENO, text, length) == length);
}

static void print_home_of_libc_symbol(const char *name)
{
    Dl_info home;
    REQUIRE(dladdr(dlsym(dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD), name), &home));
    puts(home.dli_fname);
}

/* As a daemon does: its own file then has the number of stderr, and every other too. */
static void replace_descriptors(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    for (int number = STDERR_FILENO; number < 256; number++)
        REQUIRE(dup2(file, number) == number);
}

static void limit_file_size(const char *bytes)
{
    size_t limit = strtoull(bytes, NULL, 10);
    signal(SIGXFSZ, SIG_IGN);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) == 0);
}

static void exit_from_handler(int number)
{
    (void)number;
    exit(0);
}

/* The stack has this much room besides a signal's frame. */
static void exit_on_signal_stack(const char *room)
{
    size_t page = getpagesize(), bytes = sysconf(_SC_MINSIGSTKSZ) + strtoull(room, NULL, 10);
    char *guard = mmap(NULL, page + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(guard + page, bytes, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = guard + page, .ss_size = bytes}, NULL) == 0);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = exit_from_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGTERM);
}

static void perform(const char *action, char *value)
{
    if (strcmp(action, "hold") == 0)
        hold(value);
    else if (strcmp(action, "hold-barely-touched") == 0)
        hold_barely_touched(value);
    else if (strcmp(action, "hold-and-free") == 0)
        hold_and_free(value);
    else if (strcmp(action, "hold-in-thread") == 0)
        hold_in_thread(value);
    else if (strcmp(action, "fork") == 0)
        child_run(print_id_and_exit, NULL);
    else if (strcmp(action, "print") == 0)
        print_file(value);
    else if (strcmp(action, "libc-symbol") == 0)
        print_home_of_libc_symbol(value);
    else if (strcmp(action, "chdir") == 0)
        REQUIRE(chdir(value) == 0);
    else if (strcmp(action, "clearenv") == 0)
        clearenv();
    else if (strcmp(action, "close-stderr") == 0)
        fclose(stderr);
    else if (strcmp(action, "replace-descriptors") == 0)
        replace_descriptors(value);
    else if (strcmp(action, "limit-file-size") == 0)
        limit_file_size(value);
    else if (strcmp(action, "await-input") == 0)
        REQUIRE(write(STDOUT_FILENO, "waiting\n", 8) == 8 &&
                read(STDIN_FILENO, &(char){0}, 1) >= 0);
    else if (strcmp(action, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(action, "exit") == 0)
        exit(strtol(value, NULL, 10));
    else if (strcmp(action, "exit-on-signal-stack") == 0)
        exit_on_signal_stack(value);
    else
        exit_failed(__FILE__, __LINE__, "unknown action %s", action);
}

/* Each argument is ACTION or ACTION=VALUE. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *value = strchrnul(argv[i], '=');
        if (*value)
            *value++ = '\0';
        perform(argv[i], value);
    }
    return 0;
}
