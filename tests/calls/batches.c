/* A sendmmsg or recvmmsg that is stopped between its messages ends as it would have. */
#include <linux/net_tstamp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

enum { MOST_MESSAGES = 12 };

static char bytes[1 << 20];
static int own, peer;

struct batch {
    bool sends;
    int count, flags, result;
    struct timespec *timeout;
    size_t first_bytes, later_bytes;
    _Atomic bool is_over;
};

static void *move_batch(void *context)
{
    struct batch *batch = context;
    struct iovec first = {bytes, batch->first_bytes}, later = {bytes, batch->later_bytes};
    struct mmsghdr messages[MOST_MESSAGES];
    for (int i = 0; i < batch->count; i++)
        messages[i] = (struct mmsghdr){{.msg_iov = i > 0 ? &later : &first, .msg_iovlen = 1}, 0};
    batch->result = batch->sends
                        ? sendmmsg(own, messages, batch->count, batch->flags)
                        : recvmmsg(own, messages, batch->count, batch->flags, batch->timeout);
    batch->is_over = true;
    return NULL;
}

static pthread_t start_batch(struct batch *batch)
{
    disturb();
    return start_and_stop(move_batch, batch);
}

static void take_ends(const int *ends)
{
    peer = ends[0];
    own = ends[1];
}

/* Each send leaves a time stamp in the queue of errors. */
static void open_stamped_datagrams(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    own = peer = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(bind(own, (void *)&address, length) == 0 &&
            getsockname(own, (void *)&address, &length) == 0 &&
            connect(own, (void *)&address, length) == 0);
    setsockopt(own, SOL_SOCKET, SO_TIMESTAMPING,
               &(int){SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE}, sizeof(int));
}

static void send_one(void)
{
    REQUIRE(write(peer, "", 1) == 1);
}

CASE(batch_waits_for_no_more_room_than_it_needs)
{
    static char taken[220000];
    struct batch batch = {.sends = true, .count = 2, .first_bytes = 330000, .later_bytes = 10};
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    take_ends(ends);
    setsockopt(own, SOL_SOCKET, SO_SNDBUF, &(int){106496}, sizeof(int));
    pthread_t thread = start_batch(&batch);
    REQUIRE(recv(peer, taken, sizeof taken, MSG_WAITALL) == sizeof taken);
    thread_join(thread);
    REQUIRE(batch.result == 2);
}

CASE(batch_gives_each_message_the_whole_timeout)
{
    static char taken[200000];
    struct batch batch = {.sends = true,
                          .count = MOST_MESSAGES,
                          .first_bytes = sizeof taken,
                          .later_bytes = sizeof taken};
    int ends[2];
    open_connection(ends);
    take_ends(ends);
    setsockopt(own, SOL_SOCKET, SO_SNDBUF, &(int){50000}, sizeof(int));
    setsockopt(peer, SOL_SOCKET, SO_RCVBUF, &(int){50000}, sizeof(int));
    setsockopt(own, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 900000}, sizeof(struct timeval));
    setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    pthread_t thread = start_batch(&batch);
    while (!batch.is_over) {
        usleep(120000);
        recv(peer, taken, sizeof taken, MSG_WAITALL);
    }
    thread_join(thread);
    REQUIRE_THAT(batch.result == MOST_MESSAGES, "it sent %d messages", batch.result);
}

/* The stop comes after half of it. */
CASE(batch_ends_with_the_first_message_after_its_own_timeout)
{
    disturb();
    for (int way = 0; way < 3; way++) {
        int early = way == 0;
        struct batch batch = {.count = 3, .timeout = &(struct timespec){0, 400000000}};
        int ends[2];
        REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
        take_ends(ends);
        if (early)
            send_one();
        if (way == 1)
            setsockopt(own, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000, 0},
                       sizeof(struct timeval));
        pthread_t thread = start_sleeping(move_batch, &batch, NULL);
        usleep(210000);
        disturb();
        usleep(210000);
        send_one();
        thread_join(thread);
        REQUIRE(batch.result == early + 1);
    }
}

CASE(batch_with_a_constant_timeout_times_out)
{
    static const struct timespec constant = {1000, 0};
    struct batch batch = {.count = 2, .timeout = (struct timespec *)&constant};
    open_stamped_datagrams();
    setsockopt(own, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 300000}, sizeof(struct timeval));
    disturb();
    pthread_t thread = thread_start(move_batch, &batch);
    while (pthread_tryjoin_np(thread, NULL) != 0)
        disturb();
    REQUIRE(batch.result == -1);
}

CASE(batch_goes_on_beside_a_notice)
{
    struct batch batch = {.count = 2};
    open_stamped_datagrams();
    send_one();
    pthread_t thread = start_batch(&batch);
    send_one();
    thread_join(thread);
    REQUIRE(batch.result == 2);
}

static _Atomic size_t rounds;

static void *drain_notices(void *unused)
{
    for (;; rounds++) {
        send_one();
        recv(own, &(char){0}, 1, 0);
        move_batch(&(struct batch){.count = 4, .flags = MSG_ERRQUEUE});
    }
    return unused;
}

/* Many stops land just after it, and finishing it would hang. */
CASE(batch_of_notices_is_short_by_right)
{
    disturb();
    open_stamped_datagrams();
    thread_start(drain_notices, NULL);
    for (int i = 0; i < 50; i++) {
        disturb();
        for (size_t before = rounds; rounds < before + 2;)
            usleep(100);
    }
}
