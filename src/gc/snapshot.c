#include "gc/snapshot.h"

#include <sched.h>

#include "gc/world.h"
#include "os/cpu.h"
#include "os/tasks.h"

const char *snapshot_take(int *copy)
{
    long parent = OS_CALL(getpid, 0);
    long id = os_failed(parent) ? parent : OS_CALL(clone, CLONE_UNTRACED);
    if (os_failed(id))
        return "the process cannot fork";
    if (id == 0) {
        if (!os_die_with_parent((int)parent))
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
