#include "tests/system/schedules/scheduler.h"

#include <limits.h>
#include <unistd.h>

#include "tests/support/require.h"
#include "tests/support/tasks.h"
#include "tests/system/schedules/races.h"

enum { MOST_OBSERVATIONS = 64, NOBODY = MOST_ACTORS };

struct observation {
    struct access access;
    uint64_t value;
};

struct runner {
    const struct actor *actor;
    pthread_t thread;
    int thread_id;
    uint64_t steps;
    sem_t turn;
    bool has_started, is_done;
    struct access next;
    size_t destructor_rounds;

    /* What it first read at each place since it last waited. An overflow counts as a change. */
    bool is_waiting;
    size_t observation_count;
    struct observation observations[MOST_OBSERVATIONS], last;
};

struct schedule *schedule;
char schedule_deaths;
bool schedule_clocks_stand_still, schedule_is_running;

static struct runner runners[MOST_ACTORS];
static size_t runner_count;
static actor_set asleep;
static sem_t directors_turn;
static struct runner *exiting;
static const volatile void *lingering_place;
static pthread_key_t exit_key;
static _Thread_local struct runner *self; /* while it acts */

static struct observation look_at(struct access access)
{
    struct observation observation = {access, 0};
    for (size_t i = 0; i < access.bytes; i++)
        observation.value = observation.value << 8 | ((const volatile uint8_t *)access.address)[i];
    return observation;
}

static bool is_ready(const struct runner *runner)
{
    bool has_news = !runner->is_waiting || runner->observation_count > MOST_OBSERVATIONS;
    for (size_t i = 0; !has_news && i < runner->observation_count; i++)
        has_news = look_at(runner->observations[i].access).value != runner->observations[i].value;
    return has_news && !runner->is_done;
}

static size_t choose_freely(actor_set choices)
{
    size_t choice = schedule->length > 0 ? schedule->steps[schedule->length - 1].actor : NOBODY;
    bool switches =
        schedule->switch_odds && random_below(&schedule->random, schedule->switch_odds) == 0;
    if (!switches && choices >> choice & 1)
        return choice;
    do
        choice = schedule->switch_odds ? random_below(&schedule->random, runner_count)
                                       : (choice + 1) % runner_count;
    while (!(choices >> choice & 1));
    return choice;
}

static void record(struct step *step)
{
    step->access = runners[step->actor].next;
    step->asleep = asleep;
    asleep |= step->tried;
    for (size_t i = 0; i < runner_count; i++)
        if (i == step->actor || conflict(runners[i].next, step->access))
            asleep &= ~(1U << i);
    schedule->length++;
}

/* Returns whose turn it is. */
static sem_t *choose(void)
{
    actor_set ready = 0;
    bool are_all_done = true;
    for (size_t i = 0; i < runner_count; i++) {
        ready |= is_ready(&runners[i]) << i;
        are_all_done &= runners[i].is_done;
    }
    if (are_all_done)
        return &directors_turn;
    REQUIRE_THAT(ready, "all threads wait for each other");
    REQUIRE_THAT(schedule->length < MOST_STEPS, "the threads never finish");
    struct step *step = &schedule->steps[schedule->length];
    if (schedule->length >= schedule->given) {
        schedule->was_redundant = !(ready & ~asleep);
        if (schedule->was_redundant)
            _exit(0);
        *step = (struct step){.actor = choose_freely(ready & ~asleep)};
    }
    REQUIRE_THAT(ready >> step->actor & 1, "the same schedule ran differently");
    step->ready = ready;
    record(step);
    return &runners[step->actor].turn;
}

/* Up to its first step a thread runs as part of the preparation. */
static sem_t *next_turn(void)
{
    bool had_started = self->has_started;
    self->has_started = true;
    return had_started ? choose() : &directors_turn;
}

size_t schedule_actor(void)
{
    return self ? (size_t)(self - runners) : NOBODY;
}

void schedule_step(struct access access)
{
    if (!self)
        return;
    access.by = 1U << schedule_actor();
    self->next = access;
    sem_t *turn = next_turn();
    if (turn != &self->turn) {
        sem_post(turn);
        sem_wait(&self->turn);
    }
    self->steps++;
    if (self->is_waiting)
        self->observation_count = 0;
    self->is_waiting = false;
    self->last = look_at(access);
    for (size_t i = 0; i < self->observation_count && i < MOST_OBSERVATIONS; i++)
        if (self->observations[i].access.address == access.address)
            return;
    if (self->observation_count++ < MOST_OBSERVATIONS)
        self->observations[self->observation_count - 1] = self->last;
}

uint64_t schedule_read_clock(int thread_id)
{
    for (size_t i = 0; i < runner_count; i++) {
        if (runners[i].thread_id != thread_id)
            continue;
        schedule_step((struct access){.clocks = !schedule_clocks_stand_still << i});
        return 1 + (schedule_clocks_stand_still ? 0 : runners[i].steps);
    }
    return 0;
}

void schedule_linger_at(const volatile void *address)
{
    lingering_place = address;
}

void schedule_after_load(const volatile void *address)
{
    if (address == lingering_place)
        schedule_step((struct access){.address = address, .writes = true});
}

void schedule_await_last_read(void)
{
    if (!self)
        return;
    self->observations[0] = self->last;
    self->observation_count = 1;
    self->is_waiting = true;
}

void schedule_await_any_read(void)
{
    if (self)
        self->is_waiting = true;
}

/* The director goes on once the thread is really gone, and the kernel has cut its exit detector. */
static void on_exit_of(void *runner)
{
    if (++self->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, runner);
        return;
    }
    if (self->actor->last_words)
        self->actor->last_words(self - runners);
    schedule_step((struct access){&schedule_deaths, 1, .writes = true});
    races_note_store(&schedule_deaths, __ATOMIC_RELEASE, true);
    self->is_done = true;
    exiting = self;
    self = NULL;
    sem_post(&directors_turn);
}

static void *play(void *argument)
{
    struct runner *runner = argument;
    runner->thread_id = gettid();
    if (runner->actor->prepare)
        runner->actor->prepare(runner - runners);
    sem_post(&directors_turn);
    sem_wait(&runner->turn);
    self = runner;
    if (runner->actor->act)
        runner->actor->act(runner - runners);
    if (runner->actor->exits) {
        pthread_setspecific(exit_key, runner);
        return NULL;
    }
    runner->is_done = true;
    sem_post(next_turn());
    for (;;)
        pause();
}

void schedule_run(const struct actor *actors, size_t count)
{
    runner_count = count;
    sem_init(&directors_turn, 0, 0);
    for (size_t i = 0; i < count; i++) {
        runners[i].actor = &actors[i];
        sem_init(&runners[i].turn, 0, 0);
        runners[i].thread = thread_start(play, &runners[i]);
        sem_wait(&directors_turn);
    }
    exit_key = key_after_the_heaps(on_exit_of);
    schedule_is_running = true;
    for (size_t i = 0; i < count; i++) {
        sem_post(&runners[i].turn);
        sem_wait(&directors_turn);
    }
    for (sem_t *turn; (turn = choose()) != &directors_turn;) {
        sem_post(turn);
        sem_wait(&directors_turn);
        if (exiting)
            thread_join(exiting->thread);
        exiting = NULL;
    }
    schedule_is_running = false;
}
