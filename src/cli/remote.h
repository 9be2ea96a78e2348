/* Reads another process's memory, which it need not notice. What is read is never trusted. */
#ifndef CLI_REMOTE_H
#define CLI_REMOTE_H

#include <sys/types.h>

#include "report/debug_descriptor.h"

struct remote {
    pid_t pid;
    int memory;
    /* If set, it takes the place of `memory`. */
    bool (*read)(const struct remote *remote, uintptr_t address, void *copy, size_t bytes);
    char task_folder[48]; /* in /proc, of a thread that was alive */
    bool has_descriptor;
    struct debug_descriptor descriptor; /* its strings are terminated */
};

/*
 * `access` is O_RDONLY or O_RDWR. False if there is no such process, or it has ended. Fails if it
 * may not be traced.
 */
bool remote_open(struct remote *remote, pid_t pid, int access);
void remote_close(const struct remote *remote);

/* On failure the copy is all zero. */
bool remote_read(const struct remote *remote, const void *address, void *copy, size_t bytes);

/* False once the process has ended or become another program: its old memory is then gone. */
bool remote_is_alive(const struct remote *remote);

/* Sets the descriptor, if it lies there. */
bool remote_search(struct remote *remote, const char *start, const char *end);

/* Whether the debug descriptor, past its first fields, means what this command takes it to. */
bool remote_has_our_layout(const struct remote *remote);

#endif
