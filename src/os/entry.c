#include "os/entry.h"

#include <errno.h>
#include <string.h>

#include "os/registers.h"

extern INTERNAL const char os_entry_spin[], os_entry_end[];

_Static_assert(sizeof(struct entry_call) == 40, "os_entry steps through them");

#define ENTRY_FUNCTION(return_address, body)                                                       \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_entry, os_entry_spin, os_entry_end\n"                                       \
            ".hidden os_entry, os_entry_spin, os_entry_end\n"                                      \
            ".type os_entry, %function\n"                                                          \
            ".balign 4\n"                                                                          \
            "os_entry: .cfi_startproc\n .cfi_undefined " return_address "\n" body "\n"             \
            "os_entry_end: .cfi_endproc\n"                                                         \
            ".size os_entry, . - os_entry\n"                                                       \
            ".popsection")

static bool is_in_entry(uintptr_t instruction)
{
    return instruction >= (uintptr_t)os_entry && instruction < (uintptr_t)os_entry_end;
}

bool entry_has_failed(const struct user_regs_struct *registers, uintptr_t entry)
{
    uintptr_t own = registers_instruction(registers) - entry + (uintptr_t)os_entry;
    return own >= (uintptr_t)os_entry_spin && is_in_entry(own);
}

#if defined(__x86_64__)

/* What the kernel makes of a call that a signal interrupts. The tracer sees it before that. */
enum {
    RESTART_IF_ASKED = -512,
    RESTART_ALWAYS = -513,
    RESTART_UNLESS_HANDLED = -514,
    RESUME_UNLESS_HANDLED = -516
};

ENTRY_FUNCTION("%rip",
               "1: mov (%rbx), %rax\n mov 8(%rbx), %rdi\n mov 16(%rbx), %rsi\n mov 24(%rbx), %rdx\n"
               "mov 32(%rbx), %r10\n syscall\n add $40, %rbx\n test %rax, %rax\n jz 1b\n"
               "os_entry_spin: pause\n jmp os_entry_spin");

uintptr_t entry_frame_place(const struct user_regs_struct *registers)
{
    return align_down(registers->rsp - RED_ZONE_BYTES - sizeof(struct entry_frame), 16);
}

struct user_regs_struct entry_registers(const struct user_regs_struct *registers, uintptr_t entry)
{
    struct user_regs_struct changed = *registers;
    changed.rsp = changed.rbx = entry_frame_place(registers);
    changed.rip = entry;
    changed.orig_rax = -1;
    return changed;
}

uintptr_t registers_instruction(const struct user_regs_struct *registers)
{
    return registers->rip;
}

bool context_leave_entry(ucontext_t *context)
{
    greg_t *out = context->uc_mcontext.gregs;
    if (!is_in_entry(out[REG_RIP]))
        return false;
    struct entry_frame *frame = (struct entry_frame *)out[REG_RSP];
    const struct user_regs_struct *in = &frame->registers;
    long result = (long)in->orig_rax >= 0 ? (long)in->rax : 0;
    bool restarts = result == RESTART_IF_ASKED || result == RESTART_ALWAYS;
    bool fails = result == RESTART_UNLESS_HANDLED || result == RESUME_UNLESS_HANDLED;
    out[REG_RAX] = restarts ? (greg_t)in->orig_rax : fails ? -EINTR : (greg_t)in->rax;
    out[REG_RIP] = (greg_t)in->rip - (restarts ? 2 : 0);
    out[REG_RBX] = (greg_t)in->rbx;
    out[REG_RCX] = (greg_t)in->rcx;
    out[REG_RDX] = (greg_t)in->rdx;
    out[REG_RSI] = (greg_t)in->rsi;
    out[REG_RDI] = (greg_t)in->rdi;
    out[REG_RSP] = (greg_t)in->rsp;
    out[REG_R10] = (greg_t)in->r10;
    out[REG_R11] = (greg_t)in->r11;
    out[REG_EFL] = (greg_t)in->eflags;
    memcpy(&context->uc_sigmask, &frame->mask, sizeof frame->mask);
    return true;
}

#elif defined(__aarch64__)

ENTRY_FUNCTION("x30", "1: ldr x8, [x9]\n ldp x0, x1, [x9, #8]\n ldp x2, x3, [x9, #24]\n svc #0\n"
                      "add x9, x9, #40\n cbz x0, 1b\n"
                      "os_entry_spin: yield\n b os_entry_spin");

uintptr_t entry_frame_place(const struct user_regs_struct *registers)
{
    return align_down(registers->sp - RED_ZONE_BYTES - sizeof(struct entry_frame), 16);
}

struct user_regs_struct entry_registers(const struct user_regs_struct *registers, uintptr_t entry)
{
    struct user_regs_struct changed = *registers;
    changed.sp = changed.regs[9] = entry_frame_place(registers);
    changed.pc = entry;
    return changed;
}

uintptr_t registers_instruction(const struct user_regs_struct *registers)
{
    return registers->pc;
}

/* The kernel put an interrupted call back before the tracer saw it. */
bool context_leave_entry(ucontext_t *context)
{
    mcontext_t *out = &context->uc_mcontext;
    if (!is_in_entry(out->pc))
        return false;
    struct entry_frame *frame = (struct entry_frame *)out->sp;
    memcpy(out->regs, frame->registers.regs, sizeof out->regs);
    out->sp = frame->registers.sp;
    out->pc = frame->registers.pc;
    memcpy(&context->uc_sigmask, &frame->mask, sizeof frame->mask);
    return true;
}

#endif
