/* Has memory or a stack that makes it hard to ask, leaks, and answers each line of input. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static void *map(int flags, int fd)
{
    return mmap(NULL, BYTES, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static void *map_file(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);
    return ftruncate(fd, BYTES) == 0 ? map(MAP_SHARED, fd) : NULL;
}

static __attribute__((noinline)) void leak(void)
{
    for (int i = 0; i < 10; i++)
        memset(malloc(BYTES), 1, 1); /* NOLINT(clang-analyzer-unix.Malloc) */
}

enum { SMALL_STACK = 8192, SMALL_STACKS = 16 };

static char *small_stacks[SMALL_STACKS];

/* It sleeps with half of its stack in use, and fails if any other was written to. */
static void serve_from_deep(void)
{
    volatile char locals[SMALL_STACK / 2];
    while (write(1, "ready\n", 6) == 6 && read(0, (void *)locals, sizeof locals) > 0)
        for (size_t i = 0; i < (size_t)(SMALL_STACKS - 1) * SMALL_STACK; i++)
            if (small_stacks[i / SMALL_STACK][i % SMALL_STACK] != 0)
                _exit(1);
    _exit(0);
}

static void serve_on_small_stack(char *pool_or_null)
{
    static ucontext_t fiber;
    for (size_t i = 0; i < SMALL_STACKS; i++)
        small_stacks[i] = pool_or_null ? pool_or_null + i * SMALL_STACK : calloc(1, SMALL_STACK);
    char **middle = &small_stacks[SMALL_STACKS / 2], *stack = *middle;
    *middle = small_stacks[SMALL_STACKS - 1];
    (void)!write(1, "", read(0, stack, 0)); /* The loader binds these with much stack. */
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SMALL_STACK};
    makecontext(&fiber, serve_from_deep, 0);
    setcontext(&fiber);
}

static void *serve(void *unused)
{
    do {
        printf("ready\n");
        fflush(stdout);
    } while (fgets((char[16]){0}, 16, stdin));
    exit(0);
    return unused;
}

/* A fork then waits until one of the program's threads has read of it. */
static int watch_faults_and_forks(void)
{
    int fd = (int)syscall(SYS_userfaultfd, 0);
    struct uffdio_register area = {.range = {(size_t)map(MAP_PRIVATE | MAP_ANONYMOUS, -1), BYTES},
                                   .mode = UFFDIO_REGISTER_MODE_MISSING};
    struct uffdio_api api = {.api = UFFD_API, .features = UFFD_FEATURE_EVENT_FORK};
    return ioctl(fd, UFFDIO_API, &api) || ioctl(fd, UFFDIO_REGISTER, &area);
}

/* The copy's next small mapping lands where the file was, since all gaps above that are filled. */
static void leave_hole_in_copies(void)
{
    for (int i = 0; i < 2000; i++)
        (void)!mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(map_file(), BYTES, MADV_DONTFORK);
}

static void *serve_in_child(void *unused)
{
    if (fork() == 0)
        serve(unused);
    return unused;
}

static void fork_on_stack_with_no_guard(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, 0);
    pthread_create(&(pthread_t){0}, &attributes, serve_in_child, NULL);
    pause();
}

static void serve_on(void *stack)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, BYTES);
    pthread_create(&(pthread_t){0}, &attributes, serve, NULL);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    leak();
    if (strcmp(kind, "userfaults") == 0 && watch_faults_and_forks() != 0)
        return 1;
    if (strcmp(kind, "hole") == 0)
        leave_hole_in_copies();
    if (strcmp(kind, "stack-in-file") == 0)
        serve_on(map_file());
    if (strcmp(kind, "shared-stack") == 0)
        serve_on(map(MAP_SHARED | MAP_ANONYMOUS, -1));
    if (strcmp(kind, "fiber-in-heap") == 0)
        serve_on_small_stack(NULL);
    if (strcmp(kind, "fiber-in-pool") == 0)
        serve_on_small_stack(map(MAP_PRIVATE | MAP_ANONYMOUS, -1));
    if (strcmp(kind, "child-of-thread") == 0)
        fork_on_stack_with_no_guard();
    serve(NULL);
}
