/* Wires the layers together at start-up. The heap works before that. */
#include "calls/wrappers.h"
#include "check/fault_handler.h"
#include "gc/core/collected.h"
#include "gc/core/collector.h"
#include "gc/stop/stop_by_signal.h"
#include "heap/api/checker.h"
#include "heap/api/slow_paths.h"
#include "heap/base/options.h"
#include "heap/cache/takeover.h"
#include "heap/cache/threads.h"
#include "modes/checked.h"
#include "modes/guard.h"
#include "modes/modes.h"
#include "modes/observers.h"
#include "modes/shared_paths.h"
#include "preload/at_exit.h"
#include "preload/fork.h"
#include "report/answers.h"
#include "report/child_registry.h"
#include "report/interval.h"
#include "report/report_job.h"

COLD void heap_on_start(void)
{
    modes_start();
    guard_start();
    fork_start();
    if (options.report_interval > 0)
        observers_add(interval_observe);
}

void heap_on_thread_exit(void)
{
    if (current_mode->on_thread_exit)
        current_mode->on_thread_exit();
}

void heap_on_new_block(void *block, size_t size, const void *caller)
{
    mode_note_new_block(block, size, caller);
}

bool heap_on_exhaustion(void)
{
    return heap_padding() && collector_collect(MEMORY_RAN_OUT);
}

void heap_on_heap_end(size_t pinned_bytes)
{
    if (current_mode->count_pinned)
        current_mode->count_pinned(pinned_bytes);
}

bool heap_mode_holds_back(const void *block, bool is_a_mapping)
{
    return current_mode->holds_back && current_mode->holds_back(block, is_a_mapping);
}

void gc_on_request(const ucontext_t *context)
{
    answers_give(context);
}

void heap_on_free_of_kind(void *block, struct allocation allocation)
{
    if (allocation.kind != KIND_CHECKED)
        collected_free(block, allocation);
    else if (!checked_free(block, (struct release){FAMILY_MALLOC, SIZE_UNTOLD, heap_caller}))
        misuse_stop(CALL_FREE, block, MISUSE_FREED);
}

void *heap_on_resize_of_kind(void *block, struct allocation allocation, size_t size)
{
    return allocation.kind == KIND_CHECKED
               ? checked_move(block, size, plain_allocate(size, MIN_ALIGNMENT, false), heap_caller)
               : collected_resize(block, allocation, size);
}

__attribute__((constructor(101))) static void at_start(int count, char **arguments)
{
    heap_start();
    at_exit_prepare(count > 0 ? arguments[0] : "");
    if (options.guard_interval)
        fault_handler_install();
    if (options.child_registry_folder.length > 0) {
        child_registry_prepare(options.child_registry_folder);
        child_registry_enter(current_mode->searches_leaks);
    }
}

__attribute__((destructor(102))) static void at_end(void)
{
    collector_end();
}

/* A process whose heap a mode has taken over may be stopped, or asked for a report. */
__attribute__((constructor(103))) static void prepare_for_interruptions(void)
{
    if (!heap_mode)
        return;
    wrappers_install();
    bool has_jobs = options.sample_bytes || options.report_interval || current_mode->verify_at_exit;
    if (!has_jobs || report_job_prepare() != 0)
        return;
    if (options.sample_bytes > 0)
        answers_start();
    if (options.report_interval > 0)
        interval_begin();
}
