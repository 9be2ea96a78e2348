/* A random call, to which random things happen, ends with stops as it does without them. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/calls/disturbance.h"
#include "tests/calls/scene.h"
#include "tests/support/case.h"
#include "tests/support/random.h"

enum { ENDINGS = 3, TRIES = 4 };

#define ONE_OF(random, ...)                                                                        \
    ((int[]){__VA_ARGS__})[random_below(random, COUNT_OF(((int[]){__VA_ARGS__})))]

static void choose_options(struct scene *scene, struct random *random)
{
    if (!scene->is_input) {
        scene->flags = ONE_OF(random, 0, 0, MSG_NOSIGNAL, MSG_MORE, MSG_EOR);
        scene->starts_full =
            !is_stream(scene->channel) || (scene->channel != TCP && ONE_OF(random, 0, 1));
        return;
    }
    scene->flags = ONE_OF(random, 0, MSG_WAITALL, MSG_WAITALL);
    scene->flags |= ONE_OF(random, 0, 0, 0, MSG_PEEK, MSG_TRUNC, MSG_CMSG_CLOEXEC);
    scene->low_water = ONE_OF(random, 1, 1, 1, 500, INPUT_BYTES, 2000);
    scene->option = ONE_OF(random, 0, 0, 0, SO_PEEK_OFF, SO_OOBINLINE, SO_PASSCRED, SO_TIMESTAMP);
}

/* The last events are sure to end the call. */
static struct scene random_scene(struct random *random, bool is_input)
{
    static const enum happening endings[ENDINGS] = {PEER_CLOSES, OWN_END_SHUTS_DOWN, SIGNAL};
    struct scene scene = {.is_input = is_input, .low_water = 1};
    scene.has_timeout = ONE_OF(random, 0, 1);
    scene.channel = ONE_OF(random, PIPE, LOCAL_STREAM, LOCAL_STREAM, TCP, TCP, PACKETS, DATAGRAMS);
    scene.form = scene.channel == PIPE ? ONE_OF(random, PLAIN, PIECES, SPLICE)
                                       : (int)random_below(random, FORM_COUNT);
    choose_options(&scene, random);
    size_t count = 1 + random_below(random, MOST_EVENTS - ENDINGS);
    for (size_t i = 0; i < count + ENDINGS; i++) {
        bool is_move = ONE_OF(random, true, is_input, false);
        scene.events[i].happening = i >= count ? endings[i - count]
                                    : is_move  ? PEER_MOVES
                                               : random_below(random, HAPPENING_COUNT);
        scene.events[i].bytes = ONE_OF(random, 1, 100, 333, 333, 499, 500, 666);
        scene.events[i].follows_stop = ONE_OF(random, false, true, true);
    }
    return scene;
}

static bool has_event(const struct scene *scene, enum happening happening)
{
    for (size_t i = 0; i < MOST_EVENTS; i++)
        if (scene->events[i].happening == happening)
            return true;
    return false;
}

/* TCP lets such a call sleep on when it has all that it needs, so that any stop ends it sooner. */
static bool kernel_misses_a_wake_up(const struct scene *scene)
{
    return scene->channel == TCP && scene->low_water > 1 && scene->low_water != INPUT_BYTES &&
           (scene->flags & MSG_WAITALL || scene->low_water > INPUT_BYTES);
}

/* These are in the manual, under "Calls that a stop can cut". */
static bool is_known_to_differ(const struct scene *scene)
{
    enum form form = scene->form;
    if (!scene->is_input)
        return form == SPLICE && !is_stream(scene->channel) && scene->has_timeout;
    bool is_urgent = has_event(scene, PEER_MOVES_URGENTLY), has_mark = scene->low_water > 1;
    bool peeks = scene->flags & MSG_PEEK, has_tcp_mark = has_mark && scene->channel == TCP;
    return (form == SPLICE && has_mark) || (form == BATCH && (peeks || has_tcp_mark)) ||
           (is_urgent && (form == BATCH || form == SPLICE || peeks || has_tcp_mark)) ||
           (form == WITH_CONTROL && scene->option == SO_PASSCRED) ||
           (form == WITH_CONTROL && has_mark && !(scene->flags & MSG_WAITALL)) ||
           (scene->channel == LOCAL_STREAM && has_event(scene, PEER_SENDS_DESCRIPTOR) &&
            form != WITH_CONTROL && (form != MESSAGE || scene->option == SO_PASSCRED));
}

static _Noreturn void fail_for(const struct scene *scene, struct outcome expected,
                               struct outcome seen)
{
    for (size_t i = 0; i < expected.events || i < seen.events; i++)
        printf("%sevent %d of %zu bytes; ", scene->events[i].follows_stop ? "stop; " : "",
               scene->events[i].happening, scene->events[i].bytes);
    (void)fflush(stdout);
    exit_failed(__FILE__, __LINE__,
                "form %d on channel %d, flags %x, low water %d, option %d, timeout %d: after %zu "
                "events %s; but with stops, after %zu events %s",
                scene->form, scene->channel, scene->flags, scene->low_water, scene->option,
                scene->has_timeout, expected.events, expected.text, seen.events, seen.text);
}

/* A busy machine can make two plays differ, but not every time. */
static void compare(const struct scene *scene)
{
    for (int try = 1;; try++) {
        struct outcome expected = scene_play(scene, NULL), seen = scene_play(scene, &expected);
        if (expected.events == seen.events && strcmp(expected.text, seen.text) == 0)
            return;
        if (try == TRIES)
            fail_for(scene, expected, seen);
    }
}

static void compare_scenes(bool is_input, size_t count)
{
    struct random random = random_create(is_input);
    disturb();
    count = getenv("SLOWDOWN") ? count / 4 : getenv("THOROUGH") ? 5 * count : count;
    for (; count > 0; count--) {
        struct scene scene = random_scene(&random, is_input);
        if (!kernel_misses_a_wake_up(&scene) && !is_known_to_differ(&scene))
            compare(&scene);
    }
}

CASE(random_inputs_end_as_without_stops)
{
    compare_scenes(true, 1000);
}

CASE(random_outputs_end_as_without_stops)
{
    compare_scenes(false, 160);
}
