#include "gc/stop/thread_list.h"

#include <errno.h>
#include <string.h>

#include "calls/attempts.h"
#include "heap/base/size_class.h"
#include "heap/page/span.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/emulation.h"
#include "os/table.h"

/* How long no thread may answer before we give up, and before we look for dead ones. */
#define PATIENCE SECOND
#define SILENCE MILLISECOND

/* The kernel's flags in a thread's "stat". 0x10 had another meaning before io_uring had workers. */
enum { IS_EXITING = 0x4, IS_IO_WORKER = 0x10, IS_KERNEL_WORKER = 0x4000 };

static struct {
    struct table threads;
    const struct stopper *stopper;
    int process, caller;
    size_t listed, newcomers, awaited;
    enum stop_result result;
} list = {.threads.entry_bytes = sizeof(struct thread)};

bool thread_list_open(void)
{
    table_clear(&list.threads);
    list.process = (int)OS_CALL(getpid, 0);
    list.caller = (int)OS_CALL(gettid, 0);
    list.awaited = 0;
    list.result = STOP_DONE;
    return list.process > 0 && list.caller > 0;
}

int thread_list_process(void)
{
    return list.process;
}

static struct short_path process_path(const char *name)
{
    return path_with_number("/proc/", list.process, name);
}

struct short_path thread_list_path(const struct thread *thread, const char *name)
{
    return path_with_number(process_path("/task/").text, thread->id, name);
}

bool thread_list_caller_is_suspended(void)
{
    struct thread caller = {.id = list.caller};
    return os_read_state(thread_list_path(&caller, "/status").text) == 'T';
}

/* "id (name) state parent group session terminal foreground flags ..." */
static void read_stat(const char *line, void *is_harmless)
{
    const char *name_end = strrchr(line, ')');
    if (!name_end)
        return;
    const char *field = skip_words(name_end, 7);
    uint64_t flags = parse_number(&field, 10);
    *(bool *)is_harmless =
        flags & (IS_EXITING | IS_KERNEL_WORKER) || (flags & IS_IO_WORKER && strstr(line, "(iou-"));
}

static bool is_harmless(const struct thread *thread)
{
    bool is_dying = false;
    os_each_line(thread_list_path(thread, "/stat").text, read_stat, &is_dying);
    return is_dying || emulator_keeps_thread(thread_list_path(thread, "/status").text) ||
           OS_CALL(tgkill, list.process, thread->id, 0) == -ESRCH;
}

static void ask(int id)
{
    list.listed++;
    if (id == list.caller || list.result != STOP_DONE || table_find(&list.threads, id))
        return;
    list.newcomers++;
    struct thread *thread = table_add(&list.threads, id);
    if (thread && emulator_keeps_thread(thread_list_path(thread, "/status").text)) {
        thread->state = THREAD_HARMLESS;
        return;
    }
    long error = thread ? list.stopper->ask(thread) : -ENOMEM;
    if (error == 0) {
        thread->state = THREAD_ASKED;
        list.awaited++;
    } else if (thread && is_harmless(thread)) {
        thread->state = THREAD_HARMLESS;
    } else {
        list.result = error == -ENOMEM ? STOP_LACKS_RESOURCES : STOP_REFUSED;
    }
}

static void ask_unless_first(int id, void *unused)
{
    (void)unused;
    if (id != list.process)
        ask(id);
}

struct thread *thread_list_note_stop(int id)
{
    struct thread *thread = table_find(&list.threads, id);
    if (!thread || thread->state != THREAD_ASKED)
        return NULL;
    thread->state = THREAD_STOPPED;
    list.awaited--;
    return thread;
}

struct thread *thread_list_next(size_t *cursor)
{
    return table_next(&list.threads, cursor);
}

static void excuse_the_harmless(void)
{
    size_t cursor = 0;
    for (struct thread *thread; (thread = thread_list_next(&cursor));) {
        if (thread->state == THREAD_ASKED && is_harmless(thread)) {
            thread->state = THREAD_HARMLESS;
            list.awaited--;
        }
    }
}

static bool await_all(void)
{
    uint64_t last_answer = os_nanoseconds();
    while (list.awaited > 0) {
        size_t awaited = list.awaited;
        list.stopper->gather(SILENCE);
        uint64_t now = os_nanoseconds();
        if (list.awaited < awaited)
            last_answer = now;
        else if (now - last_answer > PATIENCE)
            return false;
        else if (now - last_answer >= SILENCE)
            excuse_the_harmless();
    }
    return true;
}

/*
 * A listing can miss threads while others exit. But if it has no newcomer, all in it were there and
 * had stopped when the count was read, so a count that agrees leaves no room for another.
 */
enum stop_result thread_list_stop_all(const struct stopper *stopper)
{
    list.stopper = stopper;
    for (uint64_t deadline = os_nanoseconds() + 10 * PATIENCE; os_nanoseconds() < deadline;) {
        size_t count = os_read_field(process_path("/status").text, "Threads:", 10, 0);
        list.listed = list.newcomers = 0;
        if (count == 0 || !os_each_number(process_path("/task").text, ask_unless_first, NULL))
            list.result = STOP_LACKS_RESOURCES;
        ask(list.process);
        if (!await_all())
            break;
        if (list.result != STOP_DONE || (list.newcomers == 0 && list.listed == count))
            return list.result;
    }
    return STOP_TIMED_OUT;
}

/* A fiber's stack may be a block, with no guard page below it. */
struct stop stop_of(uintptr_t stack, uintptr_t thread_pointer)
{
    const struct span *span = span_find((void *)stack);
    uintptr_t start = span ? (uintptr_t)span->start : 0;
    size_t size = span ? class_size(span->class_id) : 0;
    return (struct stop){time_now(), thread_pointer, size ? stack - (stack - start) % size : start};
}
