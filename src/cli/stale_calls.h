/*
 * A stale call sleeps on a file whose descriptor has been closed. Once interrupted, it cannot get
 * back to that file. The kernel does not show which file a call holds, so we go by signs.
 */
#ifndef CLI_STALE_CALLS_H
#define CLI_STALE_CALLS_H

#include <sys/types.h>

/* Ends the command if a call that shows such a sign sleeps on for a second. It interrupts none. */
void stale_calls_rule_out(pid_t process);

#endif
