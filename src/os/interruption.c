#include "os/interruption.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/cpu.h"
#include "os/registers.h"

extern INTERNAL const char os_attempt_end[];

#define ATTEMPT_FUNCTION(before, after)                                                            \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_attempt, os_attempt_end\n"                                                  \
            ".hidden os_attempt, os_attempt_end\n"                                                 \
            ".type os_attempt, %function\n"                                                        \
            ".balign 4\n"                                                                          \
            "os_attempt: .cfi_startproc\n" before "\n"                                             \
            "os_attempt_end: " after "\n ret\n"                                                    \
            ".cfi_endproc\n"                                                                       \
            ".size os_attempt, . - os_attempt\n"                                                   \
            ".popsection")

bool call_is_attempt(const struct system_call *call)
{
    return call->next_instruction == (uintptr_t)os_attempt_end;
}

/* The kernel reads the set before it looks at the operation, which is none. */
bool os_is_readable(uintptr_t address)
{
    return address && OS_CALL(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

static bool code_ends_with(uintptr_t end, const char *code, size_t bytes)
{
    return os_is_readable(end - sizeof(uint64_t)) &&
           memcmp((const char *)end - bytes, code, bytes) == 0;
}

#if defined(__x86_64__)

#define CALL_INSTRUCTION "\x0f\x05"
enum { CALL_BYTES = 2, KERNELS_RESTART = -512 };

const bool tracee_shows_whole_call = true;
const size_t signal_frame_bytes = 3712;

ATTEMPT_FUNCTION("push %rbx\n .cfi_def_cfa_offset 16\n .cfi_offset %rbx, -16\n"
                 "mov (%rdi), %rax\n mov 16(%rdi), %rsi\n mov 24(%rdi), %rdx\n mov 32(%rdi), %r10\n"
                 "mov 40(%rdi), %r8\n mov 48(%rdi), %r9\n mov 8(%rdi), %rdi\n"
                 "xor %ebx, %ebx\n syscall",
                 "mov %rbx, %rdx\n pop %rbx\n .cfi_def_cfa_offset 8\n .cfi_restore %rbx");

void context_mark_attempt(ucontext_t *context, bool is_marked)
{
    context->uc_mcontext.gregs[REG_RBX] = is_marked;
}

/* The call instruction leaves its own end in rcx. */
bool context_interruption(const ucontext_t *context, struct interruption *seen)
{
    const greg_t *in = context->uc_mcontext.gregs;
    bool is_before = in[REG_RCX] == in[REG_RIP] + CALL_BYTES;
    *seen = (struct interruption){
        {is_before ? in[REG_RAX] : -1,
         {in[REG_RDI], in[REG_RSI], in[REG_RDX], in[REG_R10], in[REG_R8], in[REG_R9]},
         in[REG_RSP],
         in[REG_RCX]},
        is_before ? CALL_AGAIN : in[REG_RAX],
    };
    return (is_before || in[REG_RCX] == in[REG_RIP]) &&
           code_ends_with(in[REG_RCX], CALL_INSTRUCTION, CALL_BYTES);
}

void context_set_result(ucontext_t *context, const struct system_call *call, long result)
{
    greg_t *out = context->uc_mcontext.gregs;
    out[REG_RAX] = result == CALL_AGAIN ? call->number : result;
    out[REG_RIP] = (greg_t)call->next_instruction - (result == CALL_AGAIN ? CALL_BYTES : 0);
}

struct interruption tracee_return(const struct user_regs_struct *registers)
{
    const struct user_regs_struct *in = registers;
    return (struct interruption){
        {(long)in->orig_rax,
         {in->rdi, in->rsi, in->rdx, in->r10, in->r8, in->r9},
         in->rsp,
         in->rip},
        (long)in->rax == KERNELS_RESTART ? CALL_AGAIN : (long)in->rax,
    };
}

bool tracee_interruption(const struct user_regs_struct *registers, struct interruption *seen)
{
    *seen = tracee_return(registers);
    return seen->call.number >= 0;
}

void tracee_set_result(int thread, struct user_regs_struct registers,
                       const struct system_call *call, long result)
{
    (void)call;
    registers.rax = result;
    registers_write(thread, &registers);
}

/* The upper half of an int's register may hold anything. */
bool call_complete(struct system_call *call, long number, uintptr_t first_argument)
{
    bool agrees = (uint32_t)call->arguments[0] == (uint32_t)first_argument &&
                  (call->number < 0 || call->number == number);
    if (agrees)
        call->number = number;
    return agrees;
}

bool call_complete_from_code(struct system_call *call)
{
    const unsigned char *code = (const unsigned char *)call->next_instruction - 7;
    return code_ends_with(call->next_instruction, "\0\0" CALL_INSTRUCTION, 4) && code[0] == 0xb8 &&
           call_complete(call, code[1] | code[2] << 8, call->arguments[0]);
}

bool tracee_is_back_from_call(int thread, const struct user_regs_struct *registers)
{
    (void)thread;
    return (long)registers->orig_rax >= 0;
}

#elif defined(__aarch64__)

#define CALL_INSTRUCTION "\x01\0\0\xd4"
enum { CALL_BYTES = 4, NUMBER = 8, MARK = 9 };

const bool tracee_shows_whole_call = false;
const size_t signal_frame_bytes = 5 * KIB;

ATTEMPT_FUNCTION("ldr x8, [x0]\n ldp x2, x3, [x0, #24]\n ldp x4, x5, [x0, #40]\n"
                 "ldp x0, x1, [x0, #8]\n mov x9, #0\n svc #0",
                 "mov x1, x9");

void context_mark_attempt(ucontext_t *context, bool is_marked)
{
    context->uc_mcontext.regs[MARK] = is_marked;
}

static struct interruption return_at(const unsigned long long *in, uintptr_t stack,
                                     uintptr_t instruction)
{
    return (struct interruption){
        {(int)in[NUMBER], {in[0], in[1], in[2], in[3], in[4], in[5]}, stack, instruction},
        (long)in[0]};
}

static bool interruption_at(const unsigned long long *in, uintptr_t stack, uintptr_t instruction,
                            struct interruption *seen)
{
    *seen = return_at(in, stack, instruction);
    if (code_ends_with(instruction, CALL_INSTRUCTION, CALL_BYTES))
        return true;
    seen->call.next_instruction += CALL_BYTES;
    seen->result = CALL_AGAIN;
    return code_ends_with(seen->call.next_instruction, CALL_INSTRUCTION, CALL_BYTES);
}

struct interruption tracee_return(const struct user_regs_struct *registers)
{
    return return_at(registers->regs, registers->sp, registers->pc);
}

bool context_interruption(const ucontext_t *context, struct interruption *seen)
{
    const mcontext_t *in = &context->uc_mcontext;
    return interruption_at(in->regs, in->sp, in->pc, seen);
}

void context_set_result(ucontext_t *context, const struct system_call *call, long result)
{
    mcontext_t *out = &context->uc_mcontext;
    out->regs[0] = result == CALL_AGAIN ? call->arguments[0] : (uintptr_t)result;
    out->regs[NUMBER] = call->number;
    out->pc = call->next_instruction - (result == CALL_AGAIN ? CALL_BYTES : 0);
}

bool tracee_interruption(const struct user_regs_struct *registers, struct interruption *seen)
{
    return interruption_at(registers->regs, registers->sp, registers->pc, seen);
}

void tracee_set_result(int thread, struct user_regs_struct registers,
                       const struct system_call *call, long result)
{
    registers.regs[0] = result == CALL_AGAIN ? call->arguments[0] : (uintptr_t)result;
    registers.pc = call->next_instruction - (result == CALL_AGAIN ? CALL_BYTES : 0);
    registers_write(thread, &registers);
}

/* A sleep that the kernel has once resumed goes on under the number of restart_syscall. */
bool call_complete(struct system_call *call, long number, uintptr_t first_argument)
{
    bool agrees = call->number == number || call->number == SYS_restart_syscall;
    if (agrees) {
        call->number = number;
        call->arguments[0] = first_argument;
    }
    return agrees;
}

bool call_complete_from_code(struct system_call *call)
{
    (void)call;
    return false;
}

static bool tracee_holds(int thread, uintptr_t place, const void *bytes, size_t count)
{
    uint64_t word = 0;
    return OS_CALL(ptrace, PTRACE_PEEKDATA, thread, place, &word) == 0 &&
           memcmp(&word, bytes, count) == 0;
}

/* A handler's frame stays below the stack: its registers, and a frame record above them. */
bool tracee_is_back_from_call(int thread, const struct user_regs_struct *registers)
{
    const mcontext_t *saved = (const mcontext_t *)align_down(registers->sp - 16, 16) - 1;
    return tracee_holds(thread, registers->pc - CALL_BYTES, CALL_INSTRUCTION, CALL_BYTES) &&
           !(tracee_holds(thread, (uintptr_t)&saved->pc, &registers->pc, sizeof registers->pc) &&
             tracee_holds(thread, (uintptr_t)saved->regs, registers->regs, sizeof *saved->regs));
}

#endif
