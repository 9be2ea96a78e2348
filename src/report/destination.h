/*
 * Puts text at a path so that a file appears whole or not at all. Links are followed and kept. What
 * cannot be replaced, such as a pipe, a device or the program's own output, is written to.
 * One call at a time.
 */
#ifndef REPORT_DESTINATION_H
#define REPORT_DESTINATION_H

#include "os/text.h"

typedef void text_writer(struct text *text, const void *context);

/* `path` is absolute, and `error_fd` is the program's stderr. Both return 0 or an errno value. */
int destination_write(const char *path, int error_fd, text_writer *write_text, const void *context);
int destination_write_to_fd(int fd, text_writer *write_text, const void *context);

#endif
