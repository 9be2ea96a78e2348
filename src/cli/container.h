/* The seccomp filter that a process shares with the command, because both run in one container. */
#ifndef CLI_CONTAINER_H
#define CLI_CONTAINER_H

#include "cli/remote.h"

/* How confined a thread may be and still answer, in the terms of os/confinement.h. */
uint64_t container_confinement(const struct remote *remote);

#endif
