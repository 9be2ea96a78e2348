/* Wires the layers together at start-up and fork. The heap works before and after those. */
#include <errno.h>
#include <pthread.h>

#include "gc/collected.h"
#include "gc/collector.h"
#include "gc/dead_stack.h"
#include "gc/modes.h"
#include "gc/sampling.h"
#include "heap/mode.h"
#include "heap/options.h"
#include "heap/threads.h"
#include "preload/at_exit.h"
#include "report/recorder.h"
#include "report/report.h"
#include "report/roll_call.h"
#include "report/server.h"

/* glibc's recursive lock on its list of streams. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

void heap_on_start(void)
{
    modes_start();
}

void heap_on_thread_exit(void)
{
    if (options.mode == MODE_LEAKS)
        dead_stack_wipe();
}

void gc_on_sample(void *block, size_t size, const void *caller)
{
    recorder_record(block, size, caller);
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
    if (options.sample_bytes > 0)
        recorder_before_fork();
    lock_acquire(&collector_lock);
    heap_freeze();
}

static void after_fork_in_parent(void)
{
    heap_thaw();
    lock_release(&collector_lock);
    if (options.sample_bytes > 0)
        recorder_after_fork_in_parent();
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
    roll_call_answer(program_invocation_name);
    if (options.report_path.length > 0)
        report_after_fork_in_child();
    if (options.sample_bytes > 0)
        recorder_after_fork_in_child();
    server_start();
}

/* Prepare handlers run last to first, so ours must be registered before any other. */
__attribute__((constructor(101))) static void at_start(int count, char **arguments)
{
    heap_start();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    at_exit_prepare();
    roll_call_prepare(options.roll_call_folder);
    roll_call_answer(count > 0 ? arguments[0] : "");
}

/* After the constructors that need the process to have one thread. */
__attribute__((constructor(103))) static void start_server(void)
{
    server_start();
}
