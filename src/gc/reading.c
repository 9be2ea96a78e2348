#include "gc/reading.h"

#include <errno.h>
#include <stdatomic.h>

#include "gc/mincore.h"
#include "gc/pagemap.h"
#include "heap/options.h"
#include "os/cpu.h"
#include "os/files.h"
#include "os/process.h"
#include "os/registers.h"
#include "os/signals.h"

static const int fault_signals[] = {SIGSEGV, SIGBUS};

static struct {
    struct reader reader;
    bool has_begun;
    _Atomic bool is_in_doubt;
    struct signal_action programs[COUNT_OF(fault_signals)];
    _Atomic bool was_sent[COUNT_OF(fault_signals)]; /* by kill, so it is the program's to handle */
} reading;

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (info->si_code <= 0)
        reading.was_sent[number == fault_signals[1]] = true;
    else if (!context_fail_probe(context))
        os_signal_action(number, &(struct signal_action){0}); /* the fault comes again, and kills */
}

static bool read_through_kernel(uintptr_t start, size_t bytes, char *spare)
{
    int fd = os_open("/proc/thread-self/mem");
    bool is_read = fd >= 0 && OS_CALL(pread64, fd, spare, bytes, start) == (long)bytes;
    os_close(fd);
    return is_read;
}

static bool may_be_resident(uintptr_t address)
{
    unsigned char is_resident = 0;
    long result = mincore_ask(align_down(address, os_page_size()), 1, &is_resident);
    return result == 0 ? is_resident & 1 : result != -ENOMEM;
}

static const char *view(uintptr_t start, size_t bytes, char *spare)
{
    if (likely(os_probe((const void *)start)))
        return (const char *)start;
    if (read_through_kernel(start, bytes, spare))
        return spare;
    if (may_be_resident(start))
        reading.is_in_doubt = true;
    return NULL;
}

const struct reader *reading_begin(void)
{
    struct signal_action ours = signal_action_for(on_fault, 0);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        reading.programs[i] = os_signal_action(fault_signals[i], &ours);
    os_set_signal_mask(blockable_signals() & ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS)));
    pagemap_open();
    mincore_forget_permission();
    reading.has_begun = true;
    reading.is_in_doubt = false;
    reading.reader = (struct reader){options.scan_unaligned, view, pagemap_each_written};
    return &reading.reader;
}

void reading_end(void)
{
    if (!reading.has_begun)
        return;
    reading.has_begun = false;
    pagemap_close();
    os_set_signal_mask(blockable_signals());
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
        os_signal_action(fault_signals[i], &reading.programs[i]);
        if (atomic_exchange(&reading.was_sent[i], false))
            OS_CALL(kill, OS_CALL(getpid, 0), fault_signals[i]);
    }
}

bool reading_is_in_doubt(void)
{
    return reading.is_in_doubt;
}
