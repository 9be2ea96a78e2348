/* Which system calls a stop from outside cuts short, in a thread that takes no signal of ours. */
#ifndef CLI_CUT_CALLS_H
#define CLI_CUT_CALLS_H

#include "calls/receipts.h"
#include "cli/remote.h"
#include "os/interruption.h"

/*
 * A call returns with fewer bytes or items than this only for a signal, a timeout, an error or an
 * end. It is SIZE_MAX for all that were asked for, and 0 for a call that waits for no number.
 */
size_t call_waits_for(const struct remote *remote, pid_t thread, struct system_call call);

/* For a call that waits for some: whether os_rest can do what is left of it. */
bool call_can_go_on(const struct remote *remote, pid_t thread, struct system_call call);

/* Whether it may have done a part, and os_rest could not do the rest as it would have been done. */
bool call_must_not_be_cut(const struct remote *remote, pid_t thread, struct system_call call);

/* Whether os_rest makes it, and its result is all that it adds to the call that it finishes. */
bool call_is_plain_step(const struct remote *remote, const struct system_call *call);

/* Whether it reads or receives. */
bool call_is_input(const struct system_call *call);

bool call_is_on_tcp(pid_t thread, const struct system_call *call);

/* Among the arguments of a call that sends or receives; NULL for any other. */
uintptr_t *socket_flags(struct system_call *call);

/* Of a recvmsg. False if it takes no ancillary data. The seal is 0 if it is not our wrapper's. */
bool receipt_read(const struct remote *remote, const struct system_call *call,
                  struct receipt *receipt);

/* The bytes in the pipe that the call reads; 0 if that cannot be had. */
size_t pipe_holds(const struct remote *remote, const struct system_call *call);

/* Takes the error that a socket holds for its next call. */
int socket_take_error(const struct remote *remote, const struct system_call *call);

#endif
