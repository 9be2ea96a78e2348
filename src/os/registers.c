#include "os/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/cpu.h"

extern INTERNAL const char os_probe_load[], os_probe_return[];

#define PROBE_FUNCTION(load, succeed)                                                              \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_probe, os_probe_load, os_probe_return\n"                                    \
            ".hidden os_probe, os_probe_load, os_probe_return\n"                                   \
            ".type os_probe, %function\n"                                                          \
            ".balign 16\n"                                                                         \
            "os_probe: os_probe_load: " load "\n" succeed "\n"                                     \
            "os_probe_return: ret\n"                                                               \
            ".size os_probe, . - os_probe\n"                                                       \
            ".popsection")

_Static_assert(PROBE_READ == 0, "os_probe() returns it");

static size_t read_set(int thread, int set, void *buffer, size_t room)
{
    struct iovec vector = {buffer, room};
    return OS_CALL(ptrace, PTRACE_GETREGSET, thread, set, &vector) == 0 ? vector.iov_len : 0;
}

#if defined(__x86_64__)

#include <cpuid.h>
#include <signal.h>

#define CONTEXT_INSTRUCTION(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_RETURNED(context) ((context)->uc_mcontext.gregs[REG_RAX])

/* XSAVE_BYTES reaches past the AVX-512 and APX registers. */
enum { XSAVE_BYTES = 3072 };

PROBE_FUNCTION("movzbl (%rdi), %eax", "xorl %eax, %eax");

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

/* The upper halves of YMM and of ZMM, ZMM16 to ZMM31, and APX's general registers. */
static struct {
    unsigned number, offset, bytes;
} components[] = {{.number = 2}, {.number = 6}, {.number = 7}, {.number = 19}};

uintptr_t context_each_register(const ucontext_t *context,
                                void (*visit)(const void *start, size_t bytes))
{
    const struct _libc_fpstate *state = context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *saved = (const struct _fpx_sw_bytes *)(state + 1) - 1;
    visit(context->uc_mcontext.gregs, sizeof context->uc_mcontext.gregs);
    visit(state->_xmm, sizeof state->_xmm);
    for (size_t i = 0; saved->magic1 == FP_XSTATE_MAGIC1 && i < COUNT_OF(components); i++) {
        unsigned unused[2];
        if (!(saved->xstate_bv >> components[i].number & 1))
            continue;
        if (components[i].bytes == 0)
            __cpuid_count(0xd, components[i].number, components[i].bytes, components[i].offset,
                          unused[0], unused[1]);
        visit((const char *)state + components[i].offset, components[i].bytes);
    }
    return context->uc_mcontext.gregs[REG_RSP] - RED_ZONE_BYTES;
}

/* By the page fault's error code. */
enum access context_access(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & 2 ? ACCESS_WRITE : ACCESS_READ;
}

#elif defined(__aarch64__)

#define CONTEXT_INSTRUCTION(context) ((context)->uc_mcontext.pc)
#define CONTEXT_RETURNED(context) ((context)->uc_mcontext.regs[0])

PROBE_FUNCTION("ldrb w0, [x0]", "mov w0, #0");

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

/* Vector registers may lie anywhere above the context, so all of the frame counts as in use. */
uintptr_t context_each_register(const ucontext_t *context,
                                void (*visit)(const void *start, size_t bytes))
{
    (void)visit;
    return (uintptr_t)context;
}

enum access context_access(const ucontext_t *context)
{
    (void)context;
    return ACCESS_UNKNOWN;
}

#endif

size_t registers_read(int thread, void *buffer)
{
    size_t general = read_set(thread, NT_PRSTATUS, buffer, sizeof(struct user_regs_struct));
    size_t vectors = read_vectors(thread, (char *)buffer + general, REGISTER_BYTES - general);
    return general && vectors ? general + vectors : 0;
}

bool registers_write(int thread, const struct user_regs_struct *general)
{
    struct iovec vector = {(void *)general, sizeof *general};
    return OS_CALL(ptrace, PTRACE_SETREGSET, thread, NT_PRSTATUS, &vector) == 0;
}

uintptr_t context_instruction(const ucontext_t *context)
{
    return CONTEXT_INSTRUCTION(context);
}

bool context_fail_probe(ucontext_t *context, enum probe result)
{
    if ((uintptr_t)CONTEXT_INSTRUCTION(context) != (uintptr_t)os_probe_load)
        return false;
    CONTEXT_INSTRUCTION(context) = (uintptr_t)os_probe_return;
    CONTEXT_RETURNED(context) = result;
    return true;
}
