#include "team.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "row.h"

/* Under 2 MiB, so that no stack gets a huge page and swells the RSS of a thousand threads. */
static const size_t stack_bytes = 256 * KIB;

struct team {
    team_work *work;
    void *context;
    atomic_size_t next_member;
    pthread_barrier_t barrier;
};

static void require(int error, const char *call)
{
    if (error == 0)
        return;
    errno = error;
    fail(call);
}

static void *run_member(void *argument)
{
    struct team *team = argument;
    size_t member = atomic_fetch_add_explicit(&team->next_member, 1, memory_order_relaxed);
    team->work(team, member, team->context);
    return NULL;
}

static void run_team(size_t size, team_work *work, void *context, bool caller_leads)
{
    size_t first_new = caller_leads ? 1 : 0;
    struct team team = {.work = work, .context = context, .next_member = first_new};
    pthread_t threads[TEAM_MAX];
    pthread_attr_t attributes;
    require(size <= TEAM_MAX ? 0 : EINVAL, "team size");
    require(pthread_barrier_init(&team.barrier, NULL, (unsigned)size), "pthread_barrier_init");
    require(pthread_attr_init(&attributes), "pthread_attr_init");
    require(pthread_attr_setstacksize(&attributes, stack_bytes), "pthread_attr_setstacksize");
    for (size_t i = first_new; i < size; i++)
        require(pthread_create(&threads[i], &attributes, run_member, &team), "pthread_create");
    if (caller_leads)
        work(&team, 0, context);
    for (size_t i = first_new; i < size; i++)
        require(pthread_join(threads[i], NULL), "pthread_join");
    pthread_attr_destroy(&attributes);
    pthread_barrier_destroy(&team.barrier);
}

void team_run(size_t size, team_work *work, void *context)
{
    run_team(size, work, context, false);
}

void team_lead(size_t size, team_work *work, void *context)
{
    run_team(size, work, context, true);
}

void team_meet(struct team *team)
{
    pthread_barrier_wait(&team->barrier);
}
