#include "os/cpu_count.h"

#include <limits.h>
#include <string.h>

#include "os/cpu.h"
#include "os/files.h"

size_t os_cpus_by_affinity(void)
{
    uint64_t mask[128] = {0};
    size_t count = 0;
    OS_CALL(sched_getaffinity, 0, sizeof mask, mask);
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        count += count_bits(mask[i]);
    return max_size(count, 1);
}

struct search {
    const char *mount;
    size_t cpus;
    char path[2 * PATH_MAX];
};

/* "max" and "-1", which mean no limit, read as 0. */
static void limit_to(struct search *search, uint64_t quota, uint64_t period)
{
    if (quota > 0 && period > 0)
        search->cpus = min_size(search->cpus, divide_up(quota, period));
}

static void read_cpu_max(const char *line, void *search)
{
    uint64_t quota = parse_number(&line, 10);
    limit_to(search, quota, parse_number(&line, 10));
}

static const char *path_of(struct search *search, char *folder_end, const char *name)
{
    stpcpy(folder_end, name);
    return search->path;
}

static void read_folder(struct search *search, char *end)
{
    os_each_line(path_of(search, end, "/cpu.max"), read_cpu_max, search);
    uint64_t quota = os_read_field(path_of(search, end, "/cpu.cfs_quota_us"), "", 10, 0);
    limit_to(search, quota, os_read_field(path_of(search, end, "/cpu.cfs_period_us"), "", 10, 0));
}

/* The list has commas between its names, and ends at a colon. */
static bool has_cpu_controller(const char *list)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",:");
        if (after_prefix(list, "cpu") == list + length)
            return true;
        if (list[length] != ',')
            return false;
    }
}

/* A line is "id:controllers:path"; version 2 has no controllers. Every ancestor's quota counts. */
static void read_group(const char *line, void *context)
{
    struct search *search = context;
    const char *colon = strchr(line, ':');
    const char *group = strchr(line, '/');
    bool is_version_1 = colon && has_cpu_controller(colon + 1);
    if (!group || !(is_version_1 || after_prefix(line, "0::")))
        return;
    char *top = stpcpy(stpcpy(search->path, search->mount), is_version_1 ? "/cpu" : "");
    for (char *end = stpcpy(top, group); end; end = memrchr(top, '/', end - top))
        read_folder(search, end);
}

size_t os_cpus_by_quota(const char *membership, const char *mount)
{
    struct search search = {.mount = mount, .cpus = SIZE_MAX};
    os_each_line(membership, read_group, &search);
    return search.cpus;
}
