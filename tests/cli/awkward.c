/* A process that is hard to ask, in the way that its argument names. It answers each line with one.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t is_ready;
static _Atomic unsigned rounds;

static void ignore(int number)
{
    (void)number;
}

static void *wait_on_signal_stack(void *unused)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(65536), .ss_size = 65536}, NULL);
    for (sem_post(&is_ready);; rounds++)
        pause();
    return unused;
}

/* glibc has each thread take signal 33 for this, as we do. Go's handler for SIGURG looks like this.
 */
static void *change_user(void *unused)
{
    pthread_t thread;
    sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_ONSTACK}, NULL);
    pthread_create(&thread, NULL, wait_on_signal_stack, NULL);
    while (seteuid(geteuid()) == 0)
        usleep(1000);
    return unused;
}

static void *wait_with_full_stack(void *unused)
{
    pthread_attr_t attributes;
    size_t bytes;
    void *lowest;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    syscall(SYS_getpid); /* binding it later would need more */
    sem_post(&is_ready);
    volatile char *filler = __builtin_alloca((char *)&bytes - (char *)lowest - 1500);
    for (*filler = 1;;)
        syscall(SYS_ppoll, 0, 0, 0, 0, 0);
    return unused;
}

static void *wait_confined(void *unused)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_epoll_pwait, 2, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 1, 0),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    int fd = epoll_create1(0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules});
    for (sem_post(&is_ready);;)
        epoll_pwait(fd, &(struct epoll_event){0}, 1, -1, NULL);
    return unused;
}

/* The thread's stack is the upper half of a mapping that holds blocks. */
static void share_stack(pthread_attr_t *attributes)
{
    enum { HALF = 1 << 20 };
    char *memory =
        mmap(NULL, HALF + HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 100; i++)
        ((void **)memory)[i] = malloc(1000);
    pthread_attr_setstack(attributes, memory + HALF, HALF);
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    int changes_user = strcmp(way, "setuid") == 0;
    char line[16];
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (strcmp(way, "shared") == 0)
        share_stack(&attributes);
    pthread_create(&thread, &attributes,
                   changes_user                   ? change_user
                   : strcmp(way, "full") == 0     ? wait_with_full_stack
                   : strcmp(way, "confined") == 0 ? wait_confined
                                                  : wait_on_signal_stack,
                   NULL);
    while (sem_wait(&is_ready) != 0)
        ;
    do {
        alarm(20);
        for (unsigned seen = rounds; changes_user && rounds - seen < 2;)
            usleep(1000);
        alarm(0);
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
