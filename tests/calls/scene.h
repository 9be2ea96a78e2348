/* One blocking call on a new pipe or socket, and what happens to that while the call waits. */
#ifndef TESTS_CALLS_SCENE_H
#define TESTS_CALLS_SCENE_H

#include <stdbool.h>
#include <stddef.h>

enum channel { PIPE, LOCAL_STREAM, TCP, PACKETS, DATAGRAMS };

/* Each is an input and an output, as read and write are. */
enum form { PLAIN, PIECES, WITH_FLAGS, MESSAGE, WITH_CONTROL, BATCH, SPLICE, FORM_COUNT };

enum happening {
    PEER_MOVES,          /* it sends to an input, and takes from an output */
    PEER_MOVES_URGENTLY, /* it sends an urgent byte, or takes all */
    PEER_SENDS_DESCRIPTOR,
    PEER_SHUTS_DOWN,
    PEER_CLOSES,
    PEER_RESETS,
    OWN_END_SHUTS_DOWN,
    SIGNAL,
    RESTARTING_SIGNAL,
    HAPPENING_COUNT
};

enum { INPUT_BYTES = 999, MOST_EVENTS = 10 };

struct event {
    enum happening happening;
    size_t bytes; /* that the peer sends */
    bool follows_stop;
};

struct scene {
    bool is_input;
    bool has_timeout; /* which is too long to pass */
    bool starts_full; /* an output can move nothing at first */
    enum channel channel;
    enum form form;
    int flags, low_water;
    int option;                       /* of the socket, which is switched on; or 0 */
    struct event events[MOST_EVENTS]; /* one of which must end the call */
};

struct outcome {
    size_t events;  /* that it took to end the call */
    char text[512]; /* all that the program can tell of the call, and of its next ones */
};

/* With no stops if `expected` is NULL. Otherwise that tells when to wait for the call to end. */
struct outcome scene_play(const struct scene *scene, const struct outcome *expected);

static inline bool is_stream(enum channel channel)
{
    return channel <= TCP;
}

#endif
