/* What keeps `scalemm heap` from having a process copy itself. */
#ifndef TESTS_CLI_UNCOPYABLE_H
#define TESTS_CLI_UNCOPYABLE_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The call with which a thread would be made to take our signal is fatal. */
static inline void confine(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_tgsigqueueinfo, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
}

static inline void keep_memory_from_children(void)
{
    size_t bytes = 4 << 20;
    void *area = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memset(area, 1, bytes), bytes, MADV_DONTFORK);
}

static inline void set_up_obstacles_from_environment(void)
{
    if (getenv("CONFINED"))
        confine();
    if (getenv("UNCOPIED"))
        keep_memory_from_children();
}

#endif
