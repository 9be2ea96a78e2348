/* What the first argument of another process's system call names now, as /proc shows it. */
#ifndef CLI_FILE_KINDS_H
#define CLI_FILE_KINDS_H

#include <sys/types.h>

#include "os/interruption.h"

/* Up to OTHER_FILE, a call is short only by right. */
enum file_kind {
    NO_FILE,
    NONBLOCKING,
    STORED_FILE, /* not one of the kernel's own, which have no size */
    OTHER_FILE,
    PIPE,
    STREAM,
    OTHER_SOCKET,
    ENDLESS_DEVICE,
    OTHER_DEVICE
};

enum file_kind file_kind_of(pid_t thread, const struct system_call *call);

/* Whether it is a socket with this in its protocol's name, such as "TCP" or "UNIX". */
bool file_has_protocol(pid_t thread, const struct system_call *call, const char *wanted);

#endif
