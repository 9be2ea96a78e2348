/* For each line of input, each of many threads keeps a little: old ones for "old", else new ones.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 128, BLOCKS = 32, BLOCK_BYTES = 4000 };

static pthread_barrier_t barrier;
static void *volatile sink;

static __attribute__((noinline)) void *keep(void *unused)
{
    for (int i = 0; i < BLOCKS; i++)
        sink = malloc(BLOCK_BYTES);
    return unused;
}

static void *work(void *unused)
{
    for (;;) {
        free(malloc(1));
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        keep(unused);
    }
}

int main(void)
{
    char line[16];
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, work, NULL);
    pthread_barrier_wait(&barrier);
    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        for (int i = 0; i < 2 && strcmp(line, "old\n") == 0; i++)
            pthread_barrier_wait(&barrier);
        for (int i = 0; i < THREADS && strcmp(line, "old\n") != 0; i++)
            if (pthread_create(&thread, NULL, keep, NULL) == 0)
                pthread_join(thread, NULL);
    }
    return 0;
}
