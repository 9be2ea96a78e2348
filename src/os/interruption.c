#include "os/interruption.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/cpu.h"

#if defined(__x86_64__)

enum { CALL_INSTRUCTION_BYTES = 2 };

bool tracee_was_interrupted(const struct user_regs_struct *registers, struct system_call *call)
{
    const struct user_regs_struct *in = registers;
    *call = (struct system_call){
        (long)in->orig_rax, {in->rdi, in->rsi, in->rdx, in->r10, in->r8, in->r9}, in->rsp, in->rip};
    return call->number >= 0 && (long)in->rax == -EINTR;
}

void tracee_set_result(int thread, struct user_regs_struct *registers, long result)
{
    struct iovec vector = {registers, sizeof *registers};
    registers->rax = result;
    OS_CALL(ptrace, PTRACE_SETREGSET, thread, NT_PRSTATUS, &vector);
}

/* The kernel reads the set before it looks at the operation, which is none. */
static bool is_readable(uintptr_t word)
{
    return OS_CALL(rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) == -EINVAL;
}

/* The n of a "mov $n, %eax; syscall" that ends at `end`, or else -1. */
static long number_in_code(uintptr_t end)
{
    const unsigned char *code = (const unsigned char *)end - 7;
    bool is_call =
        is_readable(end - 8) && code[0] == 0xb8 && memcmp(code + 3, "\0\0\x0f\x05", 4) == 0;
    return is_call ? code[1] | code[2] << 8 : -1;
}

/*
 * A thread that was seen running may be just back from a handler, with an EINTR that is right.
 * These calls promise to miss no signal, so their callers could wait for ever without it.
 */
static bool awaits_signal(const struct system_call *call)
{
    switch (call->number) {
    case SYS_pause:
    case SYS_rt_sigsuspend:
        return true;
    case SYS_ppoll:
        return call->arguments[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_uring_enter:
        return call->arguments[4];
    case SYS_pselect6:
        return call->arguments[5];
    default:
        return false;
    }
}

/* The call instruction leaves its own end in rcx. */
bool context_was_interrupted(const ucontext_t *context, struct system_call *call)
{
    const greg_t *in = context->uc_mcontext.gregs;
    if (in[REG_RAX] != -EINTR || in[REG_RCX] != in[REG_RIP])
        return false;
    struct system_call seen = {
        call->number,
        {in[REG_RDI], in[REG_RSI], in[REG_RDX], in[REG_R10], in[REG_R8], in[REG_R9]},
        in[REG_RSP],
        in[REG_RIP],
    };
    if (memcmp(&seen, call, sizeof seen) == 0)
        return true;
    *call = seen;
    call->number = number_in_code(seen.next_instruction);
    return call->number >= 0 && !awaits_signal(call);
}

void context_set_result(ucontext_t *context, const struct system_call *call, long result)
{
    greg_t *out = context->uc_mcontext.gregs;
    out[REG_RAX] = result == CALL_AGAIN ? call->number : result;
    out[REG_RIP] -= result == CALL_AGAIN ? CALL_INSTRUCTION_BYTES : 0;
}

#else

bool tracee_was_interrupted(const struct user_regs_struct *registers, struct system_call *call)
{
    (void)registers, (void)call;
    return false;
}

void tracee_set_result(int thread, struct user_regs_struct *registers, long result)
{
    (void)thread, (void)registers, (void)result;
}

bool context_was_interrupted(const ucontext_t *context, struct system_call *call)
{
    (void)context, (void)call;
    return false;
}

void context_set_result(ucontext_t *context, const struct system_call *call, long result)
{
    (void)context, (void)call, (void)result;
}

#endif
