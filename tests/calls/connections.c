/* A TCP connect with a timeout, which is stopped while the listener has no room for it. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

static struct sockaddr_in address = {.sin_family = AF_INET};
static int client, error;

static void *try_to_connect(void *unused)
{
    error = connect(client, (void *)&address, sizeof address) == 0 ? 0 : errno;
    return unused;
}

static pthread_t start_connecting(void)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t bytes = sizeof address;
    disturb();
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    REQUIRE(bind(listener, (void *)&address, bytes) == 0 && listen(listener, 0) == 0 &&
            getsockname(listener, (void *)&address, &bytes) == 0 &&
            connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, bytes) == 0);
    client = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 500000},
               sizeof(struct timeval));
    return start_and_stop(try_to_connect, NULL);
}

CASE(connect_is_still_aborted_by_a_shutdown)
{
    pthread_t thread = start_connecting();
    REQUIRE(shutdown(client, SHUT_RDWR) == 0);
    thread_join(thread);
    REQUIRE(error == ECONNRESET);
}

CASE(connect_leaves_alone_a_broken_connection_that_takes_its_number)
{
    int ends[2];
    char bytes[8];
    pthread_t thread = start_connecting();
    open_connection(ends);
    setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    REQUIRE(write(ends[1], "hello", 5) == 5 && close(ends[1]) == 0);
    REQUIRE(close(client) == 0 && fcntl(ends[0], F_DUPFD, client) == client);
    thread_join(thread);
    REQUIRE(read(client, bytes, sizeof bytes) == 5);
    REQUIRE(read(client, bytes, sizeof bytes) == -1 && errno == ECONNRESET);
}
