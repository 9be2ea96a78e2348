/* Threads that run one function together. */
#ifndef BENCH_TEAM_H
#define BENCH_TEAM_H

#include <stddef.h>

enum { TEAM_MAX = 1024 };

struct team;

typedef void team_work(struct team *team, size_t member, void *context);

/* Runs `work` on `size` new threads, numbered from 0, and returns when all have exited. */
void team_run(size_t size, team_work *work, void *context);

/* The same, but the caller is member 0. */
void team_lead(size_t size, team_work *work, void *context);

/* Sleeps until every member has called it. */
void team_meet(struct team *team);

#endif
