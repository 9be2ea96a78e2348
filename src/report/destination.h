/*
 * Puts text at a path so that a file appears whole or not at all. Links are followed and kept. What
 * cannot be replaced, such as a pipe, a device or the program's own output, is written to.
 * One call at a time.
 */
#ifndef REPORT_DESTINATION_H
#define REPORT_DESTINATION_H

#include "os/text.h"

/* `path` is absolute, and `error_fd` is the program's stderr. Returns 0 or an errno value. */
int destination_write(const char *path, int error_fd, void (*write_text)(struct text *text));

#endif
