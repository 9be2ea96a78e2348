#include "os/emulation.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "os/cpu.h"
#include "os/files.h"
#include "os/process.h"
#include "os/signals.h"

enum answer { UNKNOWN, NATIVE, EMULATED };

/*
 * A refusal, as under mlockall, shows that the advice is heard. Another thread may get the same
 * address next, and only the kernel orders its writes after ours.
 */
static RACY enum answer try_discarding(void)
{
    size_t bytes = os_page_size();
    long page = OS_CALL(mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (os_failed(page))
        return UNKNOWN;
    *(char *)page = 1;
    bool is_ignored = OS_CALL(madvise, page, bytes, MADV_DONTNEED) == 0 && *(char *)page != 0;
    OS_CALL(munmap, page, bytes);
    return is_ignored ? EMULATED : NATIVE;
}

/* Threads that race here only repeat the trial. */
bool emulator_ignores_discards(void)
{
    static _Atomic(enum answer) answer;
    if (unlikely(answer == UNKNOWN))
        answer = try_discarding();
    return answer != NATIVE;
}

/* The emulator makes up the first link, and leaves the second to the kernel. */
static enum answer compare_programs(void)
{
    char told[256] = "";
    char real[256] = "";
    char again[256] = "";
    if (OS_CALL(readlinkat, 0, "/proc/self/exe", told, sizeof told) <= 0 ||
        OS_CALL(readlinkat, 0, "/proc/thread-self/exe", real, sizeof real) <= 0)
        return UNKNOWN;
    if (memcmp(told, real, sizeof told) == 0)
        return NATIVE;
    /* The file may have been renamed or removed between the two. */
    OS_CALL(readlinkat, 0, "/proc/self/exe", again, sizeof again);
    return memcmp(told, again, sizeof told) == 0 ? EMULATED : UNKNOWN;
}

static bool is_emulated(void)
{
    static _Atomic(enum answer) answer;
    if (answer == UNKNOWN)
        answer = compare_programs();
    return answer == EMULATED;
}

size_t os_kernel_page_size(void)
{
    static _Atomic size_t bytes;
    if (bytes == 0 && is_emulated())
        bytes = os_read_field("/proc/thread-self/smaps", "KernelPageSize:", 10, 0) * KIB;
    return bytes ?: is_emulated() ? 0 : os_page_size();
}

bool os_proc_has_our_addresses(void)
{
    static const char witness[] = "found where the program has it";
    char copy[sizeof witness] = "";
    return !is_emulated() || (os_kernel_page_size() > 0 &&
                              os_read_own_memory((uintptr_t)witness, sizeof witness, copy) &&
                              memcmp(copy, witness, sizeof witness) == 0);
}

/*
 * qemu starts its own threads with this mask. The program's always leave SIGBUS open, or block
 * SIGSEGV too, or wait with a mask that glibc made, which has two more gaps.
 */
bool emulator_keeps_thread(const char *status_path)
{
    uint64_t open = signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(SIGSEGV) |
                    signal_bit(SIGILL) | signal_bit(SIGFPE);
    return is_emulated() && (os_read_field(status_path, "SigBlk:", 16, 0) | signal_bit(32) |
                             signal_bit(33)) == ~open;
}
