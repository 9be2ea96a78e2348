#include "gc/core/snapshot.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include "gc/core/finalizer_table.h"
#include "gc/core/verdict.h"
#include "gc/core/worker_pool.h"
#include "gc/roots/outside_copy.h"
#include "gc/stop/world.h"
#include "heap/page/footprint.h"
#include "os/cgroup.h"
#include "os/confinement.h"
#include "os/cpu.h"
#include "os/tasks.h"

#define OWN_STATUS "/proc/thread-self/status"

/* Roots outside the copy are saved in the pause, which this share of the heap hardly lengthens. */
#define LEAST_SAVED (4 * MIB)
enum { SAVED_SHARE = 64 };

enum { STRICT_OVERCOMMIT = 2 };

static struct {
    uint64_t first_confinement;
    struct task copy;
    int parent;
    const char *(*work)(struct cycle *cycle);
} snapshot;

void snapshot_note_start(void)
{
    snapshot.first_confinement = confinement_in(OWN_STATUS);
}

/* Under strict overcommit, the copy's charge could make the program's own mmap fail. */
static size_t memory_room(void)
{
    if (os_read_field("/proc/sys/vm/overcommit_memory", "", 10, 0) == STRICT_OVERCOMMIT)
        return 0;
    size_t available = os_read_field("/proc/meminfo", "MemAvailable:", 10, 0) * KIB;
    return min_size(min_size(available, cgroup_memory_room(OWN_CGROUPS)),
                    limits_room_above(pages_footprint()));
}

/* The program may write to every page, and the copy needs a colour for each block. */
size_t snapshot_spare_bytes(size_t resident_bytes)
{
    return excess(memory_room(), resident_bytes + pages_footprint() / MIN_ALIGNMENT);
}

/* Markers that outlived the copy would pass to a program that is a subreaper, or process 1. */
static void end_if_unwanted(void)
{
    if (!verdict_get()->is_unwanted && OS_CALL(getppid, 0) == snapshot.parent)
        return;
    worker_pool_kill();
    OS_CALL(exit_group, 0);
}

/* The kernel also sends it when only the thread that made the copy has ended. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    end_if_unwanted();
}

static void offer_to_oom_killer(void)
{
    static const char most[] = "1000";
    int fd = (int)OS_CALL(openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    OS_CALL(write, fd, most, sizeof most - 1);
    os_close(fd);
}

static const char *work_in_copy(struct cycle *cycle)
{
    task_listen_to_parent(on_signal);
    end_if_unwanted();
    cycle->work = snapshot.work;
    const char *failure = cycle->work(cycle);
    if (!failure)
        verdict_close(cycle);
    return failure;
}

static void part_from_program(void)
{
    OS_CALL(prctl, PR_SET_NAME, "scalemm-marker");
    outside_copy_let_go(verdict_get());
}

static int copy_process(void)
{
    int id = -1;
    snapshot.parent = (int)OS_CALL(getpid, 0);
    if (snapshot.parent > 0 &&
        outside_copy_save(max_size(LEAST_SAVED, pages_footprint() / SAVED_SHARE)))
        world_copy(-1, part_from_program, &id);
    return id;
}

int snapshot_take(struct cycle *cycle)
{
    ASSERT(!snapshot.copy.id);
    if (confinement_in(OWN_STATUS) > snapshot.first_confinement ||
        !verdict_open(finalizers_count()))
        return -1;
    int id = copy_process();
    if (id > 0) {
        snapshot.copy.id = id;
    } else if (id < 0) {
        verdict_discard();
    } else {
        offer_to_oom_killer();
        snapshot.work = cycle->work;
        cycle->work = work_in_copy;
    }
    return id;
}

bool snapshot_has_ended(void)
{
    return task_has_ended(&snapshot.copy);
}

/* After a setuid the signal may be refused, and the copy then ends in its own time. */
void snapshot_abandon(void)
{
    if (task_has_ended(&snapshot.copy))
        return;
    verdict_get()->is_unwanted = true;
    OS_CALL(kill, snapshot.copy.id, SIGCONT);
    task_join(&snapshot.copy);
}

void snapshot_forget(void)
{
    snapshot.copy.id = 0;
}
