#include "cli/heap/process_image.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/family.h"
#include "cli/heartbeat.h"
#include "cli/support.h"
#include "cli/thread_signal.h"
#include "cli/tracing.h"
#include "os/clock.h"

/* Bits of /proc/PID/pagemap. */
#define IS_PRESENT ((uint64_t)1 << 63)
#define IS_SWAPPED ((uint64_t)1 << 62)
#define IS_OF_A_FILE ((uint64_t)1 << 61)

static int open_in_proc(const struct remote *remote, const char *name, int flags)
{
    char *path = formatted("%s/%s", remote->task_folder, name);
    int fd = open(path, flags | O_CLOEXEC);
    free(path);
    return fd;
}

static bool counts_pages(const char *line)
{
    static const char *const keys[] = {"Rss:", "Swap:", "Shared_Hugetlb:", "Private_Hugetlb:"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *count = after_prefix(line, keys[i]);
        if (count)
            return parse_number(&count, 10) > 0;
    }
    return false;
}

static void add_area(const char *line, void *context)
{
    struct image *image = context;
    struct area area;
    if (area_parse(line, &area)) {
        area.path = formatted("%s", area.path);
        *APPEND(image->areas, image->area_count) = area;
    } else if (counts_pages(line)) {
        image->areas[image->area_count - 1].has_pages = true;
    }
}

/* Reading a device's memory can have effects, and a shared file is no place for a pointer. */
static bool may_hold_pointers(const struct area *area)
{
    static const char *const memory[] = {"/dev/zero", "/dev/shm/", "/SYSV",
                                         "/memfd:", "[anon_shmem"};
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        if (after_prefix(area->path, memory[i]))
            return area->is_readable;
    return area->is_readable && !area->is_shared && !after_prefix(area->path, "/dev/") &&
           !after_prefix(area->path, "[v");
}

static void add_written(struct extents *written, const struct area *area, int pagemap)
{
    uint64_t entries[8 * KIB];
    size_t page = getpagesize();
    for (uintptr_t at = area->extent.start; at < area->extent.end;) {
        size_t count = min_size(COUNT_OF(entries), (area->extent.end - at) / page);
        bool is_known = pread(pagemap, entries, count * sizeof *entries,
                              (off_t)(at / page * sizeof *entries)) > 0;
        for (size_t i = 0; i < count; i++, at += page)
            if (!is_known || (entries[i] & (IS_PRESENT | IS_SWAPPED) &&
                              (area->is_shared || !(entries[i] & IS_OF_A_FILE))))
                extents_add((struct extent){at, at + page}, written);
    }
}

/* A copy has no page tables for shared memory, so the original tells which of that is in use. */
static void read_areas(struct image *image, const struct remote *original)
{
    int own = open_in_proc(&image->remote, "pagemap", O_RDONLY);
    int shared = open_in_proc(original, "pagemap", O_RDONLY);
    os_each_line(formatted("%s/smaps", image->remote.task_folder), add_area, image);
    for (const struct area *area = image->areas; area < image->areas + image->area_count; area++)
        if (may_hold_pointers(area) && (area->has_pages || area->is_shared))
            add_written(&image->written, area, area->is_shared ? shared : own);
    extents_merge(&image->written);
    close(own);
    close(shared);
}

/* The process knows its copy by an id of its own PID namespace. */
static pid_t find_copy(const struct inquiry *inquiry)
{
    uint64_t id = INQUIRY_GET(inquiry, copy);
    struct family family = family_of(&inquiry->pid, 1, true);
    pid_t copy = 0;
    for (size_t i = 1; i < family.count && !copy; i++)
        if (own_id_in(path_with_number("/proc/", family.members[i], "/status").text, "NSpid:") ==
            id)
            copy = family.members[i];
    free(family.members);
    return copy;
}

static void *read_array(const struct remote *remote, struct extent extent)
{
    enum { MOST_BYTES = 1 << 30 };
    void *array = allocate(1, min_size(extent_bytes(extent), MOST_BYTES));
    if (extent_bytes(extent) > MOST_BYTES ||
        !remote_read(remote, (void *)extent.start, array, extent_bytes(extent)))
        fail("process %d is damaged: the list of its threads cannot be read", remote->pid);
    return array;
}

static bool is_ready(const struct remote *remote)
{
    uint64_t ready = 0;
    remote_read(remote, &remote->descriptor.requests->is_ready, &ready, sizeof ready);
    return ready;
}

/* As the process itself has found them. */
static void read_threads(struct image *image)
{
    const struct remote *remote = &image->remote;
    struct requests requests = {0};
    remote_read(remote, remote->descriptor.requests, &requests, sizeof requests);
    image->threads = read_array(remote, requests.threads);
    image->thread_count = extent_bytes(requests.threads) / sizeof *image->threads;
    image->registers = read_array(remote, requests.registers);
    image->register_count = extent_bytes(requests.registers) / sizeof *image->registers;
}

