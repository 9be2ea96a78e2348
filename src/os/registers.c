#include "os/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/cpu.h"

extern INTERNAL const char os_probe_load[], os_probe_failure[];

#define PROBE_FUNCTION(load, succeed, fail)                                                        \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_probe, os_probe_load, os_probe_failure\n"                                   \
            ".hidden os_probe, os_probe_load, os_probe_failure\n"                                  \
            ".type os_probe, %function\n"                                                          \
            ".balign 16\n"                                                                         \
            "os_probe: os_probe_load: " load "\n" succeed "\n ret\n"                               \
            "os_probe_failure: " fail "\n ret\n"                                                   \
            ".size os_probe, . - os_probe\n"                                                       \
            ".popsection")

static size_t read_set(int thread, int set, void *buffer, size_t room)
{
    struct iovec vector = {buffer, room};
    return OS_CALL(ptrace, PTRACE_GETREGSET, thread, set, &vector) == 0 ? vector.iov_len : 0;
}

#if defined(__x86_64__)

#define CONTEXT_INSTRUCTION(context) ((context)->uc_mcontext.gregs[REG_RIP])

/* XSAVE_BYTES reaches past the AVX-512 and APX registers. */
enum { XSAVE_BYTES = 3072, RED_ZONE_BYTES = 128 };

PROBE_FUNCTION("movzbl (%rdi), %eax", "movl $1, %eax", "xorl %eax, %eax");

static size_t read_vectors(int thread, char *buffer, size_t room)
{
    size_t bytes = read_set(thread, NT_X86_XSTATE, buffer, XSAVE_BYTES);
    return bytes ? bytes : read_set(thread, NT_PRFPREG, buffer, room);
}

uintptr_t registers_lowest_live(const void *buffer)
{
    return ((const struct user_regs_struct *)buffer)->rsp - RED_ZONE_BYTES;
}

uintptr_t registers_thread_pointer(const void *buffer)
{
    return ((const struct user_regs_struct *)buffer)->fs_base;
}

uintptr_t context_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

#elif defined(__aarch64__)

#define CONTEXT_INSTRUCTION(context) ((context)->uc_mcontext.pc)

PROBE_FUNCTION("ldrb w0, [x0]", "mov w0, #1", "mov w0, #0");

static size_t read_vectors(int thread, char *buffer, size_t room)
{
    size_t bytes = read_set(thread, NT_ARM_TLS, buffer, sizeof(uint64_t));
    size_t vectors = read_set(thread, NT_PRFPREG, buffer + bytes, room - bytes);
    bytes += vectors;
    return vectors
               ? bytes + read_set(thread, NT_ARM_SVE, buffer + bytes, align_down(room - bytes, 16))
               : 0;
}

uintptr_t registers_lowest_live(const void *buffer)
{
    return ((const struct user_regs_struct *)buffer)->sp;
}

uintptr_t registers_thread_pointer(const void *buffer)
{
    return *(const uintptr_t *)((const struct user_regs_struct *)buffer + 1);
}

uintptr_t context_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

#endif

size_t registers_read(int thread, void *buffer)
{
    size_t general = read_set(thread, NT_PRSTATUS, buffer, sizeof(struct user_regs_struct));
    size_t vectors = read_vectors(thread, (char *)buffer + general, REGISTER_BYTES - general);
    return general && vectors ? general + vectors : 0;
}

bool context_fail_probe(ucontext_t *context)
{
    if ((uintptr_t)CONTEXT_INSTRUCTION(context) != (uintptr_t)os_probe_load)
        return false;
    CONTEXT_INSTRUCTION(context) = (uintptr_t)os_probe_failure;
    return true;
}
