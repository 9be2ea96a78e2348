/* The tracer's side of os/entry.h. */
#ifndef CLI_THREAD_ENTRY_H
#define CLI_THREAD_ENTRY_H

#include <signal.h>
#include <sys/user.h>

#include "cli/remote.h"

enum entry_result {
    ENTRY_MADE,
    ENTRY_UNSEEN, /* it was sent on its way, and then stopped or ended */
    ENTRY_NOT_NOW,
    ENTRY_LACKS_ROOM, /* on its stack */
    ENTRY_REFUSED
};

/* For a thread that we hold stopped. Makes it take the reserved signal, and lets it go either way.
 */
enum entry_result thread_enter(const struct remote *remote, pid_t thread,
                               struct user_regs_struct *registers, const siginfo_t *info);

#endif
