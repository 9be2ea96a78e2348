#include "tests/support/seccomp.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/require.h"

enum { MAX_CALLS = 20 };

static void install_filter(const int *calls, size_t count, uint32_t if_listed, uint32_t otherwise)
{
    REQUIRE(count <= MAX_CALLS);
    struct sock_filter rules[2 * MAX_CALLS + 5] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UNTRAPPED_MARK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short length = 4;
    for (size_t i = 0; i < count; i++) {
        rules[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, if_listed);
    }
    rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, otherwise);

    struct sock_fprog filter = {length, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        exit_skipped("no seccomp");
}

static void name_the_call(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number;
    (void)context;
    exit_failed(__FILE__, __LINE__, "made system call %d", info->si_syscall);
}

static void handle_traps(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGSYS, &action, NULL);
}

void allow_only_calls(const int *calls, size_t count)
{
    handle_traps(name_the_call);
    install_filter(calls, count, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP);
}

void make_call_fail(int call, int error)
{
    install_filter(&call, 1, SECCOMP_RET_ERRNO | error, SECCOMP_RET_ALLOW);
}

void make_call_kill(int call)
{
    install_filter(&call, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
}

void trap_calls(const int *calls, size_t count, void (*handler)(int, siginfo_t *, void *))
{
    handle_traps(handler);
    install_filter(calls, count, SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW);
}

void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    REQUIRE(syscall(SYS_capset, &header, none) == 0);
}
