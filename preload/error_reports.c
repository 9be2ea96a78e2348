/* What is told of a memory error that a check has found, and of misuse that the heap has. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "check/kept_pointers.h"
#include "heap/api/identify.h"
#include "heap/base/options.h"
#include "heap/cache/takeover.h"
#include "modes/checked.h"
#include "modes/modes.h"
#include "os/kept_stderr.h"
#include "os/tasks.h"
#include "profile/samples.h"
#include "report/error_section.h"
#include "report/program_name.h"
#include "report/report.h"
#include "report/report_job.h"
#include "unwind/code_object.h"

/* For another thread's job, such as an interim report. */
#define LONGEST_WAIT (2 * SECOND)

static uintptr_t programs_lowest; /* on the stack of the thread that reports */

/* Stopping threads makes calls that a service's sandbox may forbid, so only `check` does. */
static void investigate(struct caller caller)
{
    if (current_mode->checks_every_block && first_error.block.is_freed)
        kept_pointers_find(&first_error.block, programs_lowest ?: caller.lowest_live,
                           caller.context);
    report_write_last(NULL, "error");
}

static bool run_job(struct scene scene)
{
    struct caller_state program = {0};
    if (scene.discovery == FOUND_BY_EXIT)
        unwind_find_caller_of((uintptr_t)exit, &program);
    else if (scene.caller)
        unwind_find_return_to((uintptr_t)scene.caller, &program);
    programs_lowest = program.stack;
    uint64_t deadline = os_nanoseconds() + LONGEST_WAIT;
    for (size_t turn = 0; locks_held == 0 && os_nanoseconds() < deadline; turn++) {
        if (report_job_prepare() == 0 && report_job_run(investigate, scene.context))
            return true;
        os_back_off(turn);
    }
    return false;
}

static void write_locked(void (*write)(int fd), int fd)
{
    lock_acquire(&profile_lock);
    write(fd);
    lock_release(&profile_lock);
}

/* The scalemm command names the stacks of the report, so it needs no others. */
void check_on_error(struct scene scene)
{
    int fd = scene.discovery == FOUND_BY_EXIT && kept_stderr() >= 0 ? kept_stderr() : STDERR_FILENO;
    bool is_for_command = options.child_registry_folder.length > 0;
    write_locked(error_line_write, fd);
    if (!is_for_command)
        write_locked(error_stacks_write, fd);
    if (options.report_path.length > 0 && !run_job(scene) && is_for_command)
        write_locked(error_stacks_write, fd);
}

/* The program has no name in the loader's list. */
static void put_caller(struct text *text, uintptr_t call)
{
    struct code_object object;
    text_put(text, "; called from ");
    if (code_object_find(call, &object)) {
        text_put(text, *object.name ? object.name : program_name());
        text_put(text, "+");
        call -= object.elf.base;
    }
    text_put_address(text, (const void *)call);
}

void heap_on_misuse(struct text *line, enum heap_call call, const void *pointer, enum misuse misuse,
                    const void *caller)
{
    checked_explain_misuse(call, pointer, misuse, caller);
    size_t bytes = no_lock_is_held() ? extent_bytes(heap_block_around(pointer)) : 0;
    if (bytes > 0) {
        text_put(line, "; the block has ");
        text_put_number(line, bytes - heap_padding());
        text_put(line, " bytes");
    }
    if (caller)
        put_caller(line, (uintptr_t)caller - 1);
}
