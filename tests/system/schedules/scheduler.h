/*
 * Runs real threads one at a time, and may switch between them before every atomic operation.
 *
 * The code under test is compiled for ThreadSanitizer, which turns each such operation into a call;
 * hooks.c answers those in the sanitizer's place. Memory is thus sequentially consistent here.
 * A thread in a waiting loop is left alone until something that it read there has changed.
 */
#ifndef TESTS_SYSTEM_SCHEDULES_SCHEDULER_H
#define TESTS_SYSTEM_SCHEDULES_SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/support/random.h"

enum { MOST_ACTORS = 4, MOST_STEPS = 200000 };

typedef uint8_t actor_set;

struct access {
    const volatile void *address;
    uint8_t bytes;
    bool writes;      /* or may */
    actor_set by;     /* the scheduler fills this in */
    actor_set clocks; /* whose CPU clocks it reads: each step of theirs moves those */
};

static inline bool conflict(struct access a, struct access b)
{
    return (a.address == b.address && (a.writes || b.writes)) || a.clocks & b.by || b.clocks & a.by;
}

struct step {
    uint8_t actor;
    actor_set tried; /* here, in earlier runs */
    actor_set ready;
    actor_set asleep; /* running these next would only reorder what an earlier run did */
    struct access access;
};

/* The first `given` steps come with `actor` and `tried`. The run fills in the rest. */
struct schedule {
    size_t given, length;
    size_t switch_odds; /* if not 0, a free choice is a switch once in so many times */
    struct random random;
    bool was_redundant; /* the run ended early, with all asleep */
    struct step steps[MOST_STEPS];
};

extern struct schedule *schedule;

/* Any function may be NULL. */
struct actor {
    void (*prepare)(size_t actor); /* in turn, before any acts */
    void (*act)(size_t actor);
    bool exits;                       /* within the schedule; the others stay for good */
    void (*last_words)(size_t actor); /* from its very last destructor */
};

/* Once in a process. A deadlock or an endless loop fails the test. */
void schedule_run(const struct actor *actors, size_t count);

/* The calling thread's number while it acts, or else MOST_ACTORS. */
size_t schedule_actor(void);

/* Spares the hooks their work while a case is prepared and checked. */
extern bool schedule_is_running;

/* For hooks.c. They do nothing on a thread that is not acting. */
void schedule_step(struct access access);
void schedule_await_last_read(void);
void schedule_await_any_read(void);

/* A step that reads a thread's CPU clock, which counts that thread's steps. */
uint64_t schedule_read_clock(int thread_id);
extern bool schedule_clocks_stand_still;

/*
 * After each load of this one atomic there is a further step. That is for code which then goes on
 * to a racy access, which the compiler does not report.
 */
void schedule_linger_at(const volatile void *address);
void schedule_after_load(const volatile void *address);

/* What the exit of a thread writes, and a look at an exit detector reads. */
extern char schedule_deaths;

#endif
