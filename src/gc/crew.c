#include "gc/crew.h"

#include "heap/options.h"
#include "os/cgroup.h"
#include "os/cpu_count.h"
#include "os/tasks.h"

#define STACK_BYTES (64 * KIB)

/* Scanning this much takes several times as long as starting and reaping a task. */
#define BYTES_PER_WORKER (2 * MIB)

enum { TURNS_BETWEEN_ROLL_CALLS = 4096 };

static struct {
    struct workers workers;
    struct scratch stacks;
    worker_job *job; /* NULL tells the tasks to end */
    void *context;
    _Atomic size_t jobs_given, tasks_done;
    struct task tasks[MOST_MARKERS]; /* from 1 on */
} crew;

static size_t allowed_cpus(void)
{
    static size_t by_quota;
    if (by_quota == 0)
        by_quota = cgroup_cpus(OWN_CGROUPS);
    return min_size(min_size(os_cpus_by_affinity(), by_quota), MOST_MARKERS);
}

size_t crew_size_for(size_t bytes)
{
    size_t useful = bytes / BYTES_PER_WORKER;
    return useful < 2 ? 1 : min_size(useful, options.markers ? options.markers : allowed_cpus());
}

static void serve(struct task *task)
{
    for (size_t taken = 0;; taken++) {
        /* Acquire, pairs with give(). */
        for (size_t turn = 0;
             atomic_load_explicit(&crew.jobs_given, memory_order_acquire) == taken;)
            os_back_off(turn++);
        if (!crew.job)
            return;
        crew.job(task - crew.tasks, crew.context);
        /* Release, pairs with run(). */
        atomic_fetch_add_explicit(&crew.tasks_done, 1, memory_order_release);
    }
}

static void give(worker_job *job, void *context)
{
    crew.job = job;
    crew.context = context;
    atomic_store_explicit(&crew.tasks_done, 0, memory_order_relaxed);
    /* Release, pairs with serve(). */
    atomic_fetch_add_explicit(&crew.jobs_given, 1, memory_order_release);
}

static bool are_alive(void)
{
    for (size_t i = 1; i < crew.workers.count; i++)
        if (task_has_ended(&crew.tasks[i]))
            return false;
    return true;
}

static void reap_all(void)
{
    for (size_t i = 1; i < crew.workers.count; i++)
        task_join(&crew.tasks[i]);
    crew.workers.count = 1;
}

static bool run(worker_job *job, void *context)
{
    give(job, context);
    job(0, context);
    /* Acquire, pairs with serve(). */
    for (size_t turn = 1;
         atomic_load_explicit(&crew.tasks_done, memory_order_acquire) < crew.workers.count - 1;) {
        os_back_off(turn++);
        if (turn % TURNS_BETWEEN_ROLL_CALLS != 0 || are_alive())
            continue;
        for (size_t i = 1; i < crew.workers.count; i++)
            task_kill(&crew.tasks[i]);
        reap_all();
        return false;
    }
    return true;
}

const struct workers *crew_start(size_t size)
{
    crew.workers = (struct workers){1, run, are_alive};
    atomic_store_explicit(&crew.jobs_given, 0, memory_order_relaxed);
    if (size > 1 && !scratch_fit(&crew.stacks, (size - 1) * STACK_BYTES))
        return &crew.workers;
    for (char *stack = crew.stacks.start; crew.workers.count < size; stack += STACK_BYTES) {
        struct task *task = &crew.tasks[crew.workers.count];
        task->body = serve;
        if (!task_start(task, extent_at(stack, STACK_BYTES)))
            break;
        crew.workers.count++;
    }
    return &crew.workers;
}

void crew_stop(void)
{
    give(NULL, NULL);
    reap_all();
}
