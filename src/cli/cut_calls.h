/* Which system calls a stop from outside cuts short, in a thread that takes no signal of ours. */
#ifndef CLI_CUT_CALLS_H
#define CLI_CUT_CALLS_H

#include "cli/remote.h"
#include "os/interruption.h"

/* Whether it returns early only for a signal, a timeout, an error or an end. */
bool call_moves_all(pid_t process, pid_t thread, struct system_call call);

/* Whether it may have done a part, and no second call could do the rest. */
bool call_must_not_be_cut(const struct remote *remote, pid_t thread, struct system_call call);

/* Among the arguments of sendto, sendmsg, recvfrom or recvmsg. */
uintptr_t *socket_flags(struct system_call *call);

#endif
