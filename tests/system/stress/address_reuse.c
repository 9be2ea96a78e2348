/*
 * Addresses that one thread unmaps may be the next that another maps. The kernel orders the two,
 * but ThreadSanitizer does not see our raw system calls, and so is told here.
 */
#include <sanitizer/tsan_interface.h>

#include "os/cpu.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker's names */
__typeof__(os_syscall) __real_os_syscall, __wrap_os_syscall;

long __wrap_os_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    static char address_space;
    if (number == SYS_munmap || number == SYS_mremap)
        __tsan_release(&address_space);
    long result = __real_os_syscall(number, a, b, c, d, e, f);
    if (number == SYS_mmap || number == SYS_mremap)
        __tsan_acquire(&address_space);
    return result;
}
