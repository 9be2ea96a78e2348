/* The last markings, and what the options ask to be told of the process. */
#include "preload/at_exit.h"

#include <stdlib.h>

#include "gc/core/collector.h"
#include "heap/base/options.h"
#include "modes/modes.h"
#include "os/kept_stderr.h"
#include "os/search_order.h"
#include "preload/endings.h"
#include "report/gc_sections.h"
#include "report/leak_section.h"
#include "report/program_name.h"
#include "report/report.h"
#include "report/stats_table.h"
#include "unwind/unwind.h"

static bool marks_at_exit(void)
{
    return current_mode->marks_at_exit || options.graph;
}

static COLD bool has_output(void)
{
    return options.stats || options.report_path.length > 0 || current_mode->searches_leaks ||
           current_mode->write_findings || marks_at_exit();
}

COLD void at_exit_prepare(const char *name)
{
    if (has_output() || options.sample_bytes > 0)
        program_name_keep(name);
    if (has_output())
        kept_stderr_open();
    if (options.report_path.length > 0)
        report_prepare(options.report_path);
}

/* exit's own frames lie where main's were, and their unused words still hold main's pointers. */
static struct leak_verdict find_leaks(void)
{
    struct caller_state program;
    if (!unwind_find_caller_of((uintptr_t)exit, &program))
        return inspect_leaks(0, (struct extent){0});
    return inspect_leaks(program.stack, extent_at(program.registers, sizeof program.registers));
}

static void tell_of_interruption(void)
{
    struct text text;
    text_begin_message(&text);
    text.fd = kept_stderr();
    text_put(&text, "nothing can be reported: a signal handler called exit from inside malloc");
    text_end_message(&text);
}

static void write_output(void)
{
    static struct heap_stats stats; /* a handler may be exiting, on a small signal stack */
    bool has_verdict = current_mode->searches_leaks;
    struct leak_verdict verdict = has_verdict ? find_leaks() : (struct leak_verdict){0};
    if (marks_at_exit())
        collector_collect(PROGRAM_ASKED);
    int fd = kept_stderr();
    if (options.report_path.length == 0) {
        gc_findings_write(fd);
        leak_summary_write(fd, &verdict);
    }
    if (options.stats)
        stats_table_write(fd, &stats);
    report_write_last(has_verdict ? &verdict : NULL, "exit");
}

static COLD void finish(int status, void *unused)
{
    (void)status, (void)unused;
    if (current_mode->verify_at_exit && locks_held == 0)
        current_mode->verify_at_exit();
    if (!has_output())
        return;
    if (locks_held > 0) {
        tell_of_interruption();
        return;
    }
    if (ending_begin())
        write_output();
    ending_finish();
}

/*
 * The destructors of libraries come after ours, and their errors count too. A handler that is added
 * now runs after them all. It must not outlive our code, which dlclose may be unloading.
 */
__attribute__((destructor(101))) static void at_exit(void)
{
    bool waits = (current_mode->verify_at_exit || options.guard_interval) && locks_held == 0 &&
                 search_order().precedes_libc;
    if (!waits || on_exit(finish, NULL) != 0)
        finish(0, NULL);
}
