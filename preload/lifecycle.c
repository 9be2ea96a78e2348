/* Wires the layers together at start-up, fork and exit. The heap works before and after those. */
#include <pthread.h>

#include "gc/collected.h"
#include "gc/collector.h"
#include "gc/modes.h"
#include "heap/mode.h"
#include "heap/options.h"
#include "heap/threads.h"
#include "os/kept_stderr.h"
#include "report/gc_sections.h"
#include "report/report.h"
#include "report/stats_table.h"

/* glibc's recursive lock on its list of streams. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

void heap_on_start(void)
{
    modes_start();
}

void heap_on_free_of_kind(void *block, struct allocation allocation)
{
    collected_free(block, allocation);
}

void *heap_on_resize_of_kind(void *block, struct allocation allocation, size_t size)
{
    return collected_resize(block, allocation, size);
}

/*
 * fork takes the stream list's lock after the handlers have run. Its holder may be waiting for a
 * stream whose holder is in malloc, so we take it before ours, as glibc does for its own heap.
 * Like glibc we skip that with one thread, which may be forking from a signal handler.
 */
static void before_fork(void)
{
    if (!__libc_single_threaded)
        _IO_list_lock();
    lock_acquire(&collector_lock);
    heap_freeze();
}

static void after_fork_in_parent(void)
{
    heap_thaw();
    lock_release(&collector_lock);
    if (!__libc_single_threaded)
        _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    threads_forget_others();
    collector_note_fork();
    heap_thaw();
    lock_release(&collector_lock);
    if (!__libc_single_threaded)
        _IO_list_resetlock();
}

static bool has_findings(void)
{
    return options.mode == MODE_AUDIT || options.graph;
}

static bool has_output(void)
{
    return options.stats || options.report_path.length > 0 || has_findings();
}

/* Prepare handlers run last to first, so ours must be registered before any other. */
__attribute__((constructor(101))) static void at_start(void)
{
    heap_start();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (has_output())
        kept_stderr_open();
    if (options.report_path.length > 0)
        report_prepare(options.report_path);
}

__attribute__((destructor(101))) static void at_exit(void)
{
    if (!has_output())
        return;
    if (has_findings())
        collector_collect(PROGRAM_ASKED);
    int fd = kept_stderr();
    if (options.report_path.length == 0)
        gc_findings_write(fd);
    if (options.stats)
        stats_table_write(fd);
    report_write(fd);
}
