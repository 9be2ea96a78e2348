#include "gc/roots/kernel_roots.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "gc/roots/roots.h"
#include "os/cpu.h"
#include "os/files.h"

static _Thread_local void *volatile signal_stack;
static bool saw_userfaultfd;

long kernel_roots_set_signal_stack(const stack_t *stack, stack_t *old)
{
    long result = OS_CALL(sigaltstack, stack, old);
    stack_t now = {0};
    if (result == 0 && stack && OS_CALL(sigaltstack, NULL, &now) == 0)
        signal_stack = now.ss_sp;
    return result;
}

static void add_number_after(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    if (found) {
        found += strlen(key);
        roots_add_word(parse_number(&found, 16));
    }
}

/* "tfd: 5 events: 19 data: 7f3a22800040 ..." */
static void add_epoll_data(const char *line, void *unused)
{
    (void)unused;
    add_number_after(line, " data:");
}

/* "signal: 14/00007f3a22800040" */
static void add_timer_data(const char *line, void *unused)
{
    (void)unused;
    if (after_prefix(line, "signal:"))
        add_number_after(line, "/");
}

/* A thread's table of descriptors. */
struct listing {
    struct short_path links, details;
    bool is_whole;
};

struct link {
    char target[48];
    long length;
};

static struct link read_link(const struct listing *listing, int fd)
{
    struct link link = {"", 0};
    link.length = OS_CALL(readlinkat, AT_FDCWD, path_with_number(listing->links.text, fd, "").text,
                          link.target, sizeof link.target - 1);
    return link;
}

static void add_descriptor(int fd, void *context)
{
    struct listing *listing = context;
    struct link link = read_link(listing, fd);
    /* The descriptor may be the listing's own, or lead to a file with too long a path. */
    if (os_failed(link.length) && link.length != -ENOENT && link.length != -ENAMETOOLONG)
        listing->is_whole = false;
    saw_userfaultfd |= strcmp(link.target, "anon_inode:[userfaultfd]") == 0;
    if (strcmp(link.target, "anon_inode:[eventpoll]") == 0 &&
        !os_each_line(path_with_number(listing->details.text, fd, "").text, add_epoll_data, NULL))
        listing->is_whole = false;
}

/* A descriptor that was opened just now, and so is only in the caller's table. */
struct witness {
    int fd;
    struct link link;
    bool is_whole;
};

/* A thread that is exiting has no table, and may not be listed. */
static void add_unshared_table(int thread, void *context)
{
    struct witness *witness = context;
    struct listing listing = {path_with_number("/proc/self/task/", thread, "/fd/"),
                              path_with_number("/proc/self/task/", thread, "/fdinfo/"), true};
    if (strcmp(read_link(&listing, witness->fd).target, witness->link.target) != 0)
        os_each_number(listing.links.text, add_descriptor, &listing);
    witness->is_whole &= listing.is_whole;
}

static bool add_descriptors(void)
{
    struct listing own = {{"/proc/thread-self/fd/"}, {"/proc/thread-self/fdinfo/"}, true};
    if (!os_each_number(own.links.text, add_descriptor, &own) || !own.is_whole)
        return false;
    struct witness witness = {.fd = os_open(own.details.text), .is_whole = true};
    if (witness.fd < 0)
        return false;
    witness.link = read_link(&own, witness.fd);
    bool is_listed =
        witness.link.length > 0 && os_each_number("/proc/self/task", add_unshared_table, &witness);
    os_close(witness.fd);
    return is_listed && witness.is_whole;
}

/* Not every kernel has the file. */
static bool add_timers(void)
{
    static const char path[] = "/proc/self/timers";
    return os_each_line(path, add_timer_data, NULL) ||
           OS_CALL(newfstatat, AT_FDCWD, path, &(struct stat){0}, 0) == -ENOENT;
}

bool kernel_roots_add(void)
{
    stack_t stack = {0};
    OS_CALL(sigaltstack, NULL, &stack);
    roots_add_word((uintptr_t)stack.ss_sp);
    saw_userfaultfd = false;
    return add_timers() && add_descriptors();
}

bool kernel_roots_saw_userfaultfd(void)
{
    return saw_userfaultfd;
}
