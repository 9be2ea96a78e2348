#include "os/cpu.h"

/* Unwinders know a signal frame by these instructions, if the byte before is in no function. */
#define RETURN_FROM_SIGNAL(instructions)                                                           \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl os_return_from_signal\n"                                                       \
            ".hidden os_return_from_signal\n"                                                      \
            ".balign 4\n nop\n"                                                                    \
            "os_return_from_signal: " instructions "\n"                                            \
            ".popsection")

#if defined(__x86_64__)

RETURN_FROM_SIGNAL("movq $15, %rax\n syscall");

long os_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

void os_relax(void)
{
    __asm__ volatile("pause");
}

#elif defined(__aarch64__)

RETURN_FROM_SIGNAL("mov x8, #139\n svc #0");

long os_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

void os_relax(void)
{
    __asm__ volatile("isb");
}

#else
#error "scalemm runs on x86-64 and aarch64"
#endif
