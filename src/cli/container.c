#include "cli/container.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/support.h"
#include "cli/tracing.h"
#include "os/confinement.h"

static void add_line(const char *line, void *text)
{
    *(char **)text = formatted("%s%s\n", *(char **)text, line);
}

/* Its mounts and its control groups. */
static char *container_of(const char *folder)
{
    char link[64] = "", *text = link;
    if (readlink(formatted("%s/ns/mnt", folder), link, sizeof link - 1) < 0)
        return formatted("%s", folder);
    os_each_line(formatted("%s/cgroup", folder), add_line, &text);
    return formatted("%s", text);
}

/* The less usual calls of an answer. Each fails for its arguments, once the filter has seen it. */
static int rehearse_answer(void *unused)
{
    static const long calls[] = {SYS_rt_tgsigqueueinfo, SYS_memfd_create, SYS_mincore,
                                 SYS_sigaltstack,       SYS_setpgid,      SYS_sched_getaffinity};
    (void)unused;
    prctl(PR_SET_DUMPABLE, 0);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        syscall(calls[i], -1L, -1L, -1L, -1L);
    return EXIT_SUCCESS;
}

static bool filter_spares_answers(void)
{
    int status = -1;
    pid_t child = run_sheltered(rehearse_answer, NULL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0;
}

/* A process in our container, with no more filters than we have, has the container's. */
uint64_t container_confinement(const struct remote *remote)
{
    uint64_t ours = confinement_in("/proc/self/status");
    return ours > 0 && strcmp(container_of("/proc/self"), container_of(remote->task_folder)) == 0 &&
                   filter_spares_answers()
               ? ours
               : 0;
}
