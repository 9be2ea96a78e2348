/* The command line. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <sys/types.h>

#include "cli/formats.h"
#include "cli/usage.h"

struct arguments {
    enum job job;
    char **operands;  /* a program and its arguments, or one file; NULL with --pid */
    pid_t pid, *pids; /* the last of them, and all */
    size_t pid_count;
    uint64_t window; /* nanoseconds */
    long timeout_seconds, leak_status;
    uint64_t watch_period; /* in nanoseconds; 0 for once */
    bool as_json, is_forced, is_tree, shows_classes, shows_contents;
    bool fetches_symbols, switches_pools_off, replaces_libgc;
    const char *output, *base, *core, *debug_folder;
    const struct format *format;
    struct view view;
};

/* Also sets the library's variables, and loads suppressions. Exits on a mistake. */
struct arguments parse_arguments(int argc, char **argv);

#endif
