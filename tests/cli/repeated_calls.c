/* Threads each make one long call over and over. When stdin ends, it counts short ones. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/cli/uncopyable.h"

enum { BYTES = 1 << 20 };

static char data[BYTES];
static _Atomic int short_calls;

static void *draw(void *unused)
{
    for (;;)
        short_calls += getrandom(data, BYTES, 0) != BYTES;
    return unused;
}

static void *read_device(void *unused)
{
    struct iovec pieces[] = {{data, BYTES / 2}, {data, BYTES / 2}};
    for (int fd = open("/dev/urandom", O_RDONLY);;)
        short_calls += (read(fd, data, BYTES) != BYTES) + (readv(fd, pieces, 2) != BYTES) +
                       (pread(fd, data, BYTES, 0) != BYTES) + (preadv(fd, pieces, 2, 0) != BYTES);
    return unused;
}

static void *copy_file(void *unused)
{
    int from = memfd_create("from", 0), to = memfd_create("to", 0);
    for (short_calls += write(from, data, BYTES) != BYTES;; lseek(to, 0, SEEK_SET))
        short_calls += (sendfile(to, from, &(off_t){0}, BYTES) != BYTES) +
                       (copy_file_range(from, &(off_t){0}, to, &(off_t){0}, BYTES, 0) != BYTES);
    return unused;
}

static void *map_ring(int ring, off_t part)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
}

/* Each call submits a timer, and waits for it. */
static void *wait_on_ring(void *unused)
{
    struct io_uring_params ring = {0};
    struct __kernel_timespec time = {.tv_nsec = 20000000};
    int fd = (int)syscall(SYS_io_uring_setup, 1, &ring);
    if (fd < 0)
        return unused;
    _Atomic unsigned *words = map_ring(fd, IORING_OFF_SQ_RING);
    *(struct io_uring_sqe *)map_ring(fd, IORING_OFF_SQES) =
        (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&time, .len = 1};
    for (;;) {
        words[ring.sq_off.tail / sizeof *words]++;
        long submitted = syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
        unsigned ended = words[ring.cq_off.tail / sizeof *words];
        short_calls += submitted != 1 || ended == words[ring.cq_off.head / sizeof *words];
        words[ring.cq_off.head / sizeof *words] = ended;
    }
}

int main(void)
{
    void *(*const bodies[])(void *) = {draw, read_device, copy_file, wait_on_ring};
    set_up_obstacles_from_environment();
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        pthread_create(&(pthread_t){0}, NULL, bodies[i], NULL);
    dprintf(STDOUT_FILENO, "ready\n");
    while (getchar() != EOF)
        ;
    dprintf(STDOUT_FILENO, "%d short\n", short_calls);
    _exit(0);
}
