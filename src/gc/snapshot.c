#include "gc/snapshot.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "gc/world.h"
#include "os/cpu.h"
#include "os/tasks.h"

const char *snapshot_take(int *copy)
{
    long parent = OS_CALL(getpid, 0);
    long id = OS_CALL(clone, CLONE_UNTRACED);
    if (os_failed(id))
        return "the process cannot fork";
    if (id == 0) {
        OS_CALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
        if (OS_CALL(getppid, 0) != parent)
            OS_CALL(exit_group, 0);
    } else if (!world_is_still()) {
        struct task task = {.id = (int)id};
        task_kill(&task);
        task_join(&task);
        return WORLD_WAS_LET_GO;
    }
    *copy = (int)id;
    return NULL;
}
