#include "os/rest.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "os/cpu.h"
#include "os/registers.h"

_Static_assert(sizeof(struct rest_step) == 48 && offsetof(struct rest_frame, told_errors) == 80 &&
                   EHOSTUNREACH == 113,
               "os_rest reads them");

/*
 * It can be unwound, since a thread may be cancelled in it. The two escapes say that the caller's
 * stack is the word at 24 bytes from ours, and that it goes on at the word at 32. It is aligned so
 * that the assembler pads no branch with a prefix on its first instruction.
 */
#define REST_FUNCTION(stack, return_column, body)                                                  \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_rest, os_rest_end\n"                                                        \
            ".hidden os_rest, os_rest_end\n"                                                       \
            ".type os_rest, %function\n"                                                           \
            ".balign 32\n"                                                                         \
            "os_rest: .cfi_startproc\n .cfi_return_column " #return_column "\n"                    \
            ".cfi_escape 0x0f, 3, 0x70 + " #stack ", 24, 0x06\n"                                   \
            ".cfi_escape 0x10, " #return_column ", 2, 0x70 + " #stack ", 32\n" body "\n"           \
            "os_rest_end: .cfi_endproc\n"                                                          \
            ".size os_rest, . - os_rest\n"                                                         \
            ".popsection")

struct rest_frame *rest_frame_place(const struct system_call *call, size_t pieces)
{
    size_t bytes = sizeof(struct rest_frame) + pieces * sizeof(struct iovec);
    return (struct rest_frame *)align_down(call->stack - RED_ZONE_BYTES - bytes, 16);
}

#if defined(__x86_64__)

/* A call leaves its own end in rcx. */
REST_FUNCTION(7, 16,
              "1: syscall\n mov %eax, 4(%rsp)\n test %rax, %rax\n jle 2f\n"
              "mov 8(%rsp), %rcx\n addq $48, 8(%rsp)\n"
              "mov (%rcx), %rdx\n mov (%rdx), %edx\n mov 8(%rcx), %rsi\n add %edx, (%rsi)\n"
              "cmp 16(%rcx), %rdx\n jne 2f\n"
              "mov 24(%rcx), %rsi\n mov 32(%rcx), %rdx\n mov 40(%rcx), %r10\n"
              "mov 16(%rsp), %rax\n jmp 1b\n"
              "2: lea 113(%rax), %rdx\n cmp 80(%rsp), %rdx\n jb 3f\n"
              "mov (%rsp), %edx\n test %edx, %edx\n cmovnz %rdx, %rax\n"
              "3: mov 40(%rsp), %rdi\n mov 48(%rsp), %rsi\n mov 56(%rsp), %rdx\n"
              "mov 64(%rsp), %r10\n mov 72(%rsp), %r8\n mov 32(%rsp), %rcx\n"
              "mov 24(%rsp), %rsp\n .cfi_def_cfa %rsp, 0\n .cfi_register %rip, %rcx\n"
              "notrack jmp *%rcx");

const bool rest_returns_anywhere = true;

bool rest_leave(int thread, struct user_regs_struct *registers, const struct system_call *call,
                long result)
{
    registers->rcx = registers->rip = call->next_instruction;
    registers->rax = result;
    registers->rsp = call->stack;
    registers->rdi = call->arguments[0];
    registers->rsi = call->arguments[1];
    registers->rdx = call->arguments[2];
    registers->r10 = call->arguments[3];
    registers->r8 = call->arguments[4];
    return registers_write(thread, registers);
}

/*
 * As if the first step had been interrupted. The kernel then makes it again, unless a handler of
 * the program's is to run, which would have ended the call too.
 */
bool rest_enter(int thread, struct user_regs_struct registers, uintptr_t rest,
                const struct rest_frame *place, struct system_call first)
{
    first.stack = (uintptr_t)place;
    first.next_instruction = rest + 2;
    return rest_leave(thread, &registers, &first, CALL_AGAIN);
}

#elif defined(__aarch64__)

/* It keeps the flags. Only `ret` may lead to an instruction that is no marked target. */
REST_FUNCTION(31, 17,
              "1: svc #0\n str w0, [sp, #4]\n tbnz x0, #63, 2f\n cbz x0, 2f\n"
              "ldr x17, [sp, #8]\n add x16, x17, #48\n str x16, [sp, #8]\n"
              "ldp x1, x2, [x17]\n ldr w1, [x1]\n ldr w16, [x2]\n add w16, w16, w1\n"
              "str w16, [x2]\n ldr x16, [x17, #16]\n eor x16, x16, x1\n cbnz x16, 2f\n"
              "ldp x1, x2, [x17, #24]\n ldr x3, [x17, #40]\n ldr x0, [sp, #40]\n b 1b\n"
              "2: add x16, x0, #113\n ldr x17, [sp, #80]\n ldr w1, [sp]\n"
              "mrs x2, nzcv\n cmp x16, x17\n csel w1, wzr, w1, lo\n msr nzcv, x2\n"
              "cbz w1, 3f\n mov w0, w1\n"
              "3: ldp x1, x2, [sp, #48]\n ldp x3, x4, [sp, #64]\n ldp x16, x17, [sp, #24]\n"
              "mov sp, x16\n .cfi_def_cfa sp, 0\n .cfi_same_value 17\n ret x17");

const bool rest_returns_anywhere = false;

/* It would forbid that `ret`. */
static bool has_guarded_control_stack(int thread)
{
    enum { GCS_REGISTERS = 0x410, IS_ENABLED = 1 };
    uint64_t state[3] = {0};
    struct iovec vector = {state, sizeof state};
    OS_CALL(ptrace, PTRACE_GETREGSET, thread, GCS_REGISTERS, &vector);
    return state[0] & IS_ENABLED;
}

bool rest_leave(int thread, struct user_regs_struct *registers, const struct system_call *call,
                long result)
{
    registers->pc = call->next_instruction;
    registers->sp = call->stack;
    registers->regs[0] = result;
    for (size_t i = 1; i < 5; i++)
        registers->regs[i] = call->arguments[i];
    return registers_write(thread, registers);
}

bool rest_enter(int thread, struct user_regs_struct registers, uintptr_t rest,
                const struct rest_frame *place, struct system_call first)
{
    first.stack = (uintptr_t)place;
    first.next_instruction = rest;
    return !has_guarded_control_stack(thread) &&
           rest_leave(thread, &registers, &first, (long)first.arguments[0]);
}

#endif
