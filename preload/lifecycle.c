/* Start-up, fork and exit. The heap works before the first and after the last. */
#include <pthread.h>

#include "heap/options.h"
#include "heap/threads.h"
#include "os/kept_stderr.h"
#include "report/report.h"
#include "report/stats_table.h"

/* glibc's recursive lock on its list of streams. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

/*
 * fork takes the stream list's lock after the handlers have run. Its holder may be waiting for a
 * stream whose holder is in malloc, so we take it before ours, as glibc does for its own heap.
 * Like glibc we skip that with one thread, which may be forking from a signal handler.
 */
static void before_fork(void)
{
    if (!__libc_single_threaded)
        _IO_list_lock();
    heap_freeze();
}

static void after_fork_in_parent(void)
{
    heap_thaw();
    if (!__libc_single_threaded)
        _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    threads_forget_others();
    heap_thaw();
    if (!__libc_single_threaded)
        _IO_list_resetlock();
}

/* Prepare handlers run last to first, so ours must be registered before any other. */
__attribute__((constructor(101))) static void at_start(void)
{
    heap_start();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (options.stats || options.report_path.length > 0)
        kept_stderr_open();
    if (options.report_path.length > 0)
        report_prepare(options.report_path);
}

__attribute__((destructor(101))) static void at_exit(void)
{
    if (!options.stats && options.report_path.length == 0)
        return;
    int fd = kept_stderr();
    if (options.stats)
        stats_table_write(fd);
    report_write(fd);
}
