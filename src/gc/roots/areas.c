#include "gc/roots/areas.h"

#include <string.h>

#include "os/files.h"

struct listing {
    void (*visit)(const struct area *area);
    struct area area; /* complete when the next one starts */
};

static enum area_kind kind_of(bool is_shared, const char *name)
{
    static const char shared_memory[][12] = {"/dev/zero", "/SYSV", "/memfd:", "[anon_shmem",
                                             "/anon_huge"};
    if (!is_shared)
        return after_prefix(name, "[v") ? AREA_OTHER : AREA_PRIVATE; /* vdso, vvar, vsyscall */
    if (after_prefix(name, "/dev/shm/"))
        return AREA_POSIX_MEMORY;
    for (size_t i = 0; i < COUNT_OF(shared_memory); i++)
        if (after_prefix(name, shared_memory[i]))
            return AREA_SHARED_MEMORY;
    return *name ? AREA_OTHER : AREA_SHARED_MEMORY;
}

static void end_area(struct listing *listing)
{
    if (listing->area.extent.end > 0)
        listing->visit(&listing->area);
}

/* "start-end rwxp offset device inode name" */
static struct area parse_area(uintptr_t start, const char *rest)
{
    uintptr_t end = parse_number(&rest, 16);
    const char *access = skip_words(rest, 0);
    const char *inode = skip_words(access, 3);
    bool is_anonymous = parse_number(&inode, 10) == 0;
    bool is_shared = *access && skip_words(access, 1)[-2] == 's';
    return (struct area){
        .extent = {start, end},
        .kind = kind_of(is_shared, skip_words(inode, 0)),
        .is_readable = access[0] == 'r',
        .is_writable = access[0] && access[1] == 'w',
        .is_shared = is_shared,
        .is_ordinary = after_prefix(access, "rw") && is_anonymous && !is_shared,
    };
}

static bool is_unsafe_to_copy(const struct area *area, const char *flags)
{
    uintptr_t own_variables = (uintptr_t)__builtin_thread_pointer();
    if (area->faults_to_program || strstr(flags, " uw"))
        return true;
    return area->is_shared ? own_variables - area->extent.start < extent_bytes(area->extent)
                           : strstr(flags, " ht") != NULL;
}

/* Of the details, "Anonymous" comes before "Swap". */
static void read_line(const char *line, void *context)
{
    struct listing *listing = context;
    const char *rest = line;
    uintptr_t start = parse_number(&rest, 16);
    if (*rest == '-') {
        end_area(listing);
        listing->area = parse_area(start, rest + 1);
    } else if ((rest = after_prefix(line, "Anonymous:"))) {
        listing->area.has_no_private_pages = parse_number(&rest, 10) == 0;
    } else if ((rest = after_prefix(line, "Swap:")) && parse_number(&rest, 10) > 0) {
        listing->area.has_swapped_pages = true;
        listing->area.has_no_private_pages = false;
    } else if ((rest = after_prefix(line, "Private_Hugetlb:")) && parse_number(&rest, 10) > 0) {
        listing->area.has_no_private_pages = false;
    } else if ((rest = after_prefix(line, "ProtectionKey:"))) {
        listing->area.has_key = parse_number(&rest, 10) > 0;
    } else if ((rest = after_prefix(line, "VmFlags:"))) {
        listing->area.is_lost_in_fork = strstr(rest, " dc") || strstr(rest, " wf");
        listing->area.has_minor_faults = strstr(rest, " ui");
        listing->area.faults_to_program = strstr(rest, " um") || listing->area.has_minor_faults;
        listing->area.is_unsafe_to_copy = is_unsafe_to_copy(&listing->area, rest);
    }
}

/* The thread's own files, since the process's are empty once its first thread has exited. */
bool areas_each(bool with_details, void (*visit)(const struct area *area))
{
    struct listing listing = {.visit = visit};
    const char *path = with_details ? "/proc/thread-self/smaps" : "/proc/thread-self/maps";
    bool is_whole = os_each_line(path, read_line, &listing);
    end_area(&listing);
    return is_whole && listing.area.extent.end > 0;
}