static bool open_copy(const struct inquiry *inquiry, struct image *image)
{
    struct remote copy = inquiry->remote;
    snprintf(copy.task_folder, sizeof copy.task_folder, "/proc/%d", find_copy(inquiry));
    if ((copy.memory = open_in_proc(&copy, "mem", O_RDWR)) < 0)
        return false;
    heartbeat_send(&copy, UINT64_MAX);
    int score = open_in_proc(&copy, "oom_score_adj", O_WRONLY);
    dprintf(score, "1000"); /* if memory runs out after all, the kernel kills the copy first */
    close(score);
    for (; !is_ready(&copy); nap(MILLISECOND / 5)) {
        inquiry_fail_if_late(inquiry);
        if (!remote_is_alive(&copy))
            return false;
    }
    image->remote = copy;
    return true;
}

/* What rules a copy out. From IS_STOPPED on, it also rules out asking the process for anything. */
enum obstacle {
    NO_OBSTACLE,
    LACKS_MEMORY,
    COPY_FAILED,
    COPY_IS_UNREADABLE,
    IS_STOPPED,
    HAS_FILTER,
    LACKS_SIGNAL
};

static const char *const obstacle_phrases[] = {
    [LACKS_MEMORY] = "has too little memory left for a copy of itself",
    [COPY_FAILED] = "could not copy itself",
    [COPY_IS_UNREADABLE] = "made a copy of itself that we may not read",
    [IS_STOPPED] = "is stopped",
    [HAS_FILTER] = "has a seccomp filter, which may kill it for copying itself",
    [LACKS_SIGNAL] = "cannot take the signal that asks for a copy",
};

static enum obstacle take_copy(struct inquiry *inquiry, struct image *image)
{
    if (process_state(inquiry->pid) == 'T')
        return IS_STOPPED;
    if (!inquiry_has_room_for_copy(inquiry))
        return LACKS_MEMORY;
    heartbeat_send(&inquiry->remote, UINT64_MAX);
    int error = inquiry_ask(inquiry, REQUEST_COPY);
    if (!error && open_copy(inquiry, image))
        return NO_OBSTACLE;
    heartbeat_end();
    if (!error)
        inquiry_tidy(inquiry);
    return error == ENOMEM  ? LACKS_MEMORY
           : error == EPERM ? HAS_FILTER
           : error == ECOMM ? LACKS_SIGNAL
           : error          ? COPY_FAILED
                            : COPY_IS_UNREADABLE;
}

static bool ask_to_hold_still(struct inquiry *inquiry)
{
    heartbeat_send(&inquiry->remote, inquiry->deadline);
    if (inquiry_ask(inquiry, REQUEST_HOLD) == 0)
        return true;
    heartbeat_end();
    return false;
}

/* A process that stops itself can finish every call that this interrupts. */
static void stop_process(struct process_image *process, struct image *image, enum obstacle obstacle)
{
    struct inquiry *inquiry = &process->inquiry;
    tell("process %d %s, so the pause will be longer: it stands still while its heap is read",
         inquiry->pid, obstacle_phrases[obstacle]);
    process->start = os_nanoseconds();
    bool may_answer = obstacle < IS_STOPPED;
    process->source = may_answer && ask_to_hold_still(inquiry) ? HELD_BY_ITSELF : HELD_BY_US;
    if (process->source == HELD_BY_US)
        process->standstill = standstill_begin(image, inquiry->deadline);
}

static void read_name(const char *line, void *name)
{
    *(char **)name = formatted("%s", line);
}

void process_image_open(const struct arguments *arguments, struct process_image *process,
                        struct image *image)
{
    struct inquiry *inquiry = &process->inquiry;
    *process = (struct process_image){.source = COPY};
    inquiry_open(inquiry, arguments);
    image_require_readable_mode(&inquiry->remote);
    *image = (struct image){.remote = inquiry->remote, .program = ""};
    os_each_line(path_with_number("/proc/", inquiry->pid, "/comm").text, read_name,
                 &image->program);
    enum obstacle obstacle = take_copy(inquiry, image);
    if (obstacle != NO_OBSTACLE)
        stop_process(process, image, obstacle);
    else
        process->pause = INQUIRY_GET(inquiry, pause);
    if (process->source != HELD_BY_US)
        read_threads(image);
    read_areas(image, &inquiry->remote);
}

void process_image_close(struct process_image *process, const struct image *image)
{
    struct inquiry *inquiry = &process->inquiry;
    bool has_lasted = remote_is_alive(&image->remote);
    has_lasted &= process->source == HELD_BY_US ? standstill_end(process->standstill)
                                                : is_ready(&image->remote);
    heartbeat_end();
    if (process->source == COPY)
        inquiry_tidy(inquiry);
    else
        process->pause = os_nanoseconds() - process->start;
    remote_close(&inquiry->remote);
    if (!has_lasted && process_state(inquiry->pid) == 'X')
        inquiry_fail_for_end(inquiry);
    if (!has_lasted)
        fail("process %d could not be read to the end, since this command was held up or memory "
             "ran out: try again, or with a longer --timeout",
             inquiry->pid);
}
