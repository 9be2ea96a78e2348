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

bool context_was_interrupted(const ucontext_t *context, const struct system_call *call)
{
    const greg_t *in = context->uc_mcontext.gregs;
    struct system_call seen = {
        call->number,
        {in[REG_RDI], in[REG_RSI], in[REG_RDX], in[REG_R10], in[REG_R8], in[REG_R9]},
        in[REG_RSP],
        in[REG_RIP],
    };
    return in[REG_RAX] == -EINTR && memcmp(&seen, call, sizeof seen) == 0;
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

bool context_was_interrupted(const ucontext_t *context, const struct system_call *call)
{
    (void)context, (void)call;
    return false;
}

void context_set_result(ucontext_t *context, const struct system_call *call, long result)
{
    (void)context, (void)call, (void)result;
}

#endif
