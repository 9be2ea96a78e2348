#include "calls/rings.h"

#include <errno.h>
#include <string.h>

#include "os/cpu.h"
#include "os/files.h"
#include "os/vacancies.h"

enum { RING_IS_REGISTERED = 16 };

/* With a completion in the queue, an interrupted wait returns 0 like one that has ended. */
bool ring_wait_may_be_cut(const struct system_call *call, long result)
{
    return ring_waits_for(call) > 1 && (result == -EINTR || result == (unsigned)call->arguments[1]);
}

/* What the program has yet to take from the queue. */
struct completions {
    size_t count;
    bool has_timer;
    char latest[sizeof " res:-62," - 1]; /* bytes of the list */
};

/* Each has a line such as "7: user_data:1, res:-62, flag:0", in which 62 is ETIME. */
static void take_byte(struct completions *seen, char byte)
{
    char *end = seen->latest + sizeof seen->latest;
    memmove(seen->latest, seen->latest + 1, sizeof seen->latest - 1);
    end[-1] = byte;
    seen->count += memcmp(end - 6, ", res:", 6) == 0;
    seen->has_timer |= memcmp(seen->latest, " res:-62,", sizeof seen->latest) == 0;
}

/* None, if the kernel does not list them. A handler's stack is too small for os_each_line(). */
static struct completions completions_of(const struct system_call *call)
{
    struct completions seen = {0};
    char text[256] = "";
    if (call->arguments[3] & RING_IS_REGISTERED)
        return seen;
    vacancies_enter(OUR_FILE);
    int fd = os_open(path_with_number("/proc/thread-self/fdinfo/", call->arguments[0], "").text);
    for (long bytes; fd >= 0 && (bytes = OS_CALL(read, fd, text, sizeof text)) > 0;)
        for (long i = 0; i < bytes; i++)
            take_byte(&seen, text[i]);
    os_close(fd);
    vacancies_leave(OUR_FILE);
    return seen;
}

/* If a wait brought no more, it has ended for a signal of the program's, or at its deadline. */
long ring_wait_finish(const struct system_call *call, long result, struct call_history history)
{
    struct system_call rest = *call;
    struct attempt last = {0};
    rest.arguments[1] = rest.arguments[2] = 0;
    while (last.result >= 0) {
        struct completions seen = completions_of(call);
        if (seen.has_timer || seen.count >= ring_waits_for(call) ||
            (seen.count < ring_waits_for(&rest) && !last.is_marked))
            break;
        rest.arguments[2] = seen.count + 1;
        last = wait_to_end(&rest, history);
    }
    return result > 0 ? result : last.result;
}
