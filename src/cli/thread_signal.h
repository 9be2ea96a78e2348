/* Sends a thread of another process the reserved signal, so that it answers a request. */
#ifndef CLI_THREAD_SIGNAL_H
#define CLI_THREAD_SIGNAL_H

#include "cli/remote.h"

enum {
    ALL_ARE_CONFINED = -1, /* beyond `most_confinement`; see report/requests.h */
    IS_NOT_TRACEABLE = -2, /* a debugger has it, or we may not */
    LACKS_ROOM = -3,       /* on its stack, for a handler */
    WAS_REFUSED = -4,      /* a system call that it needs to take the signal */
};

/*
 * Each `turn` goes to another thread, those that will miss the time least first. Returns its id, 0
 * if none can take the signal now, or one of the above. It waits for the thread until `deadline`,
 * by os_nanoseconds().
 */
pid_t thread_signal_send(const struct remote *remote, bool has_handler, size_t turn,
                         uint64_t most_confinement, uint64_t deadline);

/* The letter that ps shows, or X if it has ended. For a process, that of a thread that is alive. */
char thread_state(pid_t process, pid_t thread);
char process_state(pid_t process);

#endif
