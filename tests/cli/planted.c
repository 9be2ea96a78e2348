/* Leaks blocks of sizes that tell them apart. Usage: planted [PLUGIN]; without one, leaks nothing.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static void *volatile sink, *volatile kept;

static inline __attribute__((always_inline)) void lose_inlined(void)
{
    sink = malloc(101); /* single */
}

static NOINLINE void lose_single(void)
{
    lose_inlined(); /* inlined call */
}

static NOINLINE void lose_cycle(void)
{
    void *volatile *first = malloc(202);  /* cycle 1 */
    void *volatile *second = malloc(203); /* cycle 2 */
    *first = (void *)second;
    *second = (void *)first;
    sink = (void *)first;
}

static NOINLINE void lose_parent(void)
{
    void *volatile *parent = malloc(304); /* parent */
    sink = (void *)parent;
}

static NOINLINE void give_child(void)
{
    *(void *volatile *)sink = malloc(305); /* child */
}

static NOINLINE void lose_in_libc(void)
{
    sink = strdup("eleven long"); /* strdup */
}

static void *lose_in_thread(void *unused)
{
    sink = malloc(406); /* thread */
    return unused;
}

static NOINLINE void wipe_stack(void)
{
    volatile char area[1 << 16];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(int argc, char **argv)
{
    kept = malloc(999);
    if (argc < 2)
        return 0;
    lose_single(); /* main */
    lose_cycle();
    lose_parent();
    give_child();
    lose_in_libc();

    pthread_t thread;
    pthread_create(&thread, NULL, lose_in_thread, NULL);
    pthread_join(thread, NULL);

    void *plugin = dlopen(argv[1], RTLD_NOW);
    if (!plugin)
        return 1;
    ((void (*)(void))dlsym(plugin, "lose_in_plugin"))();
    dlclose(plugin);
    sink = NULL;
    wipe_stack();
    return 0;
}
