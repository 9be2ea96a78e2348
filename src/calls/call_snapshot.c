#include "calls/call_snapshot.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/cpu.h"
#include "os/files.h"

/* A timer's count of overruns carries the purpose, above the call's number plus one. */
enum { NUMBER_BITS = 16, NUMBERS = 1 << NUMBER_BITS };

static const struct call_snapshot no_call = {.number = -1};

static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

static uint32_t digest_of(const struct system_call *call)
{
    uint64_t digest = mix(mix(0, call->stack), call->next_instruction);
    for (size_t i = 1; i < COUNT_OF(call->arguments); i++)
        digest = mix(digest, call->arguments[i]);
    return (uint32_t)digest;
}

/* A sleep that the kernel has once resumed no longer shows what it is. */
struct call_snapshot call_snapshot_of(const struct system_call *call)
{
    bool is_known =
        call->number >= 0 && call->number < NUMBERS - 1 && call->number != SYS_restart_syscall;
    return is_known ? (struct call_snapshot){call->number, call->arguments[0], digest_of(call)}
                    : no_call;
}

/* "number arguments... stack instruction"; or "running", or "-1 stack instruction". */
static void read_call(const char *line, void *context)
{
    struct system_call *call = context;
    if (*line < '0' || *line > '9')
        return;
    call->number = (long)parse_number(&line, 10);
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = parse_number(&line, 16);
    call->stack = parse_number(&line, 16);
    call->next_instruction = parse_number(&line, 16);
}

struct system_call call_from_proc(const char *path)
{
    struct system_call call = {.number = -1};
    os_each_line(path, read_call, &call);
    return call;
}

struct call_snapshot call_snapshot_from_proc(const char *path)
{
    struct system_call call = call_from_proc(path);
    return call_snapshot_of(&call);
}

static void set_call_number(int thread, int number)
{
    struct iovec vector = {&number, sizeof number};
    OS_CALL(ptrace, PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &vector);
}

/* The kernel still has the argument, but /proc shows it only while the call has a number. */
bool call_complete_from_kernel(int thread, const char *path, struct system_call *call)
{
    set_call_number(thread, (int)call->number);
    struct system_call shown = call_from_proc(path);
    set_call_number(thread, -1);
    return shown.number >= 0 && call_complete(call, shown.number, shown.arguments[0]);
}

bool call_snapshot_completes(struct call_snapshot snapshot, struct system_call *call)
{
    return snapshot.number >= 0 && snapshot.digest == digest_of(call) &&
           call_complete(call, snapshot.number, snapshot.first_argument);
}

siginfo_t reserved_signal_for(struct call_snapshot snapshot, enum purpose purpose)
{
    siginfo_t info = {.si_signo = RESERVED_SIGNAL, .si_code = SI_TIMER};
    info.si_timerid = (int)snapshot.digest;
    info.si_overrun = (int)purpose << NUMBER_BITS | (int)(snapshot.number + 1);
    info.si_ptr = (void *)snapshot.first_argument;
    return info;
}

bool reserved_signal_is_ours(const siginfo_t *info)
{
    return info->si_code == SI_TIMER;
}

struct call_snapshot reserved_signal_call_snapshot(const siginfo_t *info)
{
    return reserved_signal_is_ours(info)
               ? (struct call_snapshot){info->si_overrun % NUMBERS - 1, (uintptr_t)info->si_ptr,
                                        (uint32_t)info->si_timerid}
               : no_call;
}

enum purpose reserved_signal_purpose(const siginfo_t *info)
{
    return reserved_signal_is_ours(info) ? info->si_overrun >> NUMBER_BITS : PURPOSE_NONE;
}
