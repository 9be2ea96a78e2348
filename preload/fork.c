#include "preload/fork.h"

#include <errno.h>

#include "check/errors.h"
#include "check/fault_handler.h"
#include "gc/core/collector.h"
#include "heap/base/options.h"
#include "heap/cache/threads.h"
#include "heap/page/address_limits.h"
#include "modes/modes.h"
#include "os/kept_stderr.h"
#include "os/search_order.h"
#include "os/signals.h"
#include "os/vacancies.h"
#include "preload/endings.h"
#include "preload/fork_gate.h"
#include "preload/libgc_host.h"
#include "profile/samples.h"
#include "report/answers.h"
#include "report/child_registry.h"
#include "report/interval.h"
#include "report/report.h"
#include "report/report_job.h"

/* glibc's recursive lock on its list of streams. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

extern INTERNAL void *__dso_handle;

void fork_hold_heap(void)
{
    lock_acquire(&collector_lock);
    lock_acquire(&profile_lock);
    heap_freeze();
}

void fork_release_in_parent(void)
{
    heap_thaw();
    lock_release(&profile_lock);
    lock_release(&collector_lock);
}

void fork_release_in_child(void)
{
    threads_forget_others();
    address_limits_note_locking(false);
    collector_note_fork();
    vacancies_after_fork_in_child();
    fork_release_in_parent();
}

/* A signal must not end a process that the command knows of, but that cannot report yet. */
void fork_begin_child(void)
{
    uint64_t mask;
    bool holds_signals =
        options.child_registry_folder.length > 0 && os_set_signal_mask(blockable_signals(), &mask);
    child_registry_enter(current_mode->searches_leaks);
    kept_stderr_after_fork_in_child();
    ending_after_fork_in_child();
    if (options.report_path.length > 0)
        report_after_fork_in_child();
    report_job_after_fork_in_child();
    answers_after_fork_in_child();
    if (libgc_after_fork_in_child)
        libgc_after_fork_in_child();
    error_forget();
    fault_handler_after_fork_in_child();
    if (options.report_interval > 0)
        interval_begin();
    if (holds_signals)
        os_restore_signal_mask(mask);
}

/*
 * The holder of the stream list's lock may be waiting for a stream whose holder is in malloc, and
 * popen takes that lock inside the gate. Like glibc we skip it with one thread, which may be
 * forking from a signal handler.
 */
static void before_fork(void)
{
    if (!__libc_single_threaded) {
        fork_gate_close();
        _IO_list_lock();
    }
    fork_hold_heap();
}

static void after_fork_in_parent(void)
{
    fork_release_in_parent();
    if (!__libc_single_threaded) {
        _IO_list_unlock();
        fork_gate_open();
    }
}

static void after_fork_in_child(void)
{
    fork_release_in_child();
    if (!__libc_single_threaded) {
        _IO_list_resetlock();
        fork_gate_reset();
    }
    fork_begin_child();
}

/*
 * Straight to libc, since a wrapper may allocate. Handlers that have an owner go with its
 * destructors, though others' may still fork, so ours have one only if we could be unloaded.
 */
COLD void fork_start(void)
{
    fork_registrar *add = (fork_registrar *)libc_definition("__register_atfork");
    if (add)
        add(before_fork, after_fork_in_parent, after_fork_in_child,
            search_order().precedes_libc ? NULL : __dso_handle);
    else
        static_link_watch_forks();
}
