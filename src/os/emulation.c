#include "os/emulation.h"

#include <stdatomic.h>
#include <string.h>

#include "os/cpu.h"
#include "os/signals.h"

enum answer { UNKNOWN, NATIVE, EMULATED };

/* The emulator makes up the first link, and leaves the second to the kernel. */
static enum answer compare_programs(void)
{
    char told[256] = "";
    char real[256] = "";
    if (OS_CALL(readlinkat, 0, "/proc/self/exe", told, sizeof told) <= 0 ||
        OS_CALL(readlinkat, 0, "/proc/thread-self/exe", real, sizeof real) <= 0)
        return UNKNOWN;
    return memcmp(told, real, sizeof told) == 0 ? NATIVE : EMULATED;
}

bool os_is_emulated(void)
{
    static _Atomic(enum answer) answer;
    if (answer == UNKNOWN)
        answer = compare_programs();
    return answer == EMULATED;
}

/*
 * qemu starts its own threads with this mask. The program's always leave SIGBUS open, or block
 * SIGSEGV too, or wait with a mask that glibc made, which has two more gaps.
 */
bool emulator_keeps_thread(uint64_t blocked)
{
    uint64_t open = signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(SIGSEGV) |
                    signal_bit(SIGILL) | signal_bit(SIGFPE);
    return (blocked | signal_bit(32) | signal_bit(33)) == ~open;
}
