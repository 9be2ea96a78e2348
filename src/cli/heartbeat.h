/*
 * Shows a process, or its copy, that the command still lives. Without that the process stops
 * sampling or holding still, and the copy ends. It takes SIGALRM, and serves one process at a time.
 */
#ifndef CLI_HEARTBEAT_H
#define CLI_HEARTBEAT_H

#include "cli/remote.h"

/* Keeps changing the heartbeat there, until the deadline, heartbeat_end() or our end. */
void heartbeat_send(const struct remote *remote, uint64_t deadline);
void heartbeat_end(void);

#endif
