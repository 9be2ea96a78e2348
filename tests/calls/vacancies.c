/* The files that a stop opens leave alone a vacant number that the program is about to fill. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

static _Atomic bool is_done;
static int source, lowest;

static long fill(unsigned round)
{
    return round % 3 == 0   ? dup2(source, lowest)
           : round % 3 == 1 ? dup3(source, lowest, 0)
                            : syscall(SYS_dup3, source, lowest, 0);
}

static void *fill_and_vacate(void *unused)
{
    for (unsigned round = 0; !is_done; round++) {
        REQUIRE(fill(round) == lowest);
        for (int look = 0; look < 20; look++)
            REQUIRE(fcntl(lowest, F_GETFD) == 0);
        REQUIRE(close(lowest) == 0);
    }
    return unused;
}

CASE(vacancy_is_kept_for_dup2)
{
    disturb();
    source = open("/dev/null", O_RDONLY);
    lowest = dup(source);
    REQUIRE(close(lowest) == 0);
    pthread_t thread = thread_start(fill_and_vacate, NULL);
    for (double end = now_ms() + 300; now_ms() < end;)
        disturb();
    is_done = true;
    thread_join(thread);
}
