/*
 * Threads that wait, compute and allocate, and abort if anything disturbs them. The first answers
 * each line of input once all of the others have come round again.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/cli/uncopyable.h"

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        abort();
    }
}

static void sleep_once(void)
{
    require(nanosleep(&(struct timespec){0, 3000000}, NULL) == 0, "nanosleep");
}

static void poll_once(void)
{
    static int fd, turn;
    fd = fd ?: epoll_create1(0);
    require(epoll_wait(fd, &(struct epoll_event){0}, 1, 1 + turn++ % 3) == 0, "epoll_wait");
}

/* It keeps much in registers, of both kinds. */
static uint64_t compute(uint64_t a)
{
    uint64_t b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6;
    double x = 1, y = 2;
    for (int i = 0; i < 100000; i++) {
        a += b ^ c, b += c ^ d, c += d ^ e, d += e ^ f, e += f ^ g, f += g < a, g += a;
        x = x / 2 + y, y = y / 3 + 1;
    }
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ (uint64_t)(x * 1e6);
}

static void compute_once(void)
{
    static volatile uint64_t seed = 1;
    uint64_t first = compute(seed);
    require(compute(seed) == first, "compute");
    sleep_once();
}

static void allocate_once(void)
{
    static unsigned char *blocks[2000];
    for (size_t i = 0; i < 2000; i++) {
        size_t size = i % 100 == 0 ? 40000 : 16 + i % 700;
        require(!blocks[i] || (blocks[i][0] == i % 256 && blocks[i][size - 1] == i % 256), "block");
        free(blocks[i]);
        blocks[i] = memset(malloc(size), (int)(i % 256), size);
    }
    sleep_once();
}

static struct job {
    void (*step)(void);
    _Atomic unsigned rounds;
} jobs[] = {{poll_once, 0}, {sleep_once, 0}, {compute_once, 0}, {allocate_once, 0}};

enum { JOBS = sizeof jobs / sizeof *jobs };

static void *repeat(void *context)
{
    for (struct job *job = context;; job->rounds++)
        job->step();
    return NULL;
}

static void on_child(int number)
{
    require(number == 0, "SIGCHLD");
}

int main(void)
{
    char line[16];
    pthread_t thread;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child}, NULL);
    set_up_obstacles_from_environment();
    for (int i = 0; i < JOBS; i++)
        pthread_create(&thread, NULL, repeat, &jobs[i]);
    do {
        for (int i = 0; i < JOBS; i++)
            for (unsigned seen = jobs[i].rounds; jobs[i].rounds == seen;)
                sleep_once();
        require(wait(NULL) < 0, "a child");
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
