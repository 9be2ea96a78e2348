#include "gc/roots/reading.h"

#include <stdatomic.h>

#include "gc/roots/areas.h"
#include "gc/roots/mincore.h"
#include "gc/roots/pagemap.h"
#include "gc/roots/unserved.h"
#include "heap/base/options.h"
#include "os/cpu.h"
#include "os/files.h"
#include "os/registers.h"
#include "os/scrambling.h"
#include "os/signals.h"

static const int fault_signals[] = {SIGSEGV, SIGBUS};

static struct {
    struct reader reader;
    size_t signals_taken;
    _Atomic bool was_refused; /* a protected page, since is_in_doubt was last brought up to date */
    bool is_in_doubt;
    struct signal_action programs[COUNT_OF(fault_signals)];
    _Atomic bool was_sent[COUNT_OF(fault_signals)]; /* by kill, so it is the program's to handle */
} reading;

static void on_fault(int number, siginfo_t *info, void *context)
{
    bool is_absent = number == SIGBUS || info->si_code == SEGV_MAPERR;
    if (info->si_code <= 0)
        reading.was_sent[number == fault_signals[1]] = true;
    else if (!context_fail_probe(context, is_absent ? PROBE_ABSENT : PROBE_FORBIDDEN))
        os_signal_action(number, &(struct signal_action){0}, NULL); /* it comes again, and kills */
}

static const char *view(uintptr_t start, size_t bytes, char *spare)
{
    enum probe probe = unserved_include(start) ? PROBE_ABSENT : os_probe((const void *)start);
    if (likely(probe == PROBE_READ))
        return (const char *)start;
    if (probe == PROBE_ABSENT)
        return NULL;
    if (os_read_own_memory(start, bytes, spare))
        return spare;
    reading.was_refused = true;
    return NULL;
}

const struct reader *reading_begin(void)
{
    struct signal_action ours = signal_action_for(on_fault, 0);
    for (size_t i = 0; i < COUNT_OF(fault_signals); reading.signals_taken = ++i)
        if (!os_signal_action(fault_signals[i], &ours, &reading.programs[i]))
            return NULL;
    if (!os_set_signal_mask(blockable_signals() & ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS)),
                            NULL))
        return NULL;
    pagemap_open();
    mincore_forget_permission();
    reading.was_refused = false;
    reading.is_in_doubt = !unserved_list();
    reading.reader = (struct reader){!options.scans_only_aligned, view, pagemap_each_written,
                                     os_scrambled_null()};
    return &reading.reader;
}

void reading_end(void)
{
    if (reading.signals_taken == 0)
        return;
    pagemap_close();
    os_restore_signal_mask(blockable_signals());
    for (size_t i = 0; i < min_size(reading.signals_taken, COUNT_OF(fault_signals)); i++) {
        os_restore_signal_action(fault_signals[i], &reading.programs[i]);
        /* kill would take an error for the number of a process group. */
        long process = atomic_exchange(&reading.was_sent[i], false) ? OS_CALL(getpid, 0) : 0;
        if (process > 0)
            OS_CALL(kill, process, fault_signals[i]);
    }
    reading.signals_taken = 0;
}

static void doubt_if_protected(const struct area *area)
{
    bool may_hold_data = area->kind == AREA_SHARED_MEMORY ||
                         (area->kind == AREA_PRIVATE && !area->has_no_private_pages);
    reading.is_in_doubt |= may_hold_data && (!area->is_readable || area->has_key);
}

/* Most protected pages are guards that were never written, which only the details can prove. */
bool reading_is_in_doubt(void)
{
    if (atomic_exchange(&reading.was_refused, false) && !areas_each(true, doubt_if_protected))
        reading.is_in_doubt = true;
    return reading.is_in_doubt;
}
