#include "cli/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/areas.h"
#include "cli/support.h"

bool remote_read(const struct remote *remote, const void *address, void *copy, size_t bytes)
{
    bool is_whole = remote->read
                        ? remote->read(remote, (uintptr_t)address, copy, bytes)
                        : pread(remote->memory, copy, bytes, (off_t)address) == (ssize_t)bytes;
    if (!is_whole)
        memset(copy, 0, bytes);
    return is_whole;
}

bool remote_is_alive(const struct remote *remote)
{
    return remote_read(remote, remote->descriptor.self, &(char){0}, 1);
}

bool remote_has_our_layout(const struct remote *remote)
{
    static const uint32_t layout[] = DESCRIPTOR_LAYOUT;
    return memcmp(remote->descriptor.layout, layout, sizeof layout) == 0;
}

static bool is_descriptor_at(struct remote *remote, const char *address)
{
    struct debug_descriptor *descriptor = &remote->descriptor;
    remote_read(remote, address, descriptor, sizeof *descriptor);
    descriptor->version[sizeof descriptor->version - 1] =
        descriptor->mode[sizeof descriptor->mode - 1] = '\0';
    return (const char *)descriptor->self == address;
}

bool remote_search(struct remote *remote, const char *start, const char *end)
{
    char page[PAGE_BYTES];
    for (; start < end && remote_read(remote, start, page, sizeof page); start += sizeof page)
        for (size_t offset = 0; offset < sizeof page; offset += _Alignof(struct debug_descriptor))
            if (memcmp(page + offset, DESCRIPTOR_SIGNATURE, sizeof DESCRIPTOR_SIGNATURE) == 0 &&
                is_descriptor_at(remote, start + offset))
                return true;
    return false;
}

/* Searches the data of the files whose code is mapped, and whose paths contain `part`. */
static bool search_modules(struct remote *remote, FILE *maps, const char *part)
{
    char *line = NULL, *path_with_code = NULL;
    size_t room = 0;
    bool is_found = false;
    struct area area;
    rewind(maps);
    while (!is_found && getline(&line, &room, maps) > 0) {
        if (!area_parse(line, &area) || *area.path != '/' || !strstr(area.path, part))
            continue;
        if (area.is_executable) {
            free(path_with_code);
            path_with_code = formatted("%s", area.path);
        } else if (area.is_writable && !area.is_shared && path_with_code &&
                   strcmp(area.path, path_with_code) == 0) {
            is_found = remote_search(remote, (char *)area.extent.start, (char *)area.extent.end);
        }
    }
    free(path_with_code);
    free(line);
    return is_found;
}

static bool open_through(struct remote *remote, const char *task, int access)
{
    snprintf(remote->task_folder, sizeof remote->task_folder, "%s", task);
    char *memory_path = formatted("%s/mem", task);
    char *maps_path = formatted("%s/maps", task);
    FILE *maps = fopen(maps_path, "re");
    bool has_memory = maps && getc(maps) != EOF;
    remote->memory = has_memory ? open(memory_path, access | O_CLOEXEC) : -1;
    if ((has_memory || !maps) && remote->memory < 0 && errno != ENOENT && errno != ESRCH)
        fail("cannot read process %d: %s; it takes the right to trace it, which root has",
             remote->pid, strerror(errno));
    /* By name first, which spares the process the pages of all its other libraries. */
    if (remote->memory >= 0)
        remote->has_descriptor =
            search_modules(remote, maps, "scalemm") || search_modules(remote, maps, "");
    if (maps)
        fclose(maps);
    free(maps_path);
    free(memory_path);
    return remote->memory >= 0;
}

/* Through any thread, since the first may have exited. */
bool remote_open(struct remote *remote, pid_t pid, int access)
{
    *remote = (struct remote){.pid = pid};
    char *pattern = formatted("/proc/%d/task/*", pid);
    glob_t tasks;
    bool is_open = false;
    if (glob(pattern, GLOB_NOSORT, NULL, &tasks) == 0) {
        for (size_t i = 0; !is_open && i < tasks.gl_pathc; i++)
            is_open = open_through(remote, tasks.gl_pathv[i], access);
        globfree(&tasks);
    }
    free(pattern);
    return is_open;
}

void remote_close(const struct remote *remote)
{
    close(remote->memory);
}
